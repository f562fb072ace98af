//! Characters among each other.

use super::*;

fn least_gap(kind: Kind, places: &[Vec3]) -> f32 {
    let gap = |a: Vec3, b: Vec3| {
        let offset = (a - b).abs();
        let core = offset.with_y((offset.y - 1.2).max(0.0));
        if kind.is_box { (offset - vec3(0.6, 1.8, 0.6)).max_element() } else { core.length() - 0.6 }
    };
    let later = |(i, &a): (usize, &Vec3)| places[..i].iter().map(move |&b| gap(a, b));
    places.iter().enumerate().flat_map(later).fold(f32::MAX, f32::min)
}

/// Waits until a frame moves nobody, and checks that it stays so. Returns their places.
fn settle(play: &mut Play, crowd: &[Entity], seconds: f32) -> Vec<Vec3> {
    let places = |play: &Play| Vec::from_iter(crowd.iter().map(|&it| play.at(it)));
    play.wait(seconds);
    let rest = places(play);
    for _ in 0..10 {
        play.update();
        let moved = rest.iter().zip(places(play)).map(|(a, b)| a.distance(b)).fold(0.0, f32::max);
        assert_eq!(moved, 0.0, "{:?}: {} are not at rest", play.kind, crowd.len());
    }
    rest
}

#[test]
fn a_pile_spreads_out_and_comes_to_rest() {
    for (kind, (count, jitter)) in kinds().flat_map(|kind| {
        [(2, 0.0), (2, 0.2), (30, 0.4), (500, 0.0), (500, 0.01)].map(|it| (kind, it))
    }) {
        let (mut play, mut dice) = (Play::new(kind, 60.0), Dice::new(0));
        let floor = play.floor();
        let crowd = Vec::from_iter(
            (0..count).map(|_| play.walker(Vec2::X * dice.between(-jitter, jitter))),
        );
        let rest = settle(&mut play, &crowd, if count == 30 { 8.0 } else { 0.5 });
        assert!(least_gap(kind, &rest) > -0.002, "{kind:?}, {count}: {}", least_gap(kind, &rest));
        let room = if kind.is_planar { 0.35 * count as f32 } else { 0.7 * (count as f32).sqrt() };
        assert!(rest.iter().all(|at| at.xz().length() < room + jitter), "{kind:?}, {count}");
        assert!(crowd.iter().all(|&it| play.ground(it) == Some(floor)));
    }
}

#[test]
fn two_bodies_at_one_point_part_under_walk_too() {
    for kind in kinds() {
        let mut play = Play::new(kind, 60.0);
        play.floor();
        let pair = [(); 2].map(|()| play.walker(Vec2::ZERO));
        pair.iter().for_each(|&it| _ = play.entity(it).remove::<Character>());
        let body = if kind.is_box { Body::from(BOX) } else { CAPSULE.into() };
        for _ in 0..60 {
            let ends = pair.map(|entity| {
                let (at, filter) = (play.at(entity), Filter::ignoring(entity));
                play.ask(|it| it.walk(&body, at, Vec3::Y * -0.01, Gait::new(STEP), filter).position)
            });
            (0..2).for_each(|i| play.edit::<Transform>(pair[i]).translation = ends[i]);
        }
        let places = pair.map(|it| play.at(it));
        assert!(least_gap(kind, &places) > -0.001, "{kind:?}: {places:?}");
        assert!(places.iter().all(|at| at.xz().length() < 0.61), "{kind:?}: {places:?}");
    }
}

#[test]
fn a_crowd_that_is_spawned_one_by_one_spreads_too() {
    for kind in kinds() {
        let mut play = Play::new(kind, 60.0);
        let crowd = Vec::from_iter((0..40).map(|_| {
            play.update();
            play.character(Character::floating(), Vec3::ZERO)
        }));
        assert!(least_gap(kind, &settle(&mut play, &crowd, 6.0)) > -0.002);
    }
}

#[test]
fn too_many_for_a_room_stay_in_it_and_stop_shaking() {
    for kind in kinds() {
        let mut play = Play::new(kind, 60.0);
        play.floor();
        for normal in [Dir3::X, Dir3::NEG_X, Dir3::Z, Dir3::NEG_Z]
            .into_iter()
            .take(if kind.is_planar { 2 } else { 4 })
        {
            play.spawn((Plane::new(normal), Transform::from_translation(normal * -1.5)));
        }
        let crowd = Vec::from_iter(
            (0..if kind.is_planar { 9 } else { 40 }).map(|_| play.walker(Vec2::ZERO)),
        );
        let rest = settle(&mut play, &crowd, 10.0);
        assert!(rest.iter().all(|at| at.xz().abs().max_element() < 1.201 && at.y < 0.901));
    }
}

#[test]
fn two_that_walk_head_on_keep_a_steady_gap() {
    for (kind, (speed, rate)) in
        kinds().flat_map(|kind| [(0.5, 240.0), (4.0, 60.0), (12.0, 4.0)].map(|it| (kind, it)))
    {
        let mut play = Play::new(kind, rate);
        play.floor();
        let pair = [-0.5, 0.5].map(|x| play.walker(Vec2::X * x));
        let mut gaps = Vec::new();
        for _ in 0..play.frames_in(2.0) {
            play.steer(pair[0], Vec3::X * speed);
            play.steer(pair[1], Vec3::X * -speed);
            play.update();
            gaps.push(play.at(pair[1]).x - play.at(pair[0]).x);
        }
        let late = &gaps[gaps.len() / 2..];
        assert!(late.iter().all(|&gap| gap == late[0]), "{kind:?}: {late:?}");
        assert_near(late[0], 2.0 * RADIUS, 0.001);
        assert_eq!(play.state(pair[0]).wall.map(|wall| wall.entity), Some(pair[1]));
    }
}

#[test]
fn one_stands_on_another_only_if_it_lands_there_and_then_rides_it() {
    for kind in kinds() {
        let mut play = Play::new(kind, 60.0);
        let (lift, hero) = (play.block(vec2(90.0, 2.0), Vec2::NEG_Y), play.walker(Vec2::ZERO));
        let low = (Convex::cuboid(2.0, 0.2, 2.0), Transform::from_xyz(2.0, 0.11, 0.0));
        let pallet = play.spawn((Character::walking(GRAVITY, 0.0), low));
        play.run(hero, 2.0, 1.0);
        assert_eq!(
            (play.ground(hero), play.state(hero).refused_step),
            (Some(lift), Some(StepRefusal::Character))
        );

        play.jump(hero);
        play.run(hero, 1.0, 1.2);
        play.run(hero, 0.0, 0.1);
        let place = play.at(hero) - play.at(pallet);
        for _ in 0..120 {
            play.steer(pallet, Vec3::X * 5.0);
            play.drive(lift, vec3(-1.0, 6.0, 0.0));
            assert_eq!(play.ground(hero), Some(pallet));
            assert!(
                (play.at(hero) - play.at(pallet)).abs_diff_eq(place, 0.01 * RADIUS),
                "{kind:?}"
            );
        }
        assert!(play.state(hero).ground_velocity.abs_diff_eq(vec3(4.0, 6.0, 0.0), 0.01));
    }
}

/// 600 characters chase a point that goes round. Returns where they end.
fn chase(kind: Kind) -> Vec<Vec3> {
    let (mut play, mut dice) = (Play::new(kind, 60.0), Dice::new(3));
    let flat = |it: Vec2| if kind.is_planar { it.extend(0.0) } else { vec3(it.x, 0.0, it.y) };
    let character =
        if kind.is_planar { Character::floating() } else { Character::walking(GRAVITY, STEP) };
    if !kind.is_planar {
        play.floor();
    }
    let place = |i: u16| {
        flat(vec2(f32::from(i % 40) * 0.7, f32::from(i / 40) * 1.9) - 14.0) + Vec3::Y * 0.901
    };
    let crowd = Vec::from_iter(
        (0..600).map(|i| (play.character(character, place(i)), dice.pick(&[2.0, 4.0, 4.0]))),
    );
    for frame in 0..180 {
        let target = flat(Vec2::from_angle(frame as f32 / 40.0) * 4.0);
        for (number, &(entity, speed)) in crowd.iter().enumerate() {
            let way = (target - play.at(entity)) * flat(Vec2::ONE);
            play.edit::<Character>(entity).velocity =
                way.normalize() * if number == 0 { 40.0 } else { speed };
        }
        play.update();
    }
    crowd.iter().map(|it| play.at(it.0)).collect()
}

#[test]
fn a_chasing_crowd_never_overlaps_or_climbs() {
    for kind in kinds() {
        let places = chase(kind);
        let gap = least_gap(kind, &places);
        assert!((-0.001..0.001).contains(&gap), "{kind:?}: {gap}");
        assert!(kind.is_planar || places.iter().all(|at| (at.y - STANDING).abs() < 0.001));
    }
}

/// A process has one task pool, so this test runs itself again for each number of threads.
#[test]
fn the_number_of_threads_changes_nothing() {
    const NAME: &str = "characters::crowd::the_number_of_threads_changes_nothing";
    if let Ok(threads) = std::env::var("CROWD_THREADS") {
        let pool = bevy::tasks::TaskPoolBuilder::new().num_threads(threads.parse().unwrap());
        bevy::tasks::ComputeTaskPool::get_or_init(|| pool.build());
        let places = [true, false].map(|is_planar| chase(Kind { is_planar, is_box: false }));
        return println!("places: {places:?}");
    }
    let [one, two, five] = ["1", "2", "5"].map(|threads| {
        let mut test = std::process::Command::new(std::env::current_exe().unwrap());
        let output =
            test.args(["--exact", NAME, "--nocapture"]).env("CROWD_THREADS", threads).output();
        let text = String::from_utf8(output.unwrap().stdout).unwrap();
        text.lines().find_map(|line| Some(line.split_once("places: ")?.1.to_owned())).unwrap()
    });
    assert!(one == two && one == five);
}
