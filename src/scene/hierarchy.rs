//! Checks the parents and children in a scene file, and completes a link that only one side states.

use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;

use super::SceneFileError;
use super::document::Document;

/// What an entity's `ChildOf` and `Children` say, as ids in the file.
pub(super) struct Relatives {
    pub parent: Option<Entity>,
    pub children: Vec<Entity>,
}

/// Entities are numbered as in the document.
pub(crate) struct FileTree {
    pub parents: Vec<Option<usize>>,
    pub children: Vec<Vec<usize>>,
    /// Every entity, with parents before their children and siblings in order.
    pub order: Vec<usize>,
    /// The ids that are listed as children, but are not in the file.
    pub missing_children: Vec<Entity>,
}

impl FileTree {
    pub(super) fn new(document: &Document, links: &[Relatives]) -> Result<Self, SceneFileError> {
        let error = |index: usize, cause: &str| {
            let entity = &document.entities[index];
            document.error(entity.offset, format!("entity {} {cause}", entity.id.to_bits()))
        };
        let mut indices = EntityHashMap::default();
        for (index, entity) in document.entities.iter().enumerate() {
            if indices.insert(entity.id, index).is_some() {
                return Err(error(index, "is in the file twice"));
            }
        }
        let mut parents = Vec::with_capacity(links.len());
        for (index, links) in links.iter().enumerate() {
            let find = |id: Entity| {
                let cause = || format!("has the parent {}, which is not in the file", id.to_bits());
                indices.get(&id).copied().ok_or_else(|| error(index, &cause()))
            };
            parents.push(links.parent.map(find).transpose()?);
        }
        let mut children = vec![Vec::new(); links.len()];
        let mut missing_children = Vec::new();
        let mut is_listed = vec![false; links.len()];
        for (index, links) in links.iter().enumerate() {
            for &id in &links.children {
                // Bevy writes such a list when a game saves only some of an entity's children.
                let Some(&child) = indices.get(&id) else {
                    missing_children.push(id);
                    continue;
                };
                if *parents[child].get_or_insert(index) != index {
                    let cause =
                        format!("lists the child {}, which has another parent", id.to_bits());
                    return Err(error(index, &cause));
                }
                if !core::mem::replace(&mut is_listed[child], true) {
                    children[index].push(child);
                }
            }
        }
        let mut order = Vec::with_capacity(links.len());
        for (index, &parent) in parents.iter().enumerate() {
            match parent {
                None => order.push(index),
                Some(parent) if !is_listed[index] => children[parent].push(index),
                Some(_) => {}
            }
        }

        let mut is_reached = vec![false; links.len()];
        let mut next = 0;
        while let Some(&index) = order.get(next) {
            is_reached[index] = true;
            order.extend(&children[index]);
            next += 1;
        }
        match is_reached.iter().position(|is_reached| !is_reached) {
            Some(index) => Err(error(index, "has a loop among its parents")),
            None => Ok(Self { parents, children, order, missing_children }),
        }
    }
}
