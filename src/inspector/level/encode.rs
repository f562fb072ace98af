//! Turns the components of an entity into text, or says why a file cannot hold them.

use core::any::TypeId;

use bevy::asset::{
    AssetPath, EphemeralHandleBehavior, HandleSerializeProcessor, LoadFromPath, ReflectHandle,
    UntypedHandle,
};
use bevy::ecs::component::ComponentId;
use bevy::ecs::entity::{EntityHashMap, EntityHashSet};
use bevy::ecs::observer::ObservedBy;
use bevy::prelude::*;
use bevy::reflect::serde::{ReflectSerializerProcessor, TypedReflectSerializer};
use bevy::reflect::{TypeRegistration, TypeRegistry};
use serde::ser::Error;

use super::components::{clone_value, component_name, is_derived, is_editable_type, is_required};
use super::members::is_scene_content;
use crate::inspector::hierarchy;
use crate::scene::{Decoder, Document, Entry, Source};

/// The components of one entity.
#[derive(Default)]
pub(super) struct Encoded {
    /// Type paths, and the text of each value.
    pub saved: Vec<(&'static str, String)>,
    /// A phrase for each thing that a file cannot hold.
    pub unsaveable: Vec<String>,
}

pub(super) struct Encoder<'a> {
    pub world: &'a World,
    pub registry: &'a TypeRegistry,
    pub decoder: Decoder<'a>,
    /// The id in the file of each entity of the level.
    pub ids: &'a EntityHashMap<Entity>,
    /// Gives the RON extensions to write with.
    pub document: &'a Document,
}

impl Encoder<'_> {
    pub fn entity(&mut self, entity: Entity) -> Encoded {
        let world = self.world;
        let entity = world.entity(entity);
        let mut encoded = Encoded::default();
        for &id in entity.archetype().components().iter().filter(|&&id| !is_derived(world, id)) {
            match self.component(entity, id) {
                Ok(saved) => encoded.saved.extend(saved),
                Err(phrase) => encoded.unsaveable.push(phrase),
            }
        }
        let is_left_out = |&child: &Entity| {
            hierarchy::exists(world, child)
                && !self.ids.contains_key(&child)
                && !is_scene_content(world, entity.id(), child)
        };
        if entity.get::<Children>().into_iter().flatten().any(is_left_out) {
            encoded.unsaveable.push("children made in code, with no shape".into());
        }
        encoded
    }

    /// `Ok(None)` for a component that a load brings back although the file does not hold it.
    pub fn component(
        &mut self,
        entity: EntityRef,
        id: ComponentId,
    ) -> Result<Option<(&'static str, String)>, String> {
        let world = self.world;
        let name = || component_name(world, id);
        let type_id = world.components().get_info(id).and_then(|info| info.type_id());
        if type_id == Some(TypeId::of::<ObservedBy>()) {
            return Err("observers".into());
        }
        let registration = type_id.and_then(|type_id| self.registry.get(type_id));
        let value = registration.and_then(|it| it.data::<ReflectComponent>()?.reflect(entity));
        let (Some(registration), Some(value)) = (registration, value) else {
            return match is_required(world, entity, id) {
                true => Ok(None),
                false => Err(format!("{} (it has no #[reflect(Component)])", name())),
            };
        };
        let type_path = registration.type_info().type_path();
        let is_editable = is_editable_type(type_path);
        let source = entity.get::<Source>();
        let entry = source.and_then(|source| {
            let entry = source.components().iter().find(|entry| entry.type_path == type_path)?;
            Some((source.document.as_ref(), entry))
        });
        let is_new = entry.is_none();
        // The game's own camera is in a level only because it carries a shape or a probe.
        let is_camera = |entry: &Entry| entry.type_path == Camera::type_path();
        if !is_editable
            && entity.contains::<Camera>()
            && !source.is_some_and(|source| source.components().iter().any(is_camera))
        {
            return Err("the game's camera".into());
        }

        let is_implied = is_new && is_required(world, entity, id);
        let text = match self.value(registration, value) {
            Ok(text) => text,
            Err(_) if is_implied => return Ok(None),
            Err(cause) => return Err(format!("{} ({cause})", name())),
        };
        // A game's `#[require]` may give another value than the default, so its types are written.
        if is_implied
            && type_path.starts_with("bevy_")
            && let Some(default) = registration.data::<ReflectDefault>()
            && self.value(registration, default.default().as_ref()).as_ref() == Ok(&text)
        {
            return Ok(None);
        }
        if let Some((document, entry)) = entry
            && self.is_unchanged(registration, document, entry, &text)
        {
            return Ok(Some((type_path, document.value(entry).to_owned())));
        }
        if !is_editable && let Err(error) = self.decoder.value(registration, &text, self.document) {
            return Err(format!("{} (it would not load again: {})", name(), error.code));
        }
        Ok(Some((type_path, text.replace('\n', "\n        "))))
    }

    /// Whether the text in the file still gives the value, so that its layout can be kept.
    fn is_unchanged(
        &mut self,
        registration: &TypeRegistration,
        document: &Document,
        entry: &Entry,
        text: &str,
    ) -> bool {
        let old = self.decoder.value(registration, document.value(entry), self.document);
        old.is_ok_and(|old| self.text(old.as_ref(), None).is_ok_and(|old| old == text))
    }

    fn value(
        &self,
        registration: &TypeRegistration,
        value: &dyn Reflect,
    ) -> Result<String, String> {
        let mut mapper = FileIds { ids: self.ids, mapped: default() };
        let mut copy = clone_value(registration, value);
        if let (Some(copy), Some(component)) = (&mut copy, registration.data::<ReflectComponent>())
        {
            component.map_entities(copy.as_mut(), &mut mapper);
        }
        self.text(copy.as_deref().unwrap_or(value).as_partial_reflect(), Some(&mapper.mapped))
    }

    fn text(
        &self,
        value: &dyn PartialReflect,
        valid_ids: Option<&EntityHashSet>,
    ) -> Result<String, String> {
        let checks = ReferenceChecks { valid_ids };
        let serializer = TypedReflectSerializer::with_processor(value, self.registry, &checks);
        let layout = ron::ser::PrettyConfig::default().indentor("  ").new_line("\n");
        let options = ron::Options::default().with_default_extension(self.document.extensions);
        options.to_string_pretty(&serializer, layout).map_err(|error| {
            error.to_string().split(" (stack: ").next().unwrap_or_default().to_owned()
        })
    }
}

/// Maps entities to their ids in the file, and lists the ids that it gave out.
struct FileIds<'a> {
    ids: &'a EntityHashMap<Entity>,
    mapped: EntityHashSet,
}

impl EntityMapper for FileIds<'_> {
    fn get_mapped(&mut self, entity: Entity) -> Entity {
        let id = self.ids.get(&entity).copied();
        self.mapped.extend(id);
        id.unwrap_or(entity)
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}

/// Refuses handles and entities that would mean nothing in the next run.
struct ReferenceChecks<'a> {
    valid_ids: Option<&'a EntityHashSet>,
}

impl ReflectSerializerProcessor for ReferenceChecks<'_> {
    fn try_serialize<S: serde::Serializer>(
        &self,
        value: &dyn PartialReflect,
        registry: &TypeRegistry,
        serializer: S,
    ) -> Result<Result<S::Ok, S>, S::Error> {
        if let (Some(entity), Some(valid)) = (value.try_downcast_ref::<Entity>(), self.valid_ids)
            && *entity != Entity::PLACEHOLDER
            && !valid.contains(entity)
        {
            let cause = "it names an entity outside the level, or in a field without #[entities]";
            return Err(S::Error::custom(cause));
        }
        if let Some(value) = value.try_as_reflect().map(Reflect::as_any)
            && let Some(reflected) = registry.get_type_data::<ReflectHandle>(value.type_id())
            && let Some(handle @ UntypedHandle::Strong(_)) =
                reflected.downcast_handle_untyped(value)
            && handle.path().is_none()
        {
            let info = registry.get_type_info(reflected.asset_type_id());
            let asset = info.map_or("asset", |info| info.type_path_table().short_path());
            return Err(S::Error::custom(format!("its {asset} was made in code")));
        }
        let handles =
            HandleSerializeProcessor { ephemeral_handle_behavior: EphemeralHandleBehavior::Error };
        handles.try_serialize(value, registry, serializer)
    }
}

/// Loads the assets that a file names, in an app that has an asset server.
pub(super) struct AssetAccess(Option<AssetServer>);

impl AssetAccess {
    pub fn new(world: &World) -> Self {
        Self(world.get_resource::<AssetServer>().cloned())
    }
}

impl LoadFromPath for AssetAccess {
    fn load_from_path_erased(&mut self, id: TypeId, path: AssetPath<'static>) -> UntypedHandle {
        match &mut self.0 {
            Some(server) => server.load_from_path_erased(id, path),
            None => UntypedHandle::default_for_type(id),
        }
    }
}
