//! The text of a scene file: Bevy's own format, checked more strictly than Bevy checks it.

use core::any::TypeId;

use bevy::asset::{AssetPath, LoadFromPath, UntypedHandle};
use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::relationship::RelationshipTarget;
use bevy::prelude::*;
use bevy::reflect::{ReflectFromReflect, TypeRegistration, TypeRegistry};
use bevy::world_serialization::serde::WorldDeserializer;
use bevy::world_serialization::{DynamicEntity, DynamicWorld};
use serde::de::DeserializeSeed;

use super::node::{self, Node};

const HEADER: &str = "// bevy_geometry_probe scene, format 1\n";

/// What is wrong with a file, and where.
pub(super) struct Flaw {
    pub line: Option<usize>,
    pub cause: String,
}

pub(super) fn write(nodes: Vec<Node>) -> Result<String, ron::Error> {
    // Small ids in file order keep the file readable and its diffs short. Bevy reserves 0 and 1.
    let id = |index: usize| Entity::from_bits(index as u64 + 2);
    let mut children = vec![Vec::new(); nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        if let Some(parent) = node.parent {
            children[parent].push(id(index));
        }
    }
    let entities = nodes.into_iter().zip(children).enumerate();
    let entities = entities.map(|(index, (Node { parent, mut components }, children))| {
        if let Some(parent) = parent {
            components.push(Box::new(ChildOf(id(parent))));
        }
        if !children.is_empty() {
            components.push(Box::new(Children::from_collection_risky(children)));
        }
        DynamicEntity { entity: id(index), components }
    });
    let scene = DynamicWorld { resources: Vec::new(), entities: entities.collect() };
    Ok(format!("{HEADER}{}\n", scene.serialize(&registry())?))
}

/// The nodes of a file, parents first.
pub(super) fn read(bytes: &[u8]) -> Result<Vec<Node>, Flaw> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        return Err(Flaw {
            line: last_line_where(&text, |line| line.contains(char::REPLACEMENT_CHARACTER)),
            cause: "this is not UTF-8 text; save the file as UTF-8".into(),
        });
    }
    if text.trim().is_empty() {
        return Err(Flaw { line: Some(1), cause: "the file is empty".into() });
    }
    let scene = parse(&text)
        .map_err(|error| Flaw { line: Some(error.span.start.line), cause: explain(&error.code) })?;
    if !scene.resources.is_empty() {
        return Err(Flaw {
            line: last_line_where(&text, |line| line.contains("resources:")),
            cause: "the inspector loads no resources".into(),
        });
    }
    arrange(scene.entities).map_err(|(entity, cause)| {
        let key = format!("{}:", entity.to_bits());
        let is_key = |part: &str| part.trim_start().starts_with(&key);
        Flaw {
            line: last_line_where(&text, |line| line.split(['{', ',']).any(is_key)),
            cause: format!("entity {} {cause}", entity.to_bits()),
        }
    })
}

fn last_line_where(text: &str, test: impl Fn(&str) -> bool) -> Option<usize> {
    let found = text.lines().enumerate().filter(|(_, line)| test(line)).last();
    found.map(|(index, _)| index + 1)
}

/// Knows only the saved types, so that any other is an error on its own line.
fn registry() -> TypeRegistry {
    let mut registry = TypeRegistry::new();
    node::register(&mut registry);
    // `Transform`'s own deserializer would pass over a misspelt field. Reflection refuses it.
    registry.overwrite_registration(TypeRegistration::of::<Transform>());
    registry.register_type_data::<Transform, ReflectFromReflect>();
    registry
}

fn parse(text: &str) -> ron::error::SpannedResult<DynamicWorld> {
    /// No saved type holds an asset handle.
    struct NoAssets;
    impl LoadFromPath for NoAssets {
        fn load_from_path_erased(
            &mut self,
            type_id: TypeId,
            _: AssetPath<'static>,
        ) -> UntypedHandle {
            UntypedHandle::default_for_type(type_id)
        }
    }

    let mut ron = ron::Deserializer::from_str(text)?;
    let seed = WorldDeserializer { type_registry: &registry(), load_from_path: &mut NoAssets };
    let scene = seed.deserialize(&mut ron).and_then(|scene| ron.end().map(|()| scene));
    scene.map_err(|error| ron.span_error(error))
}

fn explain(error: &ron::Error) -> String {
    let message = error.to_string();
    // Debug builds append the types that reflection was inside, which the line number says better.
    let message = message.split(" (stack: ").next().unwrap_or_default();
    match message.strip_prefix("no registration found for ") {
        Some(name) => format!(
            "{name} is not a component that the inspector saves; a file that needs it has to be \
             loaded through the asset server"
        ),
        None => message.into(),
    }
}

/// Checks the hierarchy, which Bevy would take on trust, and puts parents before their children.
fn arrange(entities: Vec<DynamicEntity>) -> Result<Vec<Node>, (Entity, String)> {
    let ids: Vec<Entity> = entities.iter().map(|entity| entity.entity).collect();
    let mut places = EntityHashMap::default();
    for (place, &id) in ids.iter().enumerate() {
        if places.insert(id, place).is_some() {
            return Err((id, "is in the file twice".into()));
        }
    }
    let nodes =
        entities.into_iter().map(|entity| Node { parent: None, components: entity.components });
    let mut nodes: Vec<Node> = nodes.collect();

    let mut children = vec![Vec::new(); nodes.len()];
    let mut order = Vec::with_capacity(nodes.len());
    for (place, (node, &id)) in nodes.iter().zip(&ids).enumerate() {
        match node.get::<ChildOf>().map(|child| (child.parent(), places.get(&child.parent()))) {
            None => order.push((place, None)),
            Some((_, Some(&parent))) => children[parent].push(place),
            Some((parent, None)) => {
                return Err((
                    id,
                    format!("has the parent {}, which is not in the file", parent.to_bits()),
                ));
            }
        }
        for child in node.get::<Children>().into_iter().flatten() {
            let claimed = places.get(child).and_then(|&child| nodes[child].get::<ChildOf>());
            if claimed != Some(&ChildOf(id)) {
                return Err((
                    id,
                    format!(
                        "lists the child {}, whose `ChildOf` does not name it",
                        child.to_bits()
                    ),
                ));
            }
        }
    }
    let mut next = 0;
    while let Some(&(place, _)) = order.get(next) {
        order.extend(children[place].drain(..).map(|child| (child, Some(next))));
        next += 1;
    }
    if let Some(&stranded) = children.iter().flatten().next() {
        return Err((ids[stranded], "has a loop among its parents".into()));
    }

    let complete = |(place, parent): (usize, Option<usize>)| {
        let mut components = core::mem::take(&mut nodes[place].components);
        components.retain(|part| !part.represents::<ChildOf>() && !part.represents::<Children>());
        if let Some(odd) = components.iter().find(|part| !node::is_saved(part.as_ref())) {
            let name = odd.get_represented_type_info().map_or("value", |info| info.type_path());
            return Err((
                ids[place],
                format!("has a `{name}` that is incomplete or is no component"),
            ));
        }
        let mut node = Node { parent, components };
        if node.get::<Transform>().is_none() {
            node.components.push(Box::new(Transform::IDENTITY));
        }
        Ok(node)
    };
    order.into_iter().map(complete).collect()
}
