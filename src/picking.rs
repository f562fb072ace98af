//! A `bevy_picking` back end for shapes that have [`Pickable`].

pub(crate) mod aim;

use bevy::camera::visibility::RenderLayers;
use bevy::ecs::system::SystemParam;
use bevy::picking::backend::prelude::*;
use bevy::picking::{PickingPlugin, PickingSystems};
use bevy::prelude::*;

use crate::index::GeometryIndex;
use crate::view::View;
use crate::{Layers, Plane, Polyline, Segment};
use aim::Aim;

/// Settings of the picking back end, which makes hover, click and drag observers work on shapes.
///
/// Only shapes with [`Pickable`] are reported, so that an unseen wall never swallows a click.
/// For meshes, `Pickable` goes on the mesh or on an entity above it, and that entity is reported.
#[derive(Resource, Reflect, Clone, Debug)]
#[reflect(Resource, Default)]
pub struct GeometryPickingSettings {
    /// How near to a thin shape the pointer must be, in logical pixels.
    pub radius: f32,
    /// Only shapes on these layers are reported.
    pub layers: Layers,
}

impl Default for GeometryPickingSettings {
    fn default() -> Self {
        Self { radius: 8.0, layers: Layers::ALL }
    }
}

#[derive(Resource)]
struct Attached;

/// Adds the back end, once, if the app has picking.
pub(crate) fn attach(app: &mut App) {
    app.init_resource::<GeometryPickingSettings>();
    if app.is_plugin_added::<PickingPlugin>() && !app.world().contains_resource::<Attached>() {
        app.insert_resource(Attached).add_systems(
            PreUpdate,
            report_hits.run_if(any_with_component::<Pickable>).in_set(PickingSystems::Backend),
        );
    }
}

type NotMesh = Or<(With<Segment>, With<Polyline>, With<Plane>)>;

#[derive(SystemParam)]
struct Targets<'w, 's> {
    pickable:
        Query<'w, 's, (&'static GlobalTransform, Option<&'static RenderLayers>), With<Pickable>>,
    not_meshes: Query<'w, 's, (), NotMesh>,
    parents: Query<'w, 's, &'static ChildOf>,
}

impl Targets<'_, '_> {
    /// The entity that answers for `shape` in the view of a camera on `layers`.
    fn owner(&self, shape: Entity, layers: &RenderLayers) -> Option<(Entity, &GlobalTransform)> {
        let is_mesh = !self.not_meshes.contains(shape);
        let above = self.parents.iter_ancestors(shape).take_while(|_| is_mesh);
        let (owner, (pose, own_layers)) = core::iter::once(shape)
            .chain(above)
            .find_map(|entity| Some((entity, self.pickable.get(entity).ok()?)))?;
        layers.intersects(own_layers.unwrap_or_default()).then_some((owner, pose))
    }
}

fn report_hits(
    settings: Res<GeometryPickingSettings>,
    rays: Res<RayMap>,
    pointers: Query<(&PointerId, &PointerLocation)>,
    cameras: Query<(&Camera, &GlobalTransform, Option<&RenderLayers>)>,
    targets: Targets,
    index: Res<GeometryIndex>,
    mut output: MessageWriter<PointerHits>,
) {
    for (id, _) in rays.iter() {
        let Ok((camera, pose, layers)) = cameras.get(id.camera) else {
            continue;
        };
        let pointer = pointers.iter().find(|(pointer, _)| **pointer == id.pointer);
        let Some(aim) = pointer
            .and_then(|(_, pointer)| pointer.location())
            .and_then(|at| Aim::new(View::new(camera, pose)?, at.position, settings.radius))
        else {
            continue;
        };
        let owner = |shape| targets.owner(shape, layers.unwrap_or_default());
        let mut picks: Vec<(Entity, HitData)> = Vec::new();
        for pick in aim.shapes(&index, settings.layers, &|shape| owner(shape).is_some()) {
            let Some((owner, pose)) = owner(pick.entity) else {
                continue;
            };
            let (point, depth) = match index.is_planar() {
                // z is the draw order. Shapes of equal z tie, which leaves the closest first.
                true => {
                    let z = pose.translation().z;
                    (pick.point.with_z(z), (aim.ray.origin.z - z).abs())
                }
                false => (pick.point, pick.depth),
            };
            let hit = HitData::new(id.camera, depth, Some(point), pick.normal);
            match picks.iter_mut().find(|(entity, _)| *entity == owner) {
                Some((_, known)) if depth < known.depth => *known = hit,
                Some(_) => {}
                None => picks.push((owner, hit)),
            }
        }
        if !picks.is_empty() {
            output.write(PointerHits::new(id.pointer, picks, camera.order as f32));
        }
    }
}
