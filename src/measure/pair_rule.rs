//! The rule for which pairs of shapes are tracked, and which shape comes first in a pair.

use crate::index::{FilterData, Geometry, GeometryIndex, Instance, key};
use crate::shapes::Layers;
use bevy::prelude::*;

/// Why two entities get no intersections and no events, even where they touch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "inspector"), allow(dead_code, reason = "the inspector reads it"))]
pub(crate) enum Untracked {
    /// It has no shape, is disabled or is skipped for bad input.
    NoShape(Entity),
    /// It is on none of the layers in `GeometrySettings::tracked`.
    NotOnTrackedLayer(Entity),
    /// It is a skinned mesh with no `Meets`. Tracking it would pose it in every frame.
    SkinnedWithoutMeets(Entity),
    /// Its `Meets` has none of the other's layers.
    DoesNotMeet(Entity),
    /// Neither is a `Segment`, a `Convex`, or a `Polyline` with `Zone` or `Meets`.
    BothPassive,
}

/// Whether two different entities are tracked against each other, or else why not.
pub(crate) fn check_pair(
    index: &GeometryIndex,
    settings: super::GeometrySettings,
    pair: [Entity; 2],
) -> Result<(), Untracked> {
    let [a, b] = pair.map(|entity| {
        let shape = IndexedShape::at(index, key(entity)).filter(|it| it.filter.entity == entity);
        shape.ok_or(Untracked::NoShape(entity))?.profile(index, settings.tracked)
    });
    Profile::check([a?, b?], pair)
}

/// In a pair, the shape with the earlier role comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Role {
    Segment,
    Convex,
    /// A polyline with `Zone` or `Meets`.
    Polyline,
    /// It is never first.
    Passive,
}

impl Role {
    pub const ALL: &[Self] = &[Self::Segment, Self::Convex, Self::Polyline, Self::Passive];
    pub const NOT_SEGMENT: &[Self] = Self::ALL.split_at(1).1;
}

/// All that the rule needs to know about a shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Profile {
    pub layers: Layers,
    pub meets: Layers,
    pub role: Role,
}

impl Profile {
    #[inline]
    pub fn check([a, b]: [Self; 2], entities: [Entity; 2]) -> Result<(), Untracked> {
        if !a.meets.intersects(b.layers) {
            Err(Untracked::DoesNotMeet(entities[0]))
        } else if !b.meets.intersects(a.layers) {
            Err(Untracked::DoesNotMeet(entities[1]))
        } else if a.role == Role::Passive && b.role == Role::Passive {
            Err(Untracked::BothPassive)
        } else {
            Ok(())
        }
    }
}

/// A shape of any kind, found by its key.
#[derive(Clone, Copy)]
pub(super) struct IndexedShape<'a> {
    pub filter: FilterData,
    form: Form<'a>,
}

#[derive(Clone, Copy)]
enum Form<'a> {
    Segment,
    Instance(&'a Instance),
    Plane,
}

impl<'a> IndexedShape<'a> {
    #[inline]
    pub fn at(GeometryIndex { scene, .. }: &'a GeometryIndex, key: usize) -> Option<Self> {
        if let Some(segment) = scene.segments.get(key) {
            Some(Self { filter: segment.filter, form: Form::Segment })
        } else if let Some(instance) = scene.instance(key) {
            Some(Self { filter: instance.filter, form: Form::Instance(instance) })
        } else {
            scene.planes.get(&key).map(|plane| Self { filter: plane.filter, form: Form::Plane })
        }
    }

    /// It fails for a shape that is tracked against nothing at all.
    #[inline]
    pub fn profile(self, index: &GeometryIndex, tracked: Layers) -> Result<Profile, Untracked> {
        let Self { filter, form } = self;
        if !filter.is_on(tracked) {
            return Err(Untracked::NotOnTrackedLayer(filter.entity));
        }
        let meets = self.meets(index);
        let role = match form {
            Form::Segment => Role::Segment,
            Form::Instance(it) if it.geometry.is_convex() => Role::Convex,
            Form::Instance(Instance { geometry: Geometry::Polyline(_), .. })
                if filter.is_zone() || meets.is_some() =>
            {
                Role::Polyline
            }
            Form::Instance(it) if meets.is_none() && it.geometry.is_skinned() => {
                return Err(Untracked::SkinnedWithoutMeets(filter.entity));
            }
            Form::Instance(_) | Form::Plane => Role::Passive,
        };
        Ok(Profile { layers: Layers(filter.layers), meets: meets.unwrap_or(Layers::ALL), role })
    }

    /// For a mesh, the nearest `Meets` up to its owner.
    #[inline]
    fn meets(self, index: &GeometryIndex) -> Option<Layers> {
        let on = |entity| *index.scene.meets.get(key(entity))?;
        match self.form {
            Form::Instance(&Instance { owner, .. }) if owner != self.filter.entity => {
                index.parents.up_to(self.filter.entity, owner).find_map(on)
            }
            Form::Segment | Form::Instance(_) | Form::Plane => on(self.filter.entity),
        }
    }
}
