//! Each sentence of "Why not this?", read from the panel.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

use crate::rig::{Rig, at};

const ALL: Layers = Layers::ALL;
const RAY: Ray2d = Ray2d { origin: vec2(-500.0, 0.0), direction: Dir2::X };
const START: Vec2 = RAY.origin;

type Ask = Box<dyn Fn(&GeometryQuery) + Send + Sync>;

#[derive(Resource)]
struct Asked(Ask);

/// A rig whose game makes one query in each frame, with that query selected.
#[derive(Deref, DerefMut)]
struct Case(Rig);

impl Case {
    fn new(mut rig: Rig) -> Self {
        rig.insert_resource(LayerNames::new([(Layers(1), "walls"), (Layers(2), "glass")]));
        rig.insert_resource(Asked(Box::new(|_| ())));
        rig.add_systems(Update, |asked: Res<Asked>, geometry: GeometryQuery| asked.0(&geometry));
        Self(rig)
    }

    fn planar() -> Self {
        Self::new(Rig::planar())
    }

    fn shape(&mut self, name: &'static str, [x, y]: [f32; 2], shape: impl Bundle) -> Entity {
        self.spawn((Name::new(name), Transform::from_xyz(x, y, 0.0), shape))
    }

    fn ball(&mut self, name: &'static str, position: [f32; 2], extra: impl Bundle) -> Entity {
        self.shape(name, position, (Segment::ball(10.0), extra))
    }

    fn ask<T>(&mut self, ask: impl Fn(&GeometryQuery) -> T + Send + Sync + 'static) {
        self.press("Shapes");
        self.insert_resource(Asked(Box::new(move |geometry| _ = ask(geometry))));
        self.press("Queries");
        self.press_part("why_not.rs:");
    }

    #[track_caller]
    fn says(&mut self, entity: Entity, sentence: &str) {
        self.select(entity);
        self.find(sentence);
    }

    #[track_caller]
    fn says_of_pair(&mut self, [first, second]: [Entity; 2], sentence: &str) {
        self.insert_resource(InspectorSelection {
            compared: Some(second),
            ..InspectorSelection::of(first)
        });
        self.frames(3);
        self.find(sentence);
    }
}

fn upright(half: f32) -> Segment {
    Segment::new(at(0.0, -half), at(0.0, half))
}

#[test]
fn three_clicks_explain_a_beam_that_passes_a_mirror_on_another_layer() {
    let mut case = Case::planar();
    case.shape("Corner", [-300.0, 0.0], Segment::new(at(-20.0, -20.0), at(20.0, 20.0)));
    case.shape("Mirror", [-300.0, 200.0], (Segment::new(at(-50.0, 0.0), at(50.0, 0.0)), Layers(2)));
    case.insert_resource(Asked(Box::new(|it| _ = it.ricochet(RAY, 900.0, Layers(1 | 8)).count())));
    case.press("Queries");
    case.click(at(-300.0, 100.0));
    case.find("Mirror (layer)");
    case.click(at(-270.0, 200.0));
    case.find("Mirror is on layer glass, and this query looks at layers walls, 3.");
}

#[test]
fn what_the_filter_leaves_out() {
    let mut case = Case::planar();
    let hero = case.ball("Hero", [-500.0, 0.0], ());
    let sword = case.ball("Sword", [40.0, 0.0], ChildOf(hero));
    let trigger = case.ball("Trigger", [-400.0, 0.0], Zone);
    let ghost = case.ball("Ghost", [-350.0, 0.0], ());
    let unlisted = case.ball("Unlisted", [-300.0, 0.0], Layers::NONE);
    let aside = case.ball("Aside", [-350.0, 40.0], ());
    case.ask(move |it| it.cast_ray(RAY, 900.0, Filter::ignoring(hero).matching(&|it| it != ghost)));
    case.says(hero, "Hero is ignored by the filter.");
    case.says(sword, "Sword is below Hero, which the filter ignores.");
    case.says(
        trigger,
        "Trigger is a zone, which this query passes unless its filter has with_zones().",
    );
    case.says(ghost, "Ghost is in reach, but the filter's matching() test refuses it.");
    case.says(unlisted, "Unlisted is on no layer, and this query looks at all layers.");
    case.says(aside, "Aside is missed by 30.");
    case.press("Trigger (zone)");
    assert_eq!(case.selected(), Some(trigger));
    case.ask(|it| it.containing(vec2(-400.0, 0.0), Filter::default().without_zones()));
    case.says(trigger, "Trigger is a zone, and the filter has without_zones().");
}

#[test]
fn what_a_ray_does_not_reach() {
    let mut case = Case::planar();
    let wall = case.shape("Wall", [-300.0, 0.0], upright(50.0));
    let twin = case.shape("Twin", [-300.0, 0.0], upright(20.0));
    let far = case.ball("Far", [-100.0, 0.0], ());
    let back = case.ball("Back", [-600.0, 0.0], ());
    let near = case.shape("Near", [-400.0, 20.5], Convex::rectangle(30.0, 40.0));
    case.ask(|it| it.cast_ray(RAY, 900.0, ALL));
    let tie =
        |loser, winner| format!("{loser} is at the same distance as {winner}, which won the tie.");
    case.says(wall, "Wall was found by this query.");
    case.says(twin, &tie("Twin", "Wall"));
    case.says(far, "Far is 190 behind Wall, which was hit first.");
    case.says(back, "Back is missed by 90.");
    case.says(near, "Near is missed by 0.5.");
    case.ask(|it| it.cast_ray_all(RAY, 187.5, ALL));
    case.says(wall, "Wall is out of range by 12.5.");
    case.ask(|it| it.line_of_sight(START, vec2(0.0, 0.0), ALL));
    case.says(far, "Far is 190 behind Wall, which was hit first.");
    case.ask(|it| it.cast_ray(RAY, f32::NAN, ALL));
    case.says(
        wall,
        "Wall cannot be found: an input of this query is NaN, infinite, negative or too large.",
    );
}

#[test]
fn one_sided_shapes() {
    let mut case = Case::planar();
    let platform =
        case.shape("Platform", [-400.0, 0.0], (Convex::rectangle(40.0, 10.0), OneWay::default()));
    let wall = case.shape("Wall", [-300.0, 0.0], upright(50.0));
    let filter = || Filter::default().front_only();
    for is_ray in [true, false] {
        case.ask(move |it| match is_ray {
            true => it.cast_ray(RAY, 900.0, filter()),
            false => it.sweep(Segment::ball(3.0), START, Vec2::X * 900.0, filter()),
        });
        case.says(
            platform,
            "Platform is one-way, and this query does not come down from wholly above it.",
        );
        case.says(wall, "Wall is met from behind, and the filter has front_only().");
    }
}

#[test]
fn what_a_moving_body_does_not_reach() {
    let mut case = Case::planar();
    let floor = case.shape("Floor", [-400.0, -15.0], Convex::rectangle(60.0, 10.0));
    let lamp = case.ball("Lamp", [-350.0, 27.0], ());
    let wall = case.shape("Wall", [-200.0, 0.0], upright(50.0));
    let far = case.ball("Far", [-100.0, 0.0], ());
    let square = Rectangle::from_length(20.0);
    case.ask(move |it| it.sweep(square, START, Vec2::X * 250.0, ALL));
    case.says(floor, "Floor is only grazed, which does not stop a moving body.");
    case.says(lamp, "Lamp is missed by 7.");
    case.says(wall, "Wall is out of range by 40.");
    case.ask(move |it| it.move_and_slide(square, START, Vec2::X * 500.0, ALL));
    case.says(wall, "Wall was found by this query.");
    case.says(lamp, "Lamp is missed by 7.");
    case.says(far, "Far is 90 behind Wall, which was hit first.");
}

#[test]
fn points_and_bodies_at_rest() {
    let mut case = Case::planar();
    let room = case.shape("Room", [-500.0, 0.0], Polyline::from(Rectangle::from_length(200.0)));
    let rod = case.shape("Rod", [-470.0, 0.0], upright(50.0));
    let ball = case.ball("Ball", [-500.0, 60.0], ());
    case.ask(|it| it.nearest(START, 70.0, ALL));
    case.says(ball, "Ball is 20 farther than Rod, the last that was asked for.");
    case.says(room, "Room is out of range by 30.");
    case.ask(|it| it.containing(START, ALL));
    case.says(room, "Room was found by this query.");
    case.says(rod, "Rod has no inside, as it is neither a solid nor closed.");
    case.says(ball, "Ball is missed by 50.");
    case.ask(|it| it.overlaps(Segment::capsule(5.0, 20.0), START, ALL));
    case.says(room, "Room is hollow, and the body is wholly inside it; Solid or Zone fills it.");
    case.says(ball, "Ball is missed by 35.");
}

#[test]
fn what_an_eye_does_not_see() {
    let mut case = Case::planar();
    let wall = case.shape("Wall", [-400.0, 0.0], upright(20.0));
    let hidden = case.ball("Hidden", [-300.0, 0.0], ());
    let above = case.ball("Above", [-500.0, 100.0], ());
    let far = case.ball("Far", [-100.0, 300.0], ());
    let cone = FieldOfView::Cone { facing: Dir2::X, half_angle: 50f32.to_radians() };
    case.ask(move |it| it.visible_area(START, 400.0, cone, ALL));
    case.says(wall, "Wall is in view.");
    case.says(hidden, "Hidden is 90 behind Wall, which was hit first.");
    case.says(above, "Above is, at its nearest, 40° outside the field of view.");
    case.says(far, "Far is out of range by 90.");
}

#[test]
fn shapes_that_are_not_in_use() {
    let mut case = Case::new(Rig::spatial());
    let meshes = case.world_mut().resource_mut::<Assets<Mesh>>();
    let (late, cube) = (meshes.reserve_handle(), Mesh::from(Cuboid::from_length(2.0)));
    let missing = case.world().resource::<AssetServer>().load("missing.glb#Scene0");
    let parts = (MeshShape, Visibility::default(), children![Mesh3d(late.clone())]);
    let statue = case.shape("Statue", [0.0, 3.0], parts);
    let castle = case.shape("Castle", [0.0, 0.0], (MeshShape, WorldAssetRoot(missing)));
    let hollow = case.shape("Empty", [0.0, 0.0], MeshShape);
    let broken = case.shape("Broken", [0.0, 0.0], Segment::ball(-1.0));
    let off = case.ball("Off", [0.0, 0.0], Disabled);
    let probe = case.shape("Eye", [0.0, 0.0], Probe::default());
    case.ask(|it| it.cast_ray(Ray3d::new(Vec3::NEG_X * 5.0, Dir3::X), 10.0, ALL));
    case.says(broken, "Broken is skipped: its radius is negative; use zero or more.");
    case.says(off, "Off is disabled.");
    case.says(probe, "Eye has no shape of its own.");
    case.says(hollow, "Empty has no mesh with triangles, at it or below it.");
    case.says(statue, "Statue is still loading.");
    case.world_mut().resource_mut::<Assets<Mesh>>().insert(&late, cube).unwrap();
    case.says(statue, "Statue is missed by 2.");
    case.select(castle);
    case.until(|rig| rig.shows("Castle failed to load; the log says why."));
}

#[test]
fn what_the_record_cannot_tell() {
    let mut case = Case::planar();
    let ball = case.ball("Ball", [-300.0, 50.0], ());
    case.ask(|it| it.cast_ray(RAY, 900.0, ALL));
    case.press("Pause");
    case.world_mut().get_mut::<Transform>(ball).unwrap().translation.y = 0.0;
    case.says(ball, "Ball would be found now, so it has changed since this query was made.");
    case.press("Resume");
    let walls =
        (0..70).map(|step| (upright(9.0), Transform::from_xyz(step as f32 - 450.0, 0.0, 0.0)));
    case.world_mut().spawn_batch(walls);
    case.ask(|it| it.cast_ray_all(RAY, 900.0, ALL));
    case.says(ball, "Ball is not among the first 64 results, which are all that are kept.");
}

/// The reference is the library's own answer to a query that is grown or lengthened by that much.
#[test]
fn a_query_that_goes_further_by_the_named_distance_finds_the_shape() {
    let mut case = Case::new(Rig::spatial());
    let cube = case.world_mut().resource_mut::<Assets<Mesh>>().add(Cuboid::new(1.0, 2.0, 1.5));
    let mut grid = TileGrid::new(UVec3::splat(3), Vec3::splat(0.7));
    (0..3).for_each(|step| grid.set(uvec3(step, step / 2, 1), Tile::FULL));
    let shapes = [
        case.spawn(Segment::capsule(0.5, 2.0)),
        case.spawn(Convex::cuboid(1.0, 2.0, 1.5).with_radius(0.2)),
        case.spawn(Polyline::from(Rectangle::new(2.0, 1.0))),
        case.spawn((MeshShape, Mesh3d(cube))),
        case.spawn(grid),
    ];
    let (mut random, mut seen) = (fastrand::Rng::with_seed(18), [0; 2]);
    let mut vector = move || vec3(random.f32(), random.f32(), random.f32()) * 2.0 - 1.0;
    for round in 0..60 {
        let (shape, from) = (shapes[round % 5], vector().normalize() * 9.0);
        let motion = (vector() * 3.0 - from) * if round % 4 < 2 { 0.4 } else { 1.5 };
        let turn = Quat::from_scaled_axis(vector() * 3.0);
        let sweep = move |it: &GeometryQuery, growth: f32, motion: Vec3| {
            let body: Body = match round % 3 {
                0 => Segment::ball(0.6 + growth).into(),
                1 => Segment::capsule(0.3 + growth, 1.0).into(),
                _ => Convex::cuboid(1.0, 0.5, 0.8).with_radius(0.1 + growth).into(),
            };
            let is_shape = |entity| entity == shape;
            it.sweep(body.rotated(turn), from, motion, Filter::default().matching(&is_shape))
                .is_some()
        };
        case.world_mut()
            .entity_mut(shape)
            .insert(Transform::from_rotation(Quat::from_scaled_axis(vector())));
        case.ask(move |it| sweep(it, 0.0, motion));
        case.select(shape);
        let number = |words| {
            let rest = case.texts().into_iter().find_map(|text| text.split_once(words))?.1;
            rest.trim_end_matches('.').parse::<f32>().ok()
        };
        let (missed, short) = (number("missed by "), number("out of range by "));
        assert!(missed.or(short).is_some() || case.shows("was found"), "{:?}", case.texts());
        for (share, is_found) in
            [(0.99, false), (1.01, true)].into_iter().filter(|_| missed.or(short).is_some())
        {
            let longer = motion + motion.normalize() * share * short.unwrap_or(0.0);
            let again = move |it: GeometryQuery| {
                sweep(&it.untraced(), share * missed.unwrap_or(0.0), longer)
            };
            let found = bevy::ecs::system::RunSystemOnce::run_system_once(case.world_mut(), again);
            assert_eq!(found.unwrap(), is_found, "round {round}: {missed:?} {short:?}");
            seen[usize::from(short.is_some())] += 1;
        }
    }
    assert!(seen.iter().all(|&count| count >= 6), "{seen:?}");
}

#[test]
fn why_two_shapes_give_no_event() {
    let mut case = Case::planar();
    let outline = || Polyline::from(Rectangle::from_length(200.0));
    let hero = case.ball("Hero", [-300.0, 0.0], ());
    let coin = case.ball("Coin", [-300.0, 15.0], Zone);
    let block = case.shape("Block", [-260.0, 0.0], Convex::rectangle(20.0, 20.0));
    let room = case.shape("Room", [-300.0, 0.0], outline());
    let fence = case.shape("Fence", [-350.0, 50.0], outline());
    let pane = case.ball("Pane", [-305.0, 0.0], Layers(2));
    let broken = case.shape("Broken", [-300.0, 0.0], Segment::ball(-1.0));
    case.click(at(-260.0, 0.0));
    case.with_command(|rig| rig.click(at(-296.0, 22.0)));
    case.find("Block and Coin are 20.4 apart.");
    case.says_of_pair(
        [hero, coin],
        "Hero and Coin intersect, so IntersectionStarted has been triggered, once.",
    );
    case.says_of_pair(
        [room, block],
        "Block is wholly inside Room, which is hollow; Solid or Zone fills it.",
    );
    case.says_of_pair(
        [hero, broken],
        "Broken is skipped: its radius is negative; use zero or more.",
    );
    case.says_of_pair(
        [room, fence],
        "Room and Fence are not tracked, as neither is a Segment, a Convex, or a Polyline with Zone or Meets.",
    );
    case.world_mut().entity_mut(hero).insert(Meets(Layers(1)));
    case.says_of_pair([pane, hero], "Pane is on layer glass, which the Meets of Hero leaves out.");
    case.select(hero);
    case.press("Meets");
    assert_eq!(case.count::<Meets>(), 0);
    case.insert_resource(GeometrySettings { tracked: Layers(1), ..default() });
    case.says_of_pair(
        [hero, pane],
        "Pane is on layer glass, and GeometrySettings::tracked has layer walls.",
    );
    case.insert_resource(GeometrySettings { max_intersections: 1, ..default() });
    case.says_of_pair(
        [hero, pane],
        "Intersections are paused, as there are more than GeometrySettings::max_intersections.",
    );
}

#[test]
fn a_pair_that_waits_for_its_tick() {
    let plugin = GeometryProbePlugin::planar().in_schedule(FixedPostUpdate);
    let mut case = Case::new(Rig::new(plugin, Camera2d));
    case.world_mut().resource_mut::<Time<Virtual>>().pause();
    let pair = [case.ball("Hero", [0.0, 0.0], ()), case.ball("Coin", [5.0, 0.0], ())];
    case.world_mut().run_system_cached(sync_geometry).unwrap();
    case.says_of_pair(pair, "Hero and Coin touch now, and have not been measured yet.");
}

#[test]
fn what_a_section_does_not_cut() {
    let mut case = Case::new(Rig::spatial());
    let cut = case.shape("Cut", [0.0, 0.0], Convex::cuboid(1.0, 1.0, 1.0));
    let above = case.shape("Above", [0.0, 3.0], Convex::cuboid(1.0, 1.0, 1.0));
    let wall = case.shape("Wall", [4.0, 0.0], Plane::new(Dir3::X));
    case.ask(|it| it.section(Vec3::ZERO, Dir3::Y, ALL));
    case.says(wall, "Wall is a Plane or is only touched, so it has no section.");
    case.says(cut, "Cut was found by this query.");
    case.says(above, "Above is missed by 2.5.");
}
