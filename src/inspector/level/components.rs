//! What saving and loading need to know about kinds of component.

use core::any::TypeId;

use bevy::ecs::component::ComponentId;
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy::reflect::{ReflectFromReflect, TypeRegistration};

use crate::inspector::history::{Edit, Subject};
use crate::scene::is_own_type;

/// Components that Bevy or this crate derives from others. They are listed by name, because most
/// belong to Bevy crates that a game may leave out.
const DERIVED: &[(&str, &[&str])] = &[
    (
        "bevy_camera",
        &[
            "Aabb",
            "CascadesFrusta",
            "CascadesVisibleEntities",
            "CubemapFrusta",
            "CubemapVisibleEntities",
            "Frustum",
            "InheritedVisibility",
            "Sphere",
            "ViewVisibility",
            "VisibilityClass",
            "VisibleMeshEntities",
        ],
    ),
    ("bevy_ecs", &["ChildOf", "Children"]),
    ("bevy_geometry_probe", &["CharacterState", "Deleted", "Feet", "PlaneProjections", "Source"]),
    ("bevy_light", &["Cascades"]),
    ("bevy_pbr", &["PreviousGlobalTransform"]),
    ("bevy_picking", &["PickingInteraction"]),
    ("bevy_render", &["RenderEntity", "SyncToRenderWorld"]),
    ("bevy_text", &["TextLayoutInfo"]),
    ("bevy_transform", &["GlobalTransform", "TransformTreeChanged"]),
    ("bevy_world_serialization", &["WorldInstance"]),
];

/// The component's type name, without its module.
pub(in crate::inspector) fn component_name(world: &World, id: ComponentId) -> String {
    world.components().get_name(id).map_or_default(|name| name.shortname().to_string())
}

/// Whether the component is derived from others, so that a file or a copy does not need it.
pub(in crate::inspector) fn is_derived(world: &World, id: ComponentId) -> bool {
    world.components().get_name(id).is_some_and(|name| is_derived_type(&name))
}

pub(super) fn is_derived_type(type_path: &str) -> bool {
    let mut segments = type_path.split("::");
    let (first, last) = (segments.next(), segments.last().unwrap_or_default());
    DERIVED.iter().any(|(package, names)| first == Some(package) && names.contains(&last))
}

/// Whether the panel edits this type. A load removes such a component if the file lacks it.
pub(super) fn is_editable_type(type_path: &str) -> bool {
    is_own_type(type_path) && !is_derived_type(type_path)
        || [Name::type_path(), Transform::type_path(), Disabled::type_path()].contains(&type_path)
}

/// Whether Bevy inserts the component along with another one that the entity has.
pub(super) fn is_required(world: &World, entity: EntityRef, id: ComponentId) -> bool {
    let others = entity.archetype().components().iter();
    let mut infos = others.filter_map(|&other| world.components().get_info(other));
    infos.any(|info| info.required_components().iter_ids().any(|required| required == id))
}

pub(super) fn clone_value(
    registration: &TypeRegistration,
    value: &dyn Reflect,
) -> Option<Box<dyn Reflect>> {
    value.reflect_clone().ok().or_else(|| {
        if let Some(from_reflect) = registration.data::<ReflectFromReflect>() {
            return from_reflect.from_reflect(value.as_partial_reflect());
        }
        let mut copy = registration.data::<ReflectDefault>()?.default();
        copy.try_apply(value.as_partial_reflect()).ok().map(|()| copy)
    })
}

/// Inserts or removes a component that is known only by reflection.
pub(super) struct ReflectedEdit {
    pub entity: Entity,
    pub type_id: TypeId,
    pub value: Option<Box<dyn PartialReflect>>,
}

impl Edit for ReflectedEdit {
    fn swap(&mut self, world: &mut World) -> bool {
        let registry = world.resource::<AppTypeRegistry>().clone();
        let registry = registry.read();
        let (Some(registration), Some(component), Ok(mut entity)) = (
            registry.get(self.type_id),
            registry.get_type_data::<ReflectComponent>(self.type_id),
            world.get_entity_mut(self.entity),
        ) else {
            return false;
        };
        let copy = component.reflect(&entity).and_then(|value| clone_value(registration, value));
        let current = copy.or_else(|| component.take(&mut entity));
        match core::mem::replace(&mut self.value, current.map(|value| value.into_partial_reflect()))
        {
            Some(value) => component.insert(&mut entity, value.as_ref(), &registry),
            None => component.remove(&mut entity),
        }
        true
    }

    fn target(&self) -> Subject {
        (Some(self.entity), self.type_id)
    }
}
