//! What it costs to edit a large mesh or polyline, against building its tree.

use crate::{
    apps::{self, ALL, FAR},
    inputs::Inputs,
    table::{Goal, median, race, row, seconds},
};
use bevy::{
    mesh::{Indices, PrimitiveTopology, VertexAttributeValues as Values},
    prelude::*,
};
use bevy_geometry_probe::prelude::*;
use core::cell::RefCell;

/// Vertices along each side, a unit apart.
const SIDE: usize = 1001;
const TERRAIN: &str = "terrain 2M";

fn vertices() -> Vec<Vec3> {
    let height =
        |x: f32, z: f32| 20.0 * (x / 70.0).sin() * (z / 50.0).cos() + (x / 3.0 + z / 4.0).sin();
    let places = (0..SIDE * SIDE).map(|i| ((i % SIDE) as f32, (i / SIDE) as f32));
    places.map(|(x, z)| vec3(x, height(x, z), z)).collect()
}

fn indices() -> Vec<u32> {
    let side = SIDE as u32;
    let cells = (0..side * (side - 1)).filter(|cell| cell % side != side - 1);
    cells.flat_map(|cell| [0, side, 1, 1, side, side + 1].map(|step| cell + step)).collect()
}

fn terrain() -> Mesh {
    Mesh::new(PrimitiveTopology::TriangleList, default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, vertices())
        .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, vec![Vec4::ONE; SIDE * SIDE])
        .with_inserted_indices(Indices::U32(indices()))
}

fn build(mesh: &Mesh) -> f64 {
    let mut app = apps::instances(mesh.clone(), &[Transform::IDENTITY]);
    seconds(|| sync_geometry(app.world_mut()))
}

/// The rise of the ground at `x` in one step of a swell.
fn swell(x: f32) -> f32 {
    0.1 + 0.05 * (x / 20.0).sin()
}

pub fn run(_: &Inputs) {
    let mesh = terrain();
    let app = RefCell::new(apps::instances(mesh.clone(), &[Transform::IDENTITY]));
    app.borrow_mut().update();
    // The whole frame after an edit, less the edit itself.
    let frame = |edit: &dyn Fn(&mut Mesh)| {
        let app = &mut *app.borrow_mut();
        let mut meshes = app.world_mut().resource_mut::<Assets<Mesh>>();
        let mesh = meshes.iter_mut().next().expect("it was added").1;
        edit(mesh);
        let middle = Vec3::from(positions(mesh)[SIDE * SIDE / 2]);
        let time = seconds(|| app.update());
        let hit = apps::geometry(app).cast_ray(Ray3d::new(middle + Vec3::Y, Dir3::NEG_Y), FAR, ALL);
        assert!(hit.is_some_and(|hit| (hit.distance - 1.0).abs() < 1e-3), "the edit was missed");
        time
    };
    let paint = |mesh: &mut Mesh| {
        if let Some(Values::Float32x4(colors)) = mesh.attribute_mut(Mesh::ATTRIBUTE_COLOR) {
            colors[SIDE * SIDE / 2][0] *= 0.9;
        }
    };
    let dig = |mesh: &mut Mesh| {
        let pit =
            positions(mesh).iter_mut().filter(|[x, _, z]| (x - 500.0).hypot(z - 500.0) < 16.0);
        pit.for_each(|vertex| vertex[1] -= 0.2);
    };
    let raise = |mesh: &mut Mesh| positions(mesh).iter_mut().for_each(|it| it[1] += swell(it[0]));
    let [built, painted, dug, raised] =
        race([&mut || build(&mesh), &mut || frame(&paint), &mut || frame(&dig), &mut || {
            frame(&raise)
        }]);
    row("Painting a vertex", TERRAIN, painted, ("a build", built), Goal::Faster(20.0));
    row("Digging a pit 32 wide", TERRAIN, dug, ("a build", built), Goal::Faster(20.0));
    row("Moving every vertex", TERRAIN, raised, ("a build", built), Goal::Faster(8.0));
    #[cfg(feature = "embree")]
    {
        let mut embree =
            crate::embree::Embree::new(&vertices(), &indices(), crate::embree::Update::Refit);
        let [ours, theirs] = race([&mut || frame(&raise), &mut || {
            embree.vertices().iter_mut().for_each(|it| it.y += swell(it.x));
            seconds(|| embree.commit())
        }]);
        row(
            "Moving every vertex",
            TERRAIN,
            ours,
            ("Embree robust refit", theirs),
            Goal::Faster(1.0),
        );
    }
    polyline();
    second_core();
}

fn positions(mesh: &mut Mesh) -> &mut [[f32; 3]] {
    match mesh.attribute_mut(Mesh::ATTRIBUTE_POSITION) {
        Some(Values::Float32x3(positions)) => positions,
        _ => unreachable!("the terrain has positions"),
    }
}

fn polyline() {
    let ground = Polyline::open((0..1_000_000).map(|x| vec2(x as f32, (x as f32 / 9.0).sin())));
    let spawn = || {
        let mut app = apps::ours::<2>(Layers::NONE);
        let entity = app.world_mut().spawn(ground.clone()).id();
        let time = seconds(|| sync_geometry(app.world_mut()));
        (app, entity, time)
    };
    let edit = |moved: core::ops::Range<usize>| {
        let (mut app, entity, _) = spawn();
        move || {
            let mut line = app.world_mut().get_mut::<Polyline>(entity).expect("it was spawned");
            line.points_mut()[moved.clone()].iter_mut().for_each(|it| it.y += swell(it.x));
            seconds(|| sync_geometry(app.world_mut()))
        }
    };
    let [built, one, all] = race([&mut || spawn().2, &mut edit(500..501), &mut edit(0..1_000_000)]);
    row("Moving a point", "polyline 1M", one, ("a build", built), Goal::None);
    row("Moving every point", "polyline 1M", all, ("a build", built), Goal::None);
}

/// Prints the time of one build.
pub fn time_build() {
    println!("{}", build(&terrain()));
}

/// A process has one task pool, so each number of threads takes a process of its own.
fn second_core() {
    let time = |threads| -> f64 {
        let arguments = [crate::scaling::THREADS_FLAG, threads, "--only", "edits"];
        let output = std::env::current_exe()
            .and_then(|program| std::process::Command::new(program).args(arguments).output());
        let text = output.expect("this program starts").stdout;
        String::from_utf8_lossy(&text).trim().parse().expect("it prints a time")
    };
    let (one, two) = (0..7).map(|_| (time("1"), time("2"))).unzip();
    let one = ("one thread", median(one));
    row("A build, two threads", TERRAIN, median(two), one, Goal::Faster(1.6));
}
