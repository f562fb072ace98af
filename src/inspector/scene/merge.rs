//! Brings the world in line with a file, keeping the entities that the two have in common.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::node::Node;
use crate::inspector::hierarchy::{self, Kind};
use crate::inspector::history;
use crate::{MeshShape, Plane, Polyline, Probe, Segment};

/// Applies `nodes` below `root` as part of the open step. Returns how many shapes and probes went.
pub(super) fn merge(world: &mut World, root: Option<Entity>, nodes: &[Node]) -> usize {
    let rows = hierarchy::rows(world, root);
    let present: Vec<Node> =
        rows.iter().map(|row| Node::read(world.entity(row.entity), row.parent)).collect();
    let partners = pair_up(nodes, &present);

    let mut is_kept = vec![false; rows.len()];
    for &row in partners.iter().flatten() {
        is_kept[row] = true;
    }
    let mut removed = 0;
    for (index, row) in rows.iter().enumerate() {
        // Groups stay: they may be the game's own, and hold much besides geometry.
        if !is_kept[index] && present[index].kind() != Kind::Group {
            remove(world, row.entity);
            removed += 1;
        }
    }

    let mut entities: Vec<Entity> = Vec::with_capacity(nodes.len());
    for (node, partner) in nodes.iter().zip(partners) {
        entities.push(match partner {
            Some(row) => {
                node.update(world, rows[row].entity);
                rows[row].entity
            }
            None => node.spawn(world, node.parent.map(|parent| entities[parent]).or(root)),
        });
    }
    removed
}

fn remove(world: &mut World, entity: Entity) {
    if hierarchy::carries_camera(world, entity) {
        history::set::<Segment>(world, entity, None);
        history::set::<Polyline>(world, entity, None);
        history::set::<Plane>(world, entity, None);
        history::set::<MeshShape>(world, entity, None);
        history::set::<Probe>(world, entity, None);
    } else {
        history::delete(world, entity);
    }
}

/// For each of `wanted`, the one of `present` with the same parent, name and kind.
fn pair_up(wanted: &[Node], present: &[Node]) -> Vec<Option<usize>> {
    let (wanted_families, present_families) = (families(wanted), families(present));
    let mut partners = vec![None; wanted.len()];
    let mut is_taken = vec![false; present.len()];
    let mut parents = vec![(None, None)];
    while let Some((wanted_parent, present_parent)) = parents.pop() {
        let (Some(seekers), Some(offers)) =
            (wanted_families.get(&wanted_parent), present_families.get(&present_parent))
        else {
            continue;
        };
        // Namesakes that have not moved find each other first, and the rest pair up in order.
        for by_place in [true, false] {
            let mut free: HashMap<_, Vec<usize>> = HashMap::new();
            for &offer in offers.iter().rev().filter(|&&offer| !is_taken[offer]) {
                free.entry(identity(&present[offer], by_place)).or_default().push(offer);
            }
            for &seeker in seekers {
                if partners[seeker].is_none()
                    && let Some(offer) =
                        free.get_mut(&identity(&wanted[seeker], by_place)).and_then(Vec::pop)
                {
                    partners[seeker] = Some(offer);
                    is_taken[offer] = true;
                    parents.push((Some(seeker), Some(offer)));
                }
            }
        }
    }
    partners
}

/// The indices of the nodes, by parent.
fn families(nodes: &[Node]) -> HashMap<Option<usize>, Vec<usize>> {
    let mut families: HashMap<_, Vec<_>> = HashMap::new();
    for (index, node) in nodes.iter().enumerate() {
        families.entry(node.parent).or_default().push(index);
    }
    families
}

fn identity(node: &Node, by_place: bool) -> (Option<&str>, Kind, Option<[[u32; 3]; 3]>) {
    let place = by_place.then(|| {
        let position = node.get::<Transform>().map_or(Vec3::ZERO, |pose| pose.translation);
        let [start, end] =
            node.get::<Segment>().map_or([Vec3::ZERO; 2], |line| [line.start, line.end]);
        [position, start, end].map(|point| point.to_array().map(f32::to_bits))
    });
    (node.get::<Name>().map(Name::as_str), node.kind(), place)
}
