//! Headless apps that run on one thread, with one fixed step to a frame.

use crate::inputs::Scene;
use bevy::{
    ecs::{schedule::SingleThreadedExecutor, system::SystemState},
    mesh::{Indices, PrimitiveTopology},
    prelude::*,
    time::TimeUpdateStrategy,
};
use bevy_geometry_probe::prelude::*;

pub const ALL: Layers = Layers::ALL;
pub const FAR: f32 = f32::INFINITY;

pub fn with(setup: impl FnOnce(&mut App)) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, TransformPlugin, AssetPlugin::default()))
        .init_asset::<Mesh>()
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(1))
        .add_systems(Update, || {});
    setup(&mut app);
    app.finish();
    app.cleanup();
    for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
    app.update();
    app
}

/// Planar if `N` is 2.
pub fn ours<const N: usize>(tracked: Layers) -> App {
    with(|app| {
        app.insert_resource(GeometrySettings { tracked, ..default() }).add_plugins(if N == 2 {
            GeometryProbePlugin::planar()
        } else {
            default()
        });
        sync_geometry(app.world_mut());
    })
}

pub fn geometry(app: &mut App) -> GeometryQuery<'_> {
    sync_geometry(app.world_mut());
    SystemState::<GeometryQuery>::new(app.world_mut())
        .get(app.world())
        .expect("the plugin is added")
}

/// Each segment on an entity of its own, at the identity. One in a hundred is also on layer 1.
pub fn entities(scene: &Scene<2>) -> App {
    let mut app = ours::<2>(Layers::NONE);
    let wall = |(i, &[a, b]): (usize, &[Vec3; 2])| {
        (Segment::new(a, b), Layers(if i % 100 == 0 { 3 } else { 1 }))
    };
    app.world_mut().spawn_batch(scene.parts.iter().enumerate().map(wall));
    app
}

pub fn polyline(scene: &Scene<2>) -> App {
    let mut app = ours::<2>(Layers::NONE);
    app.world_mut().spawn(Polyline::from_segments(scene.parts.iter().copied()));
    app
}

pub fn mesh_asset(scene: &Scene<3>) -> Mesh {
    let (corners, indices) = scene.indexed();
    Mesh::new(PrimitiveTopology::TriangleList, default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, corners)
        .with_inserted_indices(Indices::U32(indices.into_flattened()))
}

pub fn add_instances(app: &mut App, mesh: Mesh, poses: &[Transform]) {
    let mesh = app.world_mut().resource_mut::<Assets<Mesh>>().add(mesh);
    app.world_mut().spawn_batch(poses.iter().map(|&pose| (MeshShape, Mesh3d(mesh.clone()), pose)));
}

pub fn instances(mesh: Mesh, poses: &[Transform]) -> App {
    let mut app = ours::<3>(Layers::NONE);
    add_instances(&mut app, mesh, poses);
    app
}

pub fn mesh(scene: &Scene<3>) -> App {
    instances(mesh_asset(scene), &[Transform::IDENTITY])
}

/// avian, with only the plugins that its queries need.
macro_rules! avian {
    ($avian:ident) => {
        $crate::apps::with(|app| {
            use $avian::{collider_tree::ColliderTreePlugin, prelude::*};
            app.add_plugins((
                PhysicsSchedulePlugin::default(),
                ColliderHierarchyPlugin,
                ColliderTransformPlugin::default(),
                ColliderBackendPlugin::<Collider>::default(),
                ColliderTreePlugin::<Collider>::default(),
                SpatialQueryPlugin::default(),
                PhysicsTransformPlugin::default(),
            ))
            .configure_sets(
                PhysicsSchedule,
                (
                    BroadPhaseSystems::Last.in_set(PhysicsStepSystems::BroadPhase),
                    SolverSystems::Finalize.in_set(PhysicsStepSystems::Solver),
                ),
            )
            .init_resource::<PhysicsLengthUnit>()
            .init_resource::<NarrowPhaseConfig>()
            .init_resource::<$avian::collision::CollisionDiagnostics>();
        })
    };
}
pub(crate) use avian;
