//! The entities that the inspector lists: shapes, probes, what scene files hold, and their ancestors.

use core::any::TypeId;
use std::collections::BTreeMap;

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::entity_disabling::Disabled;
use bevy::ecs::query::Allow;
use bevy::prelude::*;

use crate::scene::Source;
use crate::{Convex, MeshShape, Plane, Polyline, Probe, Segment, TileGrid};

/// An entity that was deleted, or whose creation was undone.
///
/// It is only disabled for as long as a step can bring it back, so that it returns with its id,
/// its observers and every component of the game's.
#[derive(Component, Clone)]
pub(super) struct Deleted;

type HasGeometry = Or<(
    With<Segment>,
    With<Plane>,
    With<Polyline>,
    With<Convex>,
    With<TileGrid>,
    With<MeshShape>,
    With<Probe>,
)>;

/// Shapes and probes, disabled ones included.
pub(super) type AnyShape = (HasGeometry, Without<Deleted>, Allow<Disabled>);

/// The entities that get a row even if no descendant has one.
pub(super) type Listed = (Or<(HasGeometry, With<Source>)>, Without<Deleted>, Allow<Disabled>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Segment,
    Polyline,
    Plane,
    Convex,
    TileGrid,
    Mesh,
    Probe,
    /// Has no shape or probe of its own.
    Other,
}

impl Kind {
    pub fn of(entity: EntityRef) -> Self {
        Self::by_components(|id| entity.contains_type_id(id))
    }

    pub fn by_components(has: impl Fn(TypeId) -> bool) -> Self {
        [
            (TypeId::of::<Segment>(), Self::Segment),
            (TypeId::of::<Polyline>(), Self::Polyline),
            (TypeId::of::<Plane>(), Self::Plane),
            (TypeId::of::<Convex>(), Self::Convex),
            (TypeId::of::<TileGrid>(), Self::TileGrid),
            (TypeId::of::<MeshShape>(), Self::Mesh),
            (TypeId::of::<Probe>(), Self::Probe),
        ]
        .into_iter()
        .find_map(|(id, kind)| has(id).then_some(kind))
        .unwrap_or(Self::Other)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Segment => "segment",
            Self::Polyline => "polyline",
            Self::Plane => "plane",
            Self::Convex => "convex",
            Self::TileGrid => "tile grid",
            Self::Mesh => "mesh",
            Self::Probe => "probe",
            Self::Other => "entity",
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct ListRow {
    pub entity: Entity,
    /// The index of an earlier row.
    pub parent: Option<usize>,
    pub depth: u32,
}

/// The listed entities and their ancestors: depth first, with siblings by name.
pub(super) fn rows(world: &mut World) -> Vec<ListRow> {
    let mut listed = world.query_filtered::<(Entity, Option<&ChildOf>, Option<&Name>), Listed>();
    let mut seen = EntityHashSet::default();
    let mut members = Vec::new();
    let member = |entity: Entity, parent: Option<&ChildOf>, name| {
        let name = Option::map(name, Name::as_str);
        let order = (name.is_none(), name, entity.index_u32());
        (parent.map(ChildOf::parent), order, entity)
    };
    for (entity, mut parent, name) in listed.iter(world) {
        members.push(member(entity, parent, name));
        while let Some(above) = parent.and_then(|parent| world.get_entity(parent.parent()).ok())
            && Kind::of(above) == Kind::Other
            && !above.contains::<Source>()
            && seen.insert(above.id())
        {
            parent = above.get();
            members.push(member(above.id(), parent, above.get()));
        }
    }
    members.sort_unstable();

    let children = |entity: Option<Entity>, parent: Option<usize>, depth: u32| {
        let start = members.partition_point(|member| member.0 < entity);
        let count = members[start..].iter().take_while(|member| member.0 == entity).count();
        members[start..start + count].iter().rev().map(move |member| ListRow {
            entity: member.2,
            parent,
            depth,
        })
    };
    let mut rows = Vec::with_capacity(members.len());
    let mut waiting: Vec<ListRow> = children(None, None, 0).collect();
    while let Some(row) = waiting.pop() {
        waiting.extend(children(Some(row.entity), Some(rows.len()), row.depth + 1));
        rows.push(row);
    }
    rows
}

/// `entity` and its descendants, less the deleted ones.
pub(super) fn subtree(world: &World, entity: Entity) -> Vec<Entity> {
    let mut found = Vec::new();
    let mut waiting = vec![entity];
    while let Some(entity) = waiting.pop() {
        if exists(world, entity) {
            found.push(entity);
            waiting.extend(world.get::<Children>(entity).into_iter().flatten());
        }
    }
    found
}

/// The parent first. It ends even if a game has made a loop of parents.
pub(super) fn ancestors(world: &World, entity: Entity) -> impl Iterator<Item = Entity> {
    const MAX_DEPTH: usize = 10_000;
    let parent = |&entity: &Entity| world.get::<ChildOf>(entity).map(ChildOf::parent);
    core::iter::successors(parent(&entity), parent).take(MAX_DEPTH)
}

/// Deleting such an entity would also remove the view and the inspector.
pub(super) fn carries_camera(world: &World, entity: Entity) -> bool {
    let has_camera = |entity| world.get::<Camera>(entity).is_some();
    subtree(world, entity).into_iter().any(has_camera)
}

pub(super) fn exists(world: &World, entity: Entity) -> bool {
    world.get_entity(entity).is_ok_and(|entity| !entity.contains::<Deleted>())
}

/// The first few names, each once with its count, and how many more there are.
pub(super) fn name_list(names: &[String]) -> String {
    const SHOWN: usize = 6;
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for name in names {
        *counts.entry(name).or_default() += 1;
    }
    let shown = counts.iter().take(SHOWN).map(|(&name, &count)| match count {
        1 => name.to_owned(),
        _ => format!("{name} (×{count})"),
    });
    let shown = Vec::from_iter(shown).join(", ");
    match counts.values().skip(SHOWN).sum::<usize>() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

/// What a user would call the entity's shape.
pub(super) fn kind_name(entity: EntityRef) -> &'static str {
    match (Kind::of(entity), entity.get::<Segment>(), entity.get::<Convex>()) {
        (Kind::Segment, Some(it), _) if it.radius > 0.0 && it.start == it.end => "ball",
        (Kind::Segment, Some(it), _) if it.radius > 0.0 => "capsule",
        (Kind::Convex, _, Some(it)) if it.box_size().is_some() => "box",
        (Kind::Convex, ..) => "hull",
        (kind, ..) => kind.name(),
    }
}

/// The entity's name, or else its kind and id.
pub(super) fn label(world: &World, entity: Entity) -> String {
    match world.get_entity(entity) {
        Ok(found) => match found.get::<Name>() {
            Some(name) => name.to_string(),
            None => format!("{} {entity}", kind_name(found)),
        },
        Err(_) => format!("despawned {entity}"),
    }
}

/// The label of one entity, or the count of several.
pub(super) fn label_all(world: &World, entities: &[Entity]) -> String {
    match entities {
        [entity] => label(world, *entity),
        _ => format!("{} entities", entities.len()),
    }
}
