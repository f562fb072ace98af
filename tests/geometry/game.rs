//! A headless app to test in, and seeded random input.

use bevy::{ecs::system::SystemState, prelude::*};
use bevy_geometry_probe::prelude::*;

pub const ALL: Layers = Layers::ALL;
pub const FAR: f32 = f32::INFINITY;

#[derive(Deref, DerefMut)]
pub struct Game {
    #[deref]
    app: App,
    pub is_planar: bool,
}

impl Game {
    pub fn new(is_planar: bool) -> Self {
        Self::within(App::new(), is_planar)
    }

    pub fn within(app: App, is_planar: bool) -> Self {
        let plugin = if is_planar { GeometryProbePlugin::planar() } else { default() };
        Self::with_plugin(app, is_planar, plugin)
    }

    pub fn with_plugin(mut app: App, is_planar: bool, plugin: GeometryProbePlugin) -> Self {
        app.add_plugins((MinimalPlugins, plugin));
        #[cfg(feature = "mesh")]
        app.add_plugins(AssetPlugin { watch_for_changes_override: Some(false), ..default() })
            .init_asset::<Mesh>();
        Self { app, is_planar }
    }

    pub fn planar() -> Self {
        Self::new(true)
    }

    pub fn spatial() -> Self {
        Self::new(false)
    }

    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.world_mut().spawn(bundle).id()
    }

    pub fn spawn_walls(&mut self, walls: &[[Vec2; 2]]) -> Vec<Entity> {
        walls.iter().map(|&[a, b]| self.spawn(Segment::new(a, b))).collect()
    }

    /// Each wall as a level editor would place it: centred, and turned to its angle.
    pub fn spawn_turned_walls(&mut self, walls: &[[Vec2; 2]]) {
        for &[a, b] in walls {
            let half = Vec2::X * a.distance(b) / 2.0;
            let pose = Transform::from_translation(a.midpoint(b).extend(0.0));
            self.spawn((
                Segment::new(-half, half),
                pose.with_rotation(Quat::from_rotation_z((b - a).to_angle())),
            ));
        }
    }

    #[cfg(feature = "mesh")]
    pub fn add_mesh(&mut self, mesh: impl Into<Mesh>) -> Mesh3d {
        Mesh3d(self.world_mut().resource_mut::<Assets<Mesh>>().add(mesh))
    }

    #[cfg(feature = "mesh")]
    pub fn spawn_mesh(&mut self, mesh: impl Into<Mesh>, pose: Transform) -> Entity {
        let mesh = self.add_mesh(mesh);
        self.spawn((MeshShape, mesh, pose))
    }

    /// A square outline in 2D, and a cube in 3D.
    pub fn spawn_tile(&mut self, size: f32, pose: Transform) -> Entity {
        #[cfg(feature = "mesh")]
        if !self.is_planar {
            return self.spawn_mesh(Cuboid::from_length(size), pose);
        }
        self.spawn((Polyline::from(Rectangle::from_length(size)), pose))
    }

    pub fn entity(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.world_mut().entity_mut(entity)
    }

    pub fn edit<T: Component<Mutability = bevy::ecs::component::Mutable>>(
        &mut self,
        entity: Entity,
    ) -> Mut<'_, T> {
        self.world_mut().get_mut(entity).unwrap()
    }

    pub fn intersections(&self) -> &Intersections {
        self.world().resource()
    }

    /// Syncs, then asks.
    pub fn ask<T>(&mut self, question: impl FnOnce(&GeometryQuery) -> T) -> T {
        sync_geometry(self.world_mut());
        question(&SystemState::<GeometryQuery>::new(self.world_mut()).get(self.world()).unwrap())
    }
}

#[cfg(feature = "mesh")]
pub fn mesh_of(triangles: &[[Vec3; 3]]) -> Mesh {
    Mesh::new(bevy::mesh::PrimitiveTopology::TriangleList, default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, triangles.as_flattened().to_vec())
        .with_inserted_indices(bevy::mesh::Indices::U32((0..3 * triangles.len() as u32).collect()))
}

pub fn loop_of(corners: &[Vec2]) -> Vec<[Vec2; 2]> {
    (0..corners.len()).map(|i| [corners[i], corners[(i + 1) % corners.len()]]).collect()
}

pub fn towards(from: Vec2, to: Vec2) -> Ray2d {
    Ray2d::new(from, Dir2::new(to - from).unwrap())
}

#[track_caller]
pub fn assert_near(actual: impl Into<f64>, expected: impl Into<f64>, tolerance: f64) {
    let (actual, expected) = (actual.into(), expected.into());
    assert!(
        (actual - expected).abs() <= tolerance,
        "{actual} is not within {tolerance} of {expected}"
    );
}

/// Multiplies the rounds of the random tests, for a longer hunt.
pub fn rounds(usual: u64) -> core::ops::Range<u64> {
    0..usual * std::env::var("GEOMETRY_ROUNDS").map_or(1, |factor| factor.parse().unwrap())
}

#[derive(Deref, DerefMut)]
pub struct Dice(fastrand::Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.f32()
    }

    pub fn chance(&mut self, chance: f32) -> bool {
        self.f32() < chance
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.usize(..options.len())]
    }

    pub fn vec2(&mut self, reach: f32) -> Vec2 {
        vec2(self.between(-reach, reach), self.between(-reach, reach))
    }

    pub fn vec3(&mut self, reach: f32) -> Vec3 {
        self.vec2(reach).extend(self.between(-reach, reach))
    }

    pub fn dir2(&mut self) -> Dir2 {
        Dir2::new(Vec2::from_angle(self.between(-3.15, 3.15))).unwrap()
    }

    pub fn dir3(&mut self) -> Dir3 {
        let z = self.between(-1.0, 1.0);
        Dir3::new((self.dir2() * (1.0 - z * z).sqrt()).extend(z)).unwrap()
    }

    /// A point in the box around some others.
    pub fn among(&mut self, (low, high): (Vec3, Vec3)) -> Vec3 {
        low + (high - low) * (self.vec3(0.5) + 0.5)
    }

    /// Turned, and often mirrored or unevenly scaled. A planar one turns about z only.
    pub fn pose(&mut self, reach: f32, is_planar: bool) -> Transform {
        let axis = if is_planar { Vec3::Z } else { *self.dir3() };
        let mut scale = || self.between(0.4, 1.8) * self.pick(&[1.0, 1.0, 1.0, -1.0]);
        let scale = vec3(scale(), scale(), scale());
        Transform {
            translation: self.vec3(reach),
            rotation: Quat::from_axis_angle(axis, self.between(-3.2, 3.2)),
            scale: self.pick(&[Vec3::ONE, scale, scale.xxx()]),
        }
    }
}

pub fn bounds(points: impl IntoIterator<Item = Vec3>) -> (Vec3, Vec3) {
    points
        .into_iter()
        .fold((Vec3::MAX, Vec3::MIN), |(low, high), point| (low.min(point), high.max(point)))
}

pub trait InsertIf {
    fn insert_if(&mut self, bundle: impl Bundle, condition: bool) -> &mut Self;
}

impl InsertIf for EntityWorldMut<'_> {
    fn insert_if(&mut self, bundle: impl Bundle, condition: bool) -> &mut Self {
        if condition { self.insert(bundle) } else { self }
    }
}
