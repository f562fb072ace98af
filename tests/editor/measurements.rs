//! The tools for `Meets`, feet on whole shapes, and sections.

use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

use crate::rig::{Rig, at};

#[test]
fn meets_and_per_shape_are_edited_undone_saved_and_loaded() {
    let mut rig = Rig::planar();
    rig.spawn(Polyline::open([at(-50.0, 0.0), at(0.0, 0.0), at(50.0, 0.0)]));
    let blade = rig.spawn((Name::new("Blade"), Polyline::open([at(9.0, -50.0), at(9.0, 50.0)])));
    let probe =
        rig.spawn((Name::new("Probe"), Probe::default(), Transform::from_xyz(90.0, 9.0, 0.0)));
    let measured = |rig: &mut Rig| {
        rig.frames(2);
        let probe = rig.named("Probe");
        [rig.world().resource::<Intersections>().len(), rig.get::<Feet>(probe).len()]
    };
    assert_eq!(measured(&mut rig), [0, 3]);
    rig.select(blade);
    rig.press("Meets");
    rig.select(probe);
    rig.press("One on each shape");
    assert_eq!(measured(&mut rig), [1, 2]);
    (0..2).for_each(|_| rig.undo());
    assert_eq!(measured(&mut rig), [0, 3]);
    (0..2).for_each(|_| rig.redo());
    rig.world_mut().entity_mut(blade).insert(Meets(Layers(5)));
    rig.press("File");
    rig.press("Save");

    let mut restarted = Rig::planar_loading(rig.path());
    assert_eq!(measured(&mut restarted), [1, 2]);
    let blade = restarted.named("Blade");
    assert_eq!(restarted.get::<Meets>(blade), Meets(Layers(5)));
}

#[test]
fn the_selected_plane_draws_its_sections_as_it_moves() {
    let mut rig = Rig::spatial();
    rig.spawn(Convex::cuboid(1.0, 1.0, 1.0));
    let plane = rig.spawn(Plane::new(Dir3::Y));
    let sides_at = |rig: &mut Rig, y: f32| {
        rig.world_mut().entity_mut(plane).insert(Transform::from_xyz(0.0, y, 0.0));
        rig.frames(2);
        let is_corner = |end: &Vec3| end.abs() == vec3(0.5, y.abs(), 0.5);
        rig.lines().iter().filter(|line| line.iter().all(is_corner)).count()
    };
    assert_eq!(sides_at(&mut rig, 0.25), 0);
    rig.select(plane);
    assert_eq!([0.25, -0.125, 0.75].map(|y| sides_at(&mut rig, y)), [4, 4, 0]);
    rig.gizmos().sections = false;
    assert_eq!(sides_at(&mut rig, 0.25), 0);
}
