//! Level motion. The body keeps its heading and speed over slopes, and is never turned faster
//! than it was going.

use super::{StepRefusal, Walker, hit_of};
use crate::character::clip::clip;
use crate::character::mover::{Constraint, Mover, Response, normals};
use crate::tolerance::PARALLEL_ANGLE;
use bevy::math::DVec3;
use smallvec::SmallVec;

/// The most steps in one level move.
const MAX_STEPS: usize = 8;

impl Walker {
    /// Moves by a level `motion`, down along `slope` if it falls away. Returns whether the body went
    /// up anything that is too steep to walk on.
    pub(super) fn go_level(
        &mut self,
        mover: &mut Mover,
        motion: DVec3,
        mut slope: Option<DVec3>,
        may_climb: bool,
    ) -> bool {
        let (mut footing, mut left) = (self.footing, motion);
        let (mut steps_left, mut has_climbed) = (if may_climb { MAX_STEPS } else { 0 }, false);
        let stands_on = footing.ground.map(|ground| ground.hit.entity);
        loop {
            let (mut step, mut is_turned) = (None, false);
            let end = mover.slide_with(
                &mut |touched| {
                    let along = self.deflect(left, touched, slope);
                    let gully = may_climb.then(|| self.up_a_gully(left, touched)).flatten();
                    let gully = gully.filter(|gully| gully.dot(left) > along.dot(left));
                    has_climbed |= gully.is_some();
                    gully.unwrap_or(along)
                },
                &mut |mover, obstacle, _| {
                    let normal = obstacle.contact.normal;
                    let is_wall = mover.is_neighbour(obstacle)
                        && stands_on != Some(obstacle.candidate.entity());
                    if self.slopes.is_ground(normal) && !is_wall {
                        return Response::Slide;
                    }
                    if self.slopes.is_ceiling(normal) {
                        footing.ceiling = Some(hit_of(obstacle));
                    }
                    if self.slopes.is_steep(normal) || is_wall {
                        let tread = match stands_on {
                            None => Err(StepRefusal::InTheAir),
                            Some(_) if steps_left == 0 => Err(StepRefusal::NoHeadroom),
                            Some(_) => self.tread_above(mover, obstacle),
                        };
                        match tread {
                            Ok(tread) => step = Some((tread, normal)),
                            Err(refusal) => {
                                footing.wall = Some(hit_of(obstacle));
                                footing.refused_step = Some(refusal);
                            }
                        }
                    }
                    is_turned |= step.is_none();
                    match step {
                        Some(_) => Response::Stop,
                        None if is_wall => Response::Wall,
                        None => Response::Slide,
                    }
                },
            );
            mover.record_corner();
            footing.heading = is_turned.then(|| self.slopes.level(end.velocity) / left.length());
            let Some((tread, normal)) = step else { break };

            left *= end.share_left;
            let height = self.height_to_clear(mover, &tread, normal, left.length());
            steps_left = if self.ascend(mover, height).is_some() { 0 } else { steps_left - 1 };
            (has_climbed, slope) = (true, None);
        }
        self.footing = footing;
        has_climbed
    }

    /// The move whose level part is nearest to `motion`, and that rises or falls only as it must.
    fn deflect(&self, motion: DVec3, touched: &[Constraint], slope: Option<DVec3>) -> DVec3 {
        let slopes = &self.slopes;
        let is_wall = |it: &Constraint| it.is_wall || slopes.is_steep(it.normal);
        let floors = || touched.iter().filter(|it| slopes.rise(it.normal) > PARALLEL_ANGLE);
        let ceilings = || touched.iter().filter(|it| slopes.rise(it.normal) < -PARALLEL_ANGLE);

        let mut walls = SmallVec::<DVec3, 16>::new();
        let mut add_wall = |normal: DVec3| {
            let (normal, length) = slopes.level(normal).normalize_and_length();
            walls.extend((length > PARALLEL_ANGLE).then_some(normal));
        };
        touched.iter().filter(|it| is_wall(it)).for_each(|it| add_wall(it.normal));
        // A floor and a ceiling act as a wall in the direction in which they close in.
        for floor in floors() {
            for ceiling in ceilings().filter(|ceiling| !(is_wall(floor) && is_wall(ceiling))) {
                let (floor, ceiling) = (floor.normal, ceiling.normal);
                add_wall(ceiling * slopes.rise(floor) - floor * slopes.rise(ceiling));
            }
        }
        let level = clip(motion, walls.iter().copied());

        let rise_along = |normal: DVec3| -level.dot(normal) / slopes.rise(normal);
        let descents = ceilings().filter(|it| !is_wall(it)).map(|it| it.normal).chain(slope);
        let rise = floors().fold(descents.map(rise_along).fold(0.0, f64::min), |rise, floor| {
            rise.max(rise_along(floor.normal).min(if is_wall(floor) { 0.0 } else { f64::INFINITY }))
        });
        level + slopes.up * rise
    }

    /// The move up the line in which two steep surfaces meet, if a body can stand in it.
    fn up_a_gully(&self, motion: DVec3, touched: &[Constraint]) -> Option<DVec3> {
        if touched.len() < 2 || touched.iter().any(|it| it.is_wall) {
            return None;
        }
        let steep = normals(touched).filter(|&normal| self.slopes.is_steep(normal));
        let uphill = (-self.slopes.gentle_descent(steep)?).try_normalize()?;
        let level = self.slopes.level(uphill);
        let is_free = normals(touched).all(|normal| normal.dot(uphill) > -PARALLEL_ANGLE);
        (is_free && level.dot(motion) > 0.0)
            .then(|| uphill * level.dot(motion) / level.length_squared())
    }
}
