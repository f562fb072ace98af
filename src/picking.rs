//! A `bevy_picking` back end for shapes that have [`Pickable`].

pub(crate) mod pointer_ray;

use bevy::camera::visibility::RenderLayers;
use bevy::ecs::system::SystemParam;
use bevy::picking::backend::prelude::*;
use bevy::picking::{PickingPlugin, PickingSystems};
use bevy::prelude::*;

use crate::index::GeometryIndex;
use crate::view::View;
use crate::{Convex, Layers, Plane, Polyline, Segment, TileGrid};
use pointer_ray::PointerRay;

/// Settings of the picking back end, which makes hover, click and drag observers work on shapes.
///
/// Only shapes with [`Pickable`] are reported, so that an unseen wall never swallows a click.
/// For meshes, `Pickable` goes on the mesh or on an entity above it, and that entity is reported.
/// A shape that is hidden, or shares no render layer with the camera, is not picked.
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

type NotMesh = Or<(With<Segment>, With<Polyline>, With<Plane>, With<Convex>, With<TileGrid>)>;

type Appearance = (
    Option<&'static RenderLayers>,
    Option<&'static InheritedVisibility>,
    Option<&'static ViewVisibility>,
);

#[derive(SystemParam)]
struct Pickables<'w, 's> {
    pickable: Query<'w, 's, &'static GlobalTransform, With<Pickable>>,
    appearances: Query<'w, 's, Appearance>,
    not_meshes: Query<'w, 's, (), NotMesh>,
    parents: Query<'w, 's, &'static ChildOf>,
}

impl Pickables<'_, '_> {
    /// The entity that is reported for `shape` in the view of a camera on `layers`.
    fn owner(&self, shape: Entity, layers: &RenderLayers) -> Option<(Entity, &GlobalTransform)> {
        let is_mesh = !self.not_meshes.contains(shape);
        let (own_layers, inherited, in_view) = self.appearances.get(shape).ok()?;
        // Bevy draws only the meshes, so only they know whether they are in a view.
        let is_shown = match is_mesh {
            true => in_view.is_none_or(|visibility| visibility.get()),
            false => inherited.is_none_or(|visibility| visibility.get()),
        };
        if !is_shown || !layers.intersects(own_layers.unwrap_or_default()) {
            return None;
        }
        let above = self.parents.iter_ancestors(shape).take_while(|_| is_mesh);
        core::iter::once(shape)
            .chain(above)
            .find_map(|entity| Some((entity, self.pickable.get(entity).ok()?)))
    }
}

fn report_hits(
    settings: Res<GeometryPickingSettings>,
    rays: Res<RayMap>,
    cameras: Query<(&Camera, &GlobalTransform, Option<&RenderLayers>)>,
    targets: Pickables,
    index: Res<GeometryIndex>,
    mut output: MessageWriter<PointerHits>,
) {
    for (id, &ray) in rays.iter() {
        let Ok((camera, pose, layers)) = cameras.get(id.camera) else {
            continue;
        };
        let owner = |shape| targets.owner(shape, layers.unwrap_or_default());
        let wanted = |shape| owner(shape).is_some();
        let pointer_ray =
            View::new(camera, pose).and_then(|view| PointerRay::along(&view, ray, settings.radius));
        let shapes = match pointer_ray {
            Some(pointer_ray) => pointer_ray.shapes(&index, settings.layers, &wanted),
            // A camera that shows nothing has no pixels to measure the radius in.
            None => pointer_ray::surfaces(&index, ray, settings.layers, &wanted),
        };
        let mut picks: Vec<(Entity, HitData)> = Vec::new();
        for pick in shapes {
            let Some((owner, pose)) = owner(pick.entity) else {
                continue;
            };
            let (point, depth) = match index.is_planar() {
                // z is the draw order. Shapes of equal z tie, which leaves the closest first.
                true => {
                    let z = pose.translation().z;
                    (pick.point.with_z(z), (ray.origin.z - z).abs())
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
