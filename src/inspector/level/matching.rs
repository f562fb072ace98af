//! Decides which entity of a level each entity of a file stands for.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::members::Member;
use crate::Segment;
use crate::inspector::hierarchy::Kind;
use crate::scene::{Decoded, Source};

/// What is compared. A rule leaves out some of it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key<'a> {
    kind: Kind,
    name: Option<&'a str>,
    /// The bits of the position, and of a segment's ends.
    place: Option<[[u32; 3]; 3]>,
    /// The id in the file.
    id: Option<Entity>,
}

/// Siblings of one kind are matched by each rule in turn, and in order where several are alike.
#[derive(Clone, Copy)]
enum Rule {
    Everything,
    NameAndPlace,
    IdAndName,
    Name,
    /// Finds an entity that was renamed since this file was last read or written.
    Id,
    /// Finds an entity that the game's code spawns, and that was renamed in an earlier run.
    Place,
}

const RULES: [Rule; 6] =
    [Rule::Everything, Rule::NameAndPlace, Rule::IdAndName, Rule::Name, Rule::Id, Rule::Place];

impl<'a> Key<'a> {
    fn new(
        kind: Kind,
        id: Option<Entity>,
        (name, pose, segment): (Option<&'a Name>, Option<&Transform>, Option<&Segment>),
    ) -> Self {
        let position = pose.map_or(Vec3::ZERO, |pose| pose.translation);
        let [start, end] = segment.map_or([Vec3::ZERO; 2], |line| [line.start, line.end]);
        let place = [position, start, end].map(|point| point.to_array().map(f32::to_bits));
        Self { kind, name: name.map(Name::as_str), place: Some(place), id }
    }

    fn under(self, rule: Rule) -> Self {
        match rule {
            Rule::Everything => self,
            Rule::IdAndName => Self { place: None, ..self },
            Rule::NameAndPlace => Self { id: None, ..self },
            Rule::Name => Self { id: None, place: None, ..self },
            Rule::Id => Self { name: None, place: None, ..self },
            Rule::Place => Self { name: None, id: None, ..self },
        }
    }
}

/// For each entity of the file, the index of its member. Ids count only if `is_same_file`.
pub(super) fn match_entities(
    world: &World,
    members: &[Member],
    scene: &Decoded,
    is_same_file: bool,
) -> Vec<Option<usize>> {
    let file_key = |index: usize| {
        let values = &scene.components[index];
        let has = |id| values.iter().any(|value| value.try_as_reflect().is_some_and(is_type(id)));
        let id = Some(scene.document.entities[index].id);
        Key::new(Kind::by_components(has), id, (find(values), find(values), find(values)))
    };
    let member_key = |index: usize| {
        let entity = world.entity(members[index].entity);
        let entry = entity.get::<Source>().and_then(Source::entry).filter(|_| is_same_file);
        let id = entry.map(|entry| entry.id);
        Key::new(Kind::of(entity), id, (entity.get(), entity.get(), entity.get()))
    };
    let is_from_code = |index: usize| world.get::<Source>(members[index].entity).is_none();

    let mut siblings: HashMap<Option<usize>, Vec<usize>> = HashMap::new();
    for (index, member) in members.iter().enumerate() {
        siblings.entry(member.parent).or_default().push(index);
    }
    let tree = &scene.hierarchy;
    let top: Vec<usize> =
        (0..tree.parents.len()).filter(|&index| tree.parents[index].is_none()).collect();
    let mut matches = vec![None; tree.parents.len()];
    let mut is_matched = vec![false; members.len()];
    let mut waiting = vec![(&top, None)];
    while let Some((in_file, parent)) = waiting.pop() {
        let Some(in_world) = siblings.get(&parent) else {
            continue;
        };
        for rule in RULES {
            let mut candidates: HashMap<Key, Vec<usize>> = HashMap::new();
            for &member in in_world.iter().rev().filter(|&&member| !is_matched[member]) {
                if !matches!(rule, Rule::Place) || is_from_code(member) {
                    candidates.entry(member_key(member).under(rule)).or_default().push(member);
                }
            }
            for &index in in_file {
                if matches[index].is_none()
                    && let Some(member) =
                        candidates.get_mut(&file_key(index).under(rule)).and_then(Vec::pop)
                {
                    matches[index] = Some(member);
                    is_matched[member] = true;
                    waiting.push((&tree.children[index], Some(member)));
                }
            }
        }
    }
    matches
}

fn is_type(id: core::any::TypeId) -> impl Fn(&dyn Reflect) -> bool {
    move |value| value.as_any().type_id() == id
}

fn find<C: Reflect>(values: &[Box<dyn PartialReflect>]) -> Option<&C> {
    values.iter().find_map(|value| value.try_downcast_ref())
}
