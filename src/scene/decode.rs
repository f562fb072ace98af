//! Turns the text of a scene's components and resources into values.

use core::any::TypeId;
use std::collections::BTreeSet;
use std::sync::Arc;

use bevy::asset::{HandleDeserializeProcessor, LoadFromPath};
use bevy::ecs::reflect::ReflectFromWorld;
use bevy::prelude::*;
use bevy::reflect::serde::TypedReflectDeserializer;
use bevy::reflect::{ReflectFromReflect, TypeRegistration, TypeRegistry};

use super::SceneFileError;
use super::document::{Document, Entry};
use super::hierarchy::{FileTree, Relatives};

type Value = Box<dyn PartialReflect>;

/// A file that has passed every check. Entities are numbered as in the document.
pub(crate) struct Decoded {
    pub document: Arc<Document>,
    pub resources: Vec<Value>,
    /// For each entity, all but `ChildOf` and `Children`.
    pub components: Vec<Vec<Value>>,
    pub hierarchy: FileTree,
    /// A sentence for each kind of thing in the file that does not reach the world.
    pub warnings: Vec<String>,
}

/// Whether the type is one of this crate's.
pub(crate) fn is_own_type(type_path: &str) -> bool {
    type_path.starts_with("bevy_geometry_probe::")
}

pub(crate) struct Decoder<'a> {
    registry: &'a TypeRegistry,
    assets: &'a mut dyn LoadFromPath,
    /// Reads a `Transform` by reflection. Its own deserializer would ignore a misspelt field.
    transform_registry: TypeRegistry,
}

impl<'a> Decoder<'a> {
    pub fn new(registry: &'a TypeRegistry, assets: &'a mut dyn LoadFromPath) -> Self {
        let mut transform_registry = TypeRegistry::new();
        transform_registry.register::<Transform>();
        transform_registry.overwrite_registration(TypeRegistration::of::<Transform>());
        Self { registry, assets, transform_registry }
    }

    pub fn scene(&mut self, document: Document) -> Result<Decoded, SceneFileError> {
        let mut unknown = BTreeSet::new();
        let resources = self.entries(&document, &document.resources, true, &mut unknown)?;
        let (mut components, mut links) = (Vec::new(), Vec::new());
        for entity in &document.entities {
            let mut values = self.entries(&document, &entity.components, false, &mut unknown)?;
            links.push(Relatives {
                parent: take::<ChildOf>(&mut values).map(|child| child.parent()),
                children: take::<Children>(&mut values).map_or(Vec::new(), |list| list.to_vec()),
            });
            components.push(values);
        }
        let hierarchy = FileTree::new(&document, &links)?;

        // A pose reaches a shape only through ancestors that all have a `Transform`.
        let mut needs_transform = vec![false; components.len()];
        for &index in hierarchy.order.iter().rev() {
            let values = &mut components[index];
            if needs_transform[index] && !values.iter().any(|value| value.represents::<Transform>())
            {
                values.push(Box::new(Transform::IDENTITY));
            }
            if let Some(parent) = hierarchy.parents[index] {
                needs_transform[parent] |= needs_transform[index]
                    || values.iter().any(|value| is_own_type(value.reflect_type_path()));
            }
        }
        let mut warnings = Vec::new();
        if !unknown.is_empty() {
            let names = Vec::from_iter(unknown).join(", ");
            warnings.push(format!("Not known to this build, and kept only as text: {names}."));
        }
        if let Some(first) = hierarchy.missing_children.first() {
            let id = first.to_bits();
            warnings.push(format!("Children that are not in the file, such as {id}, are ignored."));
        }
        Ok(Decoded { document: Arc::new(document), resources, components, hierarchy, warnings })
    }

    fn entries(
        &mut self,
        document: &Document,
        entries: &[Entry],
        are_resources: bool,
        unknown: &mut BTreeSet<String>,
    ) -> Result<Vec<Value>, SceneFileError> {
        let mut values = Vec::new();
        for entry in entries {
            let name = &entry.type_path;
            let Some(registration) = self.registry.get_with_type_path(name) else {
                unknown.insert(name.clone());
                continue;
            };
            let (kind, is_of_kind) = match are_resources {
                true => ("Resource", registration.contains::<ReflectResource>()),
                false => ("Component", registration.contains::<ReflectComponent>()),
            };
            if !is_of_kind {
                let cause = format!("`{name}` cannot be used here: it has no #[reflect({kind})]");
                return Err(document.error(entry.value.start, cause));
            }
            let value = self.value(registration, document.value(entry), document);
            values.push(value.map_err(|error| document.ron_error(entry.value.start, error))?);
        }
        Ok(values)
    }

    /// Reads one value, with the RON extensions that `document` enables.
    pub fn value(
        &mut self,
        registration: &TypeRegistration,
        text: &str,
        document: &Document,
    ) -> ron::error::SpannedResult<Value> {
        let type_id = registration.type_id();
        let (shape, registry) = match self.transform_registry.get(type_id) {
            Some(strict) if type_id == TypeId::of::<Transform>() => {
                (strict, &self.transform_registry)
            }
            _ => (registration, self.registry),
        };
        let mut handles = HandleDeserializeProcessor { load_from_path: &mut *self.assets };
        let seed = TypedReflectDeserializer::with_processor(shape, registry, &mut handles);
        let options = ron::Options::default().with_default_extension(document.extensions);
        let value = options.from_str_seed(text, seed)?;
        complete(registration, value).ok_or_else(|| {
            let name = registration.type_info().type_path();
            let start = ron::error::Position { line: 1, col: 1 };
            ron::error::SpannedError {
                code: ron::Error::Message(format!("`{name}` lacks a field, and has no default")),
                span: ron::error::Span { start, end: start },
            }
        })
    }
}

/// Fills in the fields that were left out. `None` where Bevy would panic on inserting the value.
fn complete(registration: &TypeRegistration, value: Value) -> Option<Value> {
    let from_reflect = registration.data::<ReflectFromReflect>();
    if let Some(whole) = from_reflect.and_then(|from| from.from_reflect(value.as_ref())) {
        return Some(whole.into_partial_reflect());
    }
    if let Some(default) = registration.data::<ReflectDefault>() {
        let mut whole = default.default();
        whole.try_apply(value.as_ref()).ok()?;
        return Some(whole.into_partial_reflect());
    }
    registration.contains::<ReflectFromWorld>().then_some(value)
}

fn take<C: Reflect + TypePath>(values: &mut Vec<Value>) -> Option<C> {
    let index = values.iter().position(|value| value.represents::<C>())?;
    values.remove(index).try_take().ok()
}
