//! Each query against brute force. What is within `tolerance` of going either way may go either way.

use super::{Core, Piece, encloses};
use crate::game::{ALL, Dice, FAR, Game};
use bevy::{math::DVec3, prelude::*};
use bevy_geometry_probe::prelude::*;
use std::collections::HashMap;

pub struct Judge<'a> {
    geometry: &'a GeometryQuery<'a>,
    filter: Filter<'a>,
    /// Those that the filter admits.
    pieces: Vec<Piece>,
    is_planar: bool,
    tolerance: f64,
}

/// Asks every kind of question `count` times from points in `region`, under random filters.
/// `size` is that of the bodies. Returns how many rays hit.
pub fn all_queries(
    game: &mut Game,
    dice: &mut Dice,
    region: (Vec3, Vec3),
    size: f32,
    count: usize,
) -> usize {
    let (pieces, is_planar) = (super::pieces(game), game.is_planar);
    let tolerance = 1e-5 * f64::from(region.0.abs().max(region.1.abs()).max_element());
    let layers = dice.pick(&[ALL, ALL, Layers(1), Layers(6), Layers(5)]);
    let ignored = dice
        .choice(&pieces)
        .filter(|_| dice.chance(0.3))
        .and_then(|piece| super::lineage(game.world(), piece.entity).take(2).last());
    let modulus = dice.pick(&[u32::MAX, u32::MAX, 3]);
    let predicate = move |entity: Entity| !entity.index_u32().is_multiple_of(modulus);
    let is_admitted = |piece: &Piece| {
        piece.layers.0 & layers.0 != 0
            && predicate(piece.entity)
            && super::lineage(game.world(), piece.entity).all(|entity| Some(entity) != ignored)
    };
    let pieces = pieces.into_iter().filter(is_admitted).collect();
    game.ask(|geometry| {
        geometry.validate().unwrap();
        let filter = Filter::from(layers).and_ignoring(ignored).matching(&predicate);
        let judge = Judge { geometry, filter, pieces, is_planar, tolerance };
        let flat = |v: Vec3| if is_planar { v.with_z(0.0) } else { v };
        let mut rays = Vec::new();
        for _ in 0..count {
            let point = flat(dice.among(region));
            let ray = Ray3d::new(point, Dir3::new(flat(*dice.dir3())).unwrap());
            let range = if dice.bool() { FAR } else { size * dice.between(0.0, 20.0) };
            let half = flat(dice.vec3(size)) * dice.pick(&[0.0, 1.0]);
            let body = Segment::new(-half, half).with_radius(size * dice.between(0.1, 1.0));
            judge.ray(ray, range);
            judge.sight(point, flat(point + dice.vec3(10.0 * size)));
            judge.nearest(point, dice.usize(1..6), range);
            judge.containing(point);
            judge.overlaps(body, point);
            judge.sweep(body, point, ray.direction * size * dice.between(0.0, 6.0));
            rays.push(ray);
        }
        rays.extend((0..200).map(|_| Ray3d::new(dice.among(region), dice.dir3())));
        let mut batch = vec![None; 3];
        geometry.cast_rays(&rays, FAR, &judge.filter, &mut batch);
        assert_eq!(
            batch,
            Vec::from_iter(rays.iter().map(|&ray| geometry.cast_ray(ray, FAR, &judge.filter)))
        );
        batch.iter().flatten().count()
    })
}

/// Overlaps and sweeps of thin bodies that are about as long as the scene, which has this reach.
pub fn long_bodies(game: &mut Game, dice: &mut Dice, reach: f32, count: usize) {
    let (pieces, is_planar) = (super::pieces(game), game.is_planar);
    game.ask(|geometry| {
        let tolerance = 1e-4 * f64::from(reach);
        let judge = Judge { geometry, filter: default(), pieces, is_planar, tolerance };
        let mut vector = |reach| dice.vec3(reach) * vec3(1.0, 1.0, f32::from(!is_planar));
        for _ in 0..count {
            let (half, at) = (vector(reach), vector(1.5 * reach));
            let body = Segment::new(-half, half).with_radius(reach / 100.0);
            judge.overlaps(body, at);
            judge.sweep(body, at, vector(reach));
        }
    });
}

fn axis(body: Segment, at: Vec3) -> [DVec3; 2] {
    [body.start, body.end].map(|end| end.as_dvec3() + at.as_dvec3())
}

impl Judge<'_> {
    fn blockers(&self) -> impl Iterator<Item = &Piece> {
        self.pieces.iter().filter(|piece| !piece.is_zone)
    }

    /// The piece that a hit names, having checked that the hit lies on it where it says.
    #[track_caller]
    fn piece(&self, hit: &Hit) -> &Piece {
        let piece =
            self.pieces.iter().find(|piece| (piece.entity, piece.part) == (hit.entity, hit.part));
        let piece = piece.unwrap_or_else(|| panic!("no such piece: {hit:?}"));
        assert_eq!(hit.owner, piece.owner);
        let (point, tolerance) =
            (hit.point.as_dvec3(), self.tolerance + 1e-5 * f64::from(hit.distance));
        let off = piece.solid.to_point(point);
        assert!(
            off <= tolerance && (off >= -tolerance || hit.distance == 0.0),
            "{off} off {piece:?}: {hit:?}"
        );
        let rebuilt = match piece.solid.core {
            Core::Segment([a, b]) => a.lerp(b, hit.t.into()),
            Core::Triangle([a, b, c]) => {
                bevy::math::DMat3::from_cols(a, b, c) * hit.weights.as_dvec3()
            }
            Core::Plane(..) => point,
        };
        assert!(
            rebuilt.distance(point) <= piece.solid.radius + tolerance,
            "{rebuilt} on {piece:?}: {hit:?}"
        );
        piece
    }

    fn ray(&self, ray: Ray3d, range: f32) {
        let (origin, direction) = (ray.origin.as_dvec3(), ray.direction.as_dvec3());
        let hits = self.geometry.cast_ray_all(ray, range, &self.filter);
        assert_eq!(
            self.geometry.cast_ray(ray, range, &self.filter),
            hits.first().copied(),
            "{ray:?}"
        );
        assert!(hits.is_sorted_by_key(|hit| hit.distance.to_bits()));
        for tied in hits.chunk_by(|a, b| a.distance == b.distance) {
            // Only a face at an angle to another can bury it, and so come before it.
            assert!(
                tied.is_sorted_by_key(|hit| (hit.entity.index_u32(), hit.part))
                    || tied.iter().any(|hit| hit.normal != tied[0].normal)
            );
        }
        for hit in &hits {
            assert!(!self.piece(hit).is_zone && hit.distance <= range);
            assert!(
                hit.point.distance(ray.get_point(hit.distance))
                    <= self.tolerance as f32 + 1e-5 * hit.distance
            );
            assert!(
                hit.normal.dot(*ray.direction) <= 1e-2 || hit.distance == 0.0,
                "{ray:?} {hit:?}"
            );
        }
        for piece in self.blockers() {
            let Some(distance) = piece.solid.ray(origin, direction, self.is_planar) else {
                continue;
            };
            // Where it lands along a surface seen edge on is a matter of rounding.
            let ours = hits.iter().find(|hit| (hit.entity, hit.part) == (piece.entity, piece.part));
            let slack = (self.tolerance + 1e-5 * distance)
                / ours.map_or(0.1, |hit| f64::from(hit.normal.dot(*ray.direction)).abs());
            let expected = ours.map_or(range, |hit| hit.distance);
            assert!(
                f64::from(expected) <= distance + slack,
                "{ray:?} meets {piece:?} at {distance}, not {ours:?}"
            );
        }
    }

    fn sight(&self, from: Vec3, to: Vec3) {
        let line = [from.as_dvec3(), to.as_dvec3()];
        let near =
            self.blockers().filter(|piece| piece.solid.at_least(line, 0.0) <= self.tolerance);
        let gap = near.map(|piece| piece.solid.to_body(line, 0.0)).fold(f64::INFINITY, f64::min);
        let is_clear = self.geometry.line_of_sight(from, to, &self.filter);
        assert!(
            if is_clear { gap > self.tolerance * 1e-4 } else { gap <= self.tolerance },
            "{from} to {to}: {gap}"
        );
    }

    fn nearest(&self, point: Vec3, k: usize, range: f32) {
        let mut by_entity = HashMap::new();
        for piece in &self.pieces {
            let distance = by_entity.entry(piece.entity).or_insert(f64::INFINITY);
            *distance = piece.solid.to_point(point.as_dvec3()).max(0.0).min(*distance);
        }
        let hits = self.geometry.nearest_k(point, k, range, &self.filter);
        assert_eq!(self.geometry.nearest(point, range, &self.filter), hits.first().copied());
        assert!(hits.len() <= k && hits.is_sorted_by_key(|hit| hit.distance));
        for hit in &hits {
            self.piece(hit);
            let expected = by_entity.remove(&hit.entity).expect("each shape once");
            assert!(
                (f64::from(hit.distance) - expected).abs() <= self.tolerance
                    && hit.distance <= range,
                "{hit:?}: {expected}"
            );
            assert!(
                (hit.point + hit.normal * hit.distance).distance(point) <= self.tolerance as f32,
                "{point} {hit:?}"
            );
        }
        let reach = f64::from(hits.get(k - 1).map_or(range, |hit| hit.distance));
        assert!(
            by_entity.values().all(|&distance| distance >= reach - self.tolerance),
            "{point}: one nearer than {reach}"
        );
    }

    /// Balls and capsules only. Closed surfaces are judged by their winding number elsewhere.
    fn containing(&self, point: Vec3) {
        let inside = self.geometry.containing(point, &self.filter);
        for piece in self.pieces.iter().filter(|piece| piece.is_segment) {
            let gap = piece.solid.to_point(point.as_dvec3());
            assert!(
                gap.abs() <= self.tolerance || inside.contains(&piece.entity) == (gap < 0.0),
                "{point} {piece:?}"
            );
        }
    }

    fn overlaps(&self, body: Segment, at: Vec3) {
        let (axis, radius) = (axis(body, at), f64::from(body.radius));
        let hits = self.geometry.overlaps(body, at, &self.filter);
        for hit in &hits {
            let piece = self.piece(hit);
            let gap = piece.solid.to_body(axis, radius);
            assert!(
                gap <= self.tolerance
                    || piece.is_zone && encloses(&self.pieces, hit.entity, axis[0]),
                "{body:?} at {at} is {gap} from {hit:?}"
            );
            if gap <= 0.0 {
                let freed = piece
                    .solid
                    .to_body(axis.map(|end| end + (hit.normal * hit.depth).as_dvec3()), radius);
                let axes_meet = gap + radius + piece.solid.radius <= self.tolerance;
                assert!(
                    freed >= -self.tolerance
                        && (axes_meet || (f64::from(hit.depth) + gap).abs() <= self.tolerance),
                    "{body:?} at {at}: {hit:?} {piece:?}"
                );
            }
        }
        for zone in self.pieces.iter().filter(|piece| piece.is_zone && piece.part == 0) {
            let is_listed = hits.iter().any(|hit| hit.entity == zone.entity);
            assert!(
                is_listed || !encloses(&self.pieces, zone.entity, axis[0]),
                "{body:?} at {at} is in {zone:?}"
            );
        }
        for piece in self.pieces.iter().filter(|piece| piece.solid.at_least(axis, radius) <= 0.0) {
            let is_listed =
                hits.iter().any(|hit| (hit.entity, hit.part) == (piece.entity, piece.part));
            assert!(
                is_listed || piece.solid.to_body(axis, radius) > -self.tolerance * 0.1,
                "{body:?} at {at} misses {piece:?}"
            );
        }
    }

    fn sweep(&self, body: Segment, at: Vec3, motion: Vec3) {
        let (axis, radius) = (axis(body, at), f64::from(body.radius));
        let hit = self.geometry.sweep(body, at, motion, &self.filter);
        let travel = motion.as_dvec3().normalize_or_zero()
            * f64::from(hit.map_or(motion.length(), |hit| hit.distance));
        if let Some(hit) = &hit {
            let gap = self.piece(hit).solid.to_body(axis.map(|end| end + travel), radius);
            assert!(
                gap <= self.tolerance,
                "{body:?} from {at} by {motion} stops {gap} short: {hit:?}"
            );
        }
        // A start in contact is allowed a little more than rounding.
        let allowed = self.tolerance + radius * 2e-3;
        let reach = radius + axis[0].distance(axis[1]) / 2.0;
        let middle = [at.as_dvec3(), at.as_dvec3() + travel];
        for piece in self
            .blockers()
            .filter(|piece| travel != DVec3::ZERO && piece.solid.at_least(middle, reach) <= 0.0)
        {
            let dug_in = piece.solid.to_body(middle, reach) <= 0.0
                && piece.solid.sweep(axis, radius, travel, -allowed).is_some();
            assert!(!dug_in, "{body:?} from {at} by {motion} passes {piece:?}: {hit:?}");
        }
    }
}

/// `Intersections` and every probe's results against brute force.
pub fn measurements(game: &mut Game, tolerance: f64) {
    let pieces = super::pieces(game);
    let tracked = game.world().resource::<GeometrySettings>().tracked;
    let mut found: HashMap<_, _> =
        game.intersections().iter().map(|found| ((found.entities, found.parts), *found)).collect();
    assert_eq!(found.len(), game.intersections().len());
    let is_tracked = |piece: &&Piece| piece.layers.0 & tracked.0 != 0;
    // Segments come first, and then the polylines that ask for it.
    let rank = |piece: &Piece| match piece.solid.core {
        _ if piece.is_segment => 0,
        Core::Segment(_) if piece.is_zone || piece.meets.is_some() => 1,
        _ => 2,
    };
    let meets = |a: &Piece, b: &Piece| a.meets.is_none_or(|meets| meets.0 & b.layers.0 != 0);
    let holds = |outer: &Piece, inner: &Piece| {
        let corner = |piece: &Piece| match piece.solid.core {
            Core::Segment([corner, _]) | Core::Triangle([corner, ..]) => Some(corner),
            Core::Plane(..) => None,
        };
        let own = pieces.iter().filter(|piece| piece.entity == inner.entity);
        outer.is_zone && own.filter_map(corner).any(|it| encloses(&pieces, outer.entity, it))
    };
    for first in pieces.iter().filter(is_tracked).filter(|piece| rank(piece) < 2) {
        let Core::Segment(axis) = first.solid.core else { unreachable!() };
        let place = |piece: &Piece| (rank(piece), piece.entity.index_u32());
        let comes_second = |other: &&Piece| {
            place(first) < place(other) && meets(first, other) && meets(other, first)
        };
        for other in pieces.iter().filter(is_tracked).filter(comes_second) {
            let parts = [first.part, other.part];
            let listed = found.remove(&([first.entity, other.entity], parts));
            assert!(listed.is_none_or(|listed| listed.owner == other.owner));
            let is_inside = parts == [0, 0]
                && (holds(other, first) || !first.is_segment && holds(first, other));
            let is_met = || {
                game.intersections().of(first.entity).any(|found| found.entities[1] == other.entity)
            };
            assert!(!is_inside || is_met(), "one of {first:?} and {other:?} is in the other");
            if listed.is_none() && other.solid.at_least(axis, first.solid.radius) > 0.0 {
                continue;
            }
            let gap = other.solid.to_body(axis, first.solid.radius);
            match listed {
                Some(listed) if gap > tolerance => assert!(
                    is_inside && listed.kind == IntersectionKind::Overlap,
                    "{listed:?}: {gap}"
                ),
                Some(listed) => {
                    let off =
                        [first, other].map(|piece| piece.solid.to_point(listed.point.as_dvec3()));
                    assert!(off[0].max(off[1]) <= tolerance, "{listed:?} is {off:?} off");
                }
                None => assert!(gap > tolerance * 1e-4, "{first:?} meets {other:?}"),
            }
        }
        let along = Vec::from_iter(game.intersections().of(first.entity).map(|found| {
            let own = usize::from(found.entities[1] == first.entity);
            (found.parts[own], found.t[own])
        }));
        assert!(along.is_sorted());
        assert_eq!(
            along.len(),
            game.intersections()
                .iter()
                .filter(|found| found.entities.contains(&first.entity))
                .count()
        );
    }
    assert!(found.is_empty(), "stale: {found:?}");

    let mut probes = game.world_mut().query::<(Entity, &Probe, &Feet, &PlaneProjections)>();
    for (entity, probe, feet, projections) in probes.iter(game.world()) {
        let point = super::pose(game, entity).translation;
        let check = |ours: Vec<(Entity, u32, f32, Vec3)>, is_wanted: &dyn Fn(&Core) -> bool| {
            let seen = pieces.iter().filter(|piece| {
                is_wanted(&piece.solid.core)
                    && piece.layers.0 & probe.layers.0 != 0
                    && super::lineage(game.world(), piece.entity).all(|above| above != entity)
            });
            let mut distances: HashMap<_, _> = seen
                .map(|piece| {
                    ((piece.entity, piece.part), piece.solid.to_point(point) + piece.solid.radius)
                })
                .collect();
            assert!(ours.len() <= probe.limit && ours.is_sorted_by_key(|result| result.2));
            for &(entity, part, distance, at) in &ours {
                let expected =
                    distances.remove(&(entity, part)).expect("a piece that the probe sees");
                if probe.per_shape {
                    distances.retain(|&(other, _), distance| {
                        assert!(
                            other != entity || *distance >= expected - tolerance,
                            "not the nearest part"
                        );
                        other != entity
                    });
                }
                assert!(
                    (f64::from(distance) - expected).abs() <= tolerance
                        && (at.as_dvec3().distance(point) - expected).abs() <= tolerance
                );
            }
            let reach = ours.get(probe.limit - 1).map_or(probe.range, |last| last.2);
            distances.retain(|_, distance| *distance < f64::from(reach) - tolerance);
            assert!(
                distances.is_empty(),
                "{probe:?} at {point} has {ours:?} but not {distances:?}"
            );
        };
        check(
            feet.iter().map(|foot| (foot.entity, foot.part, foot.distance, foot.point)).collect(),
            &|core| probe.per_shape || matches!(core, Core::Segment(_)),
        );
        check(
            projections
                .iter()
                .map(|on| (on.entity, 0, on.signed_distance.abs(), on.point))
                .collect(),
            &|core| matches!(core, Core::Plane(..)),
        );
    }
}
