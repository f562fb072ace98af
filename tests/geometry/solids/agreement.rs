//! Every body against every shape, in every query, against brute force. What is within the
//! tolerance of going either way may go either way.

use super::{ray, reference::Set, scenes::*};
use crate::game::*;
use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

type Verdict<T = ()> = Result<T, String>;

macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)+));
        }
    };
}

struct Judge {
    shapes: Vec<Shape>,
    tolerance: f64,
    /// How deep a sweep may graze, or start in contact.
    graze: f64,
    is_planar: bool,
}

impl Judge {
    fn point(&self, point: Vec3) -> Set {
        Set::new([point.as_dvec3()], 0.0, self.is_planar)
    }

    fn parts(&self) -> impl Iterator<Item = &Set> {
        self.shapes.iter().flat_map(|shape| &shape.parts)
    }

    fn clears(&self, set: &Set, least: f64) -> bool {
        self.parts().all(|part| set.clears(part, least))
    }

    /// The part that a hit names, having checked that the hit's point and `toucher` touch it.
    fn part(&self, hit: &Hit, toucher: &Set) -> Verdict<&Set> {
        let shape = self.shapes.iter().find(|shape| shape.entity == hit.entity);
        let part = shape.and_then(|shape| shape.part(hit.part));
        let part = part.ok_or_else(|| format!("no such part: {hit:?}"))?;
        for (name, set) in [("its point", &self.point(hit.point)), ("the query", toucher)] {
            ensure!(!set.clears(part, self.tolerance), "{name} is {} off: {hit:?}", set.gap(part));
        }
        Ok(part)
    }

    /// `listed` has each shape that `set` is deep in, once, and none that it is clear of.
    fn entities(&self, query: &str, set: &Set, listed: &[Entity], depth: f64) -> Verdict {
        for Shape { entity, parts, .. } in &self.shapes {
            let count = listed.iter().filter(|&other| other == entity).count();
            let clears = |least| parts.iter().all(|part| set.clears(part, least));
            ensure!(
                if count == 0 { clears(-depth) } else { count == 1 && !clears(self.tolerance) },
                "{query} lists {entity} {count} times, with gaps {:?}",
                Vec::from_iter(parts.iter().map(|part| set.gap(part)))
            );
        }
        Ok(())
    }

    /// `hits` has each part that `set` is deep in. A grid may leave out tiles behind others.
    fn complete(&self, query: &str, set: &Set, hits: &[Hit]) -> Verdict {
        for shape in &self.shapes {
            for (index, part) in shape.parts.iter().enumerate() {
                let is_it = |hit: &Hit| {
                    hit.entity == shape.entity
                        && (shape.grid.is_some() || hit.part as usize == index)
                };
                ensure!(
                    hits.iter().any(is_it) || set.clears(part, -self.tolerance),
                    "{query} misses part {index} of {}: {hits:?}",
                    shape.entity
                );
            }
        }
        Ok(())
    }

    /// The mover touches what it hit, and met none of `parts` before.
    fn first<'a>(
        &self,
        (start, motion): (&Set, Vec3),
        hit: Option<&Hit>,
        depth: f64,
        mut parts: impl Iterator<Item = &'a Set>,
    ) -> Verdict {
        let distance = hit.map_or(motion.length(), |hit| hit.distance);
        ensure!((0.0..=motion.length() * 1.0001).contains(&distance), "out of range: {hit:?}");
        let travel = motion.as_dvec3().normalize() * f64::from(distance);
        if let Some(hit) = hit {
            let end = start.moved(travel);
            let ahead = end.ahead_of(self.part(hit, &end)?, hit.normal.as_dvec3());
            // A wire or an edge-on face has no normal towards a ray, and gives the ray's way back.
            let is_way_back = hit.normal.abs_diff_eq(-motion.normalize(), 1e-6);
            ensure!(
                distance == 0.0 || is_way_back || ahead >= -4.0 * depth,
                "normal is {ahead} off: {hit:?}"
            );
        }
        let swept = start.swept(travel);
        let passed = parts.find(|part| distance > 0.0 && !swept.clears(part, -depth));
        ensure!(passed.is_none(), "it passes through {passed:?} before {hit:?}");
        Ok(())
    }

    /// Returns whether the ray hit.
    fn rays(&self, geometry: &GeometryQuery, from: Vec3, motion: Vec3) -> Verdict<bool> {
        let (ray, range, start) = (ray(from, motion), motion.length(), self.point(from));
        let line = start.swept(motion.as_dvec3());
        let hit = geometry.cast_ray(ray, range, ALL);
        self.first((&start, motion), hit.as_ref(), self.tolerance, self.parts())
            .map_err(|error| format!("cast_ray: {error}"))?;

        let all = geometry.cast_ray_all(ray, range, ALL);
        ensure!(all.first() == hit.as_ref(), "cast_ray gives {hit:?}, but cast_ray_all {all:?}");
        ensure!(all.is_sorted_by_key(|hit| hit.distance), "cast_ray_all is not sorted: {all:?}");
        for hit in &all {
            self.part(hit, &start.moved(ray.direction.as_dvec3() * f64::from(hit.distance)))?;
        }
        self.complete("cast_ray_all", &line, &all)?;

        let agrees = |is_clear: bool, slack: f64| {
            if is_clear { self.clears(&line, -slack) } else { !self.clears(&line, slack) }
        };
        let is_clear = geometry.line_of_sight(from, from + motion, ALL);
        ensure!(agrees(is_clear, self.tolerance), "line_of_sight gives {is_clear}");
        if self.is_planar {
            let area = geometry.visible_area(from.xy(), 2.0 * range, FieldOfView::Circle, ALL);
            let is_seen = area.contains((from + motion).xy());
            ensure!(agrees(is_seen, self.graze), "visible_area gives {is_seen}");
        }
        Ok(hit.is_some())
    }

    fn points(&self, geometry: &GeometryQuery, at: Vec3) -> Verdict {
        let point = self.point(at);
        let gap = self.parts().map(|part| point.gap(part)).fold(f64::INFINITY, f64::min).max(0.0);
        let hit = geometry.nearest(at, FAR, ALL).ok_or("nearest finds nothing")?;
        self.part(&hit, &self.point(at - hit.normal * hit.distance))?;
        ensure!((f64::from(hit.distance) - gap).abs() <= self.tolerance, "nearest {gap}: {hit:?}");
        self.entities("containing", &point, &geometry.containing(at, ALL), self.tolerance)
    }

    fn overlaps(&self, geometry: &GeometryQuery, body: &Specimen, at: Vec3) -> Verdict {
        let (set, hits) = (body.set_at(at), geometry.overlaps(body.body(), at, ALL));
        self.complete("overlaps", &set, &hits)?;
        for hit in &hits {
            let part = self.part(hit, &set).map_err(|error| format!("overlaps: {error}"))?;
            if hits.len() == 1 && self.parts().filter(|it| !set.clears(it, self.graze)).count() == 1
            {
                let shape = self.shapes.iter().find(|shape| shape.entity == hit.entity).unwrap();
                // A tile's way out is never through its neighbour, so it may not be the least.
                // A capsule that crosses a wall, a triangle or an axis leaves at right angles to it.
                let is_least = shape.grid.is_some()
                    || matches!(body.form, Form::Capsule)
                        && !matches!(shape.kind, Kind::Single(form) if !matches!(form, Form::Capsule))
                    || (f64::from(hit.depth) + set.gap(part)).abs() <= self.tolerance;
                let freed = set.moved((hit.normal * hit.depth).as_dvec3()).gap(part);
                ensure!(
                    is_least && freed >= -self.tolerance,
                    "overlaps: the gap is {}, and {freed} after {hit:?}",
                    set.gap(part)
                );
            }
        }
        let listed = geometry.overlapping(body.body(), at, ALL);
        self.entities("overlapping", &set, &listed, self.tolerance)
    }

    /// Returns whether the body moved and then hit.
    fn sweeps(
        &self,
        geometry: &GeometryQuery,
        body: &Specimen,
        at: Vec3,
        by: Vec3,
    ) -> Verdict<bool> {
        let (set, hit) = (body.set_at(at), geometry.sweep(body.body(), at, by, ALL));
        self.first((&set, by), hit.as_ref(), self.graze, self.parts())
            .map_err(|error| format!("sweep: {error}"))?;

        let all = geometry.sweep_all(body.body(), at, by, ALL);
        let distance = |hit: &Hit| hit.distance;
        ensure!(
            all.is_sorted_by_key(distance)
                && all.first().map(distance) == hit.as_ref().map(distance),
            "sweep gives {hit:?}, but sweep_all {all:?}"
        );
        for shape in &self.shapes {
            let own = Vec::from_iter(all.iter().filter(|hit| hit.entity == shape.entity));
            ensure!(own.len() <= 1, "sweep_all repeats an entity: {all:?}");
            self.first((&set, by), own.first().copied(), self.graze, shape.parts.iter())
                .map_err(|error| format!("sweep_all: {error}"))?;
        }
        Ok(hit.is_some_and(|hit| hit.distance > 0.0))
    }

    fn tracking(&self, game: &mut Game, body: &Specimen, at: Vec3) -> Verdict {
        let (entity, set) = (game.spawn(body.pose(at)), body.set_at(at));
        body.insert(game.entity(entity));
        game.update();
        let found = Vec::from_iter(game.intersections().of(entity).copied());
        game.entity(entity).despawn();
        for found in &found {
            let shape = self.shapes.iter().find(|it| it.entity == found.other(entity)).unwrap();
            let rank =
                |form| if matches!(form, Form::Ball | Form::Capsule | Form::Point) { 0 } else { 1 };
            let ranks =
                [rank(body.form), if let Kind::Single(it) = shape.kind { rank(it) } else { 2 }];
            let is_first = found.entities[0] == entity;
            ensure!(ranks[0] == ranks[1] || is_first == (ranks[0] < ranks[1]), "order: {found:?}");
            let part = shape.part(found.parts[usize::from(is_first)]).ok_or("no such part")?;
            let off = [&set, part].map(|set| self.point(found.point).gap(set));
            ensure!(off[0].max(off[1]) <= self.tolerance, "{found:?} is {off:?} off");
        }
        let mut others = Vec::from_iter(found.iter().map(|found| found.other(entity)));
        others.sort();
        others.dedup();
        self.entities("Intersections", &set, &others, self.tolerance)
    }
}

/// Returns how many rays hit, and how many sweeps.
fn check_scene(seed: u64, kind: Kind, placement: Placement, is_planar: bool) -> [usize; 2] {
    let (mut game, mut hits) = (Game::new(is_planar), [0; 2]);
    let mut maker = Maker { dice: Dice::new(seed), placement, is_planar };
    let shapes = (0..1 + seed % 2).map(|_| maker.spawn(&mut game, kind)).collect();
    let (tolerance, graze) = if placement == Placement::Far { (0.12, 0.2) } else { (1e-4, 3e-3) };
    let judge = Judge { shapes, tolerance, graze, is_planar };
    let scene = format!("seed {seed}, {kind:?}, {placement:?}, planar: {is_planar}");
    let mut rays = Vec::new();
    for (round, form) in FORMS.repeat(3).into_iter().enumerate() {
        let (body, at) = (maker.specimen(form), maker.position([3.0, 5.0, 7.0][round / 8]));
        let motion = (maker.position(2.0) - at) * maker.dice.pick(&[0.5, 1.0, 2.0]);
        let motion = if motion == Vec3::ZERO { Vec3::X } else { motion };
        rays.push(ray(at, motion));
        let mut verdict = game.ask(|geometry| {
            hits[0] += usize::from(judge.rays(geometry, at, motion)?);
            hits[1] += usize::from(judge.sweeps(geometry, &body, at, motion)?);
            judge.points(geometry, at)?;
            judge.overlaps(geometry, &body, at)
        });
        if round < FORMS.len() {
            verdict = verdict.and_then(|()| judge.tracking(&mut game, &body, at));
        }
        if let Err(error) = verdict {
            let shapes = Vec::from_iter(judge.shapes.iter().map(|it| (it.entity, &it.parts)));
            panic!("{error}\n{scene}\n{body:?}\nat {at:?} by {motion:?}\n{shapes:?}");
        }
    }
    game.ask(|geometry| {
        let (rays, mut batch) = (rays.repeat(12), Vec::new());
        geometry.cast_rays(&rays, FAR, ALL, &mut batch);
        assert_eq!(batch.len(), rays.len());
        for (&ray, hit) in rays.iter().zip(batch) {
            assert_eq!(hit, geometry.cast_ray(ray, FAR, ALL), "{scene}: {ray:?}");
        }
    });
    hits
}

fn check(placement: Placement, is_planar: bool) {
    let mut kinds =
        Vec::from_iter(FORMS.into_iter().filter(|&form| form != Form::TurnedBox).map(Kind::Single));
    kinds.extend([Kind::Plane, Kind::Polyline, Kind::Grid]);
    #[cfg(feature = "mesh")]
    kinds.extend((!is_planar).then_some(Kind::Mesh));
    let mut hits = [0; 2];
    for round in rounds(3) {
        for (index, &kind) in kinds.iter().enumerate() {
            let more = check_scene(round * 101 + index as u64, kind, placement, is_planar);
            hits = [hits[0] + more[0], hits[1] + more[1]];
        }
    }
    assert!(hits[0] > 40 && hits[1] > 40, "too few hits to judge: {hits:?}");
}

macro_rules! tests {
    ($($name:ident: $placement:ident, $is_planar:literal;)+) => {$(
        #[test]
        fn $name() {
            check(Placement::$placement, $is_planar);
        }
    )+};
}

tests! {
    posed_shapes_in_2d: Posed, true;
    posed_shapes_in_3d: Posed, false;
    sheared_shapes_in_2d: Sheared, true;
    sheared_shapes_in_3d: Sheared, false;
    parallel_faces_in_2d: Lattice, true;
    parallel_faces_in_3d: Lattice, false;
    far_shapes_in_2d: Far, true;
    far_shapes_in_3d: Far, false;
}
