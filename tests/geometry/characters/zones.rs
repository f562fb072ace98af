//! Zones that a character passes through within one move.

use super::*;

/// Each event at the hero: the zone, and whether it is a start.
#[derive(Resource, Default)]
struct Heard(Vec<(Entity, bool)>);

#[test]
fn a_fast_character_starts_and_ends_once_with_each_zone_on_its_way() {
    for (kind, rate) in kinds().flat_map(|kind| [4.0, 11.0, 30.0, 240.0].map(|rate| (kind, rate))) {
        let mut play = Play::new(kind, rate);
        play.insert_resource(GeometrySettings::default()).init_resource::<Heard>();
        let hero = play.walker(Vec2::ZERO);
        play.entity(hero)
            .observe(|it: On<IntersectionStarted>, mut heard: ResMut<Heard>| {
                heard.0.push((it.other, true))
            })
            .observe(|it: On<IntersectionEnded>, mut heard: ResMut<Heard>| {
                heard.0.push((it.other, false))
            });
        let mut zone =
            |x, y| play.spawn((Zone, Segment::ball(0.05), Transform::from_xyz(x, y, 0.0)));
        let (mut on_the_way, _beside) =
            (Vec::from_iter((1..=10).map(|i| zone(0.2, -7.0 * i as f32))), zone(0.4, -30.0));
        let refusing = zone(0.0, -40.0);
        play.entity(refusing).insert(Meets(GHOSTS));
        on_the_way.push(play.spawn((
            Zone,
            Plane::new(Dir3::Y),
            Transform::from_xyz(0.0, -75.0, 0.0),
        )));
        let room = play.spawn_tile(4.0, Transform::from_xyz(0.0, -85.0, 0.0));
        on_the_way.push(play.entity(room).insert(Zone).id());
        play.wait(5.0);

        let heard = &play.world().resource::<Heard>().0;
        assert_eq!(heard.len(), 2 * on_the_way.len(), "{kind:?} at {rate}");
        for zone in on_the_way {
            let own =
                heard.iter().filter(|(other, _)| *other == zone).map(|&(_, is_start)| is_start);
            assert_eq!(Vec::from_iter(own), [true, false], "{kind:?} at {rate}");
        }
    }
}
