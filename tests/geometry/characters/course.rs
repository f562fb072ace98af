//! Generated obstacles are crossed, or are not, at every speed and frame rate.

use super::*;

const SPEEDS: [f32; 5] = [0.5, 1.5, 4.0, 7.0, 12.0];
const RATES: [f32; 3] = [20.0, 60.0, 240.0];
/// Obstacles begin at x = 0.
const START: f32 = -0.8;

#[derive(Clone, Debug)]
struct Obstacle {
    name: String,
    /// From the left end of the floor. It goes on level from its last point.
    profile: Vec<Vec2>,
    ceiling: Vec<Vec2>,
    /// A round log: its centre and its radius.
    log: Option<(Vec2, f32)>,
    is_passable: bool,
}

impl Obstacle {
    fn new(name: &str, profile: impl IntoIterator<Item = Vec2>, is_passable: bool) -> Self {
        let profile = Vec::from_iter([Vec2::ZERO].into_iter().chain(profile));
        Self { name: name.into(), profile, ceiling: Vec::new(), log: None, is_passable }
    }

    fn end(&self) -> f32 {
        self.profile.iter().chain(&self.ceiling).map(|point| point.x).fold(0.0, f32::max) + 0.7
    }

    fn build(&self, play: &mut Play, origin: Vec3) {
        let last = self.profile.last().unwrap().with_x(30.0);
        play.terrain(&[&[vec2(-30.0, 0.0)], &self.profile[..], &[last]].concat(), origin);
        if !self.ceiling.is_empty() {
            play.terrain(&self.ceiling, origin);
        }
        if let Some((centre, radius)) = self.log {
            let log = Segment::new(centre.extend(-20.0), centre.extend(20.0)).with_radius(radius);
            play.spawn((log, Transform::from_translation(origin)));
        }
    }
}

fn run_of(height: f32, degrees: f32) -> f32 {
    height / degrees.to_radians().tan()
}

fn terraces(rise: f32, tread: f32, count: u8) -> impl Iterator<Item = Vec2> {
    let corners = move |i: f32| [vec2(tread * i, rise * (i + 1.0)), vec2(tread, rise) * (i + 1.0)];
    (0..count).map(f32::from).flat_map(corners)
}

fn kerb(height: f32, chamfer: f32, degrees: f32) -> Obstacle {
    let profile = [vec2(0.0, height - chamfer), vec2(run_of(chamfer, degrees), height)];
    Obstacle::new("kerb", profile, height <= STEP)
}

fn log(height: f32, radius: f32) -> Obstacle {
    let log = Some((vec2(radius, height - radius), radius));
    Obstacle { log, ..Obstacle::new("log", [Vec2::X * 2.0 * radius], height <= STEP) }
}

fn ditch(depth: f32, degrees: f32, bottom: f32) -> Obstacle {
    let run = run_of(depth, degrees);
    let profile = [vec2(run, -depth), vec2(run + bottom, -depth), vec2(2.0 * run + bottom, 0.0)];
    Obstacle::new("ditch", profile, true)
}

fn trim(height: f32, depth: f32) -> Obstacle {
    Obstacle::new("trim", [vec2(0.0, height), vec2(depth, height), vec2(depth, 4.0)], false)
}

fn generate(dice: &mut Dice, number: usize) -> Obstacle {
    let (low, high) = (dice.between(0.03, 0.34), dice.between(0.5, 0.9));
    let (height, steep) = (dice.pick(&[low, low, high]), dice.between(48.0, 85.0));
    let is_low = height <= STEP;
    match number % 12 {
        0 => Obstacle::new("step", [Vec2::Y * height], is_low),
        1 => kerb(height, height * dice.between(0.1, 1.0), steep),
        2 => log(height, height * dice.between(0.5, if is_low { 1.5 } else { 0.6 })),
        3 => {
            let corner = |i| Vec2::from_angle(2.4 - 0.33 * i as f32) * low / 2.0 + low / 2.0;
            Obstacle::new("faceted log", (0..6).map(corner).chain([Vec2::X * low]), true)
        }
        4 => {
            let run = run_of(height, steep);
            Obstacle::new("ridge", [vec2(run, height), vec2(2.0 * run, 0.0)], is_low)
        }
        5 => ditch(low, steep, dice.pick(&[0.0, 0.2, 0.7])),
        6 => trim(low, dice.between(0.002, 0.03)),
        7 => Obstacle::new("terraces", terraces(dice.between(0.05, 0.3), 0.01, 40), false),
        8 => {
            let tread = dice.between(0.2, 0.4);
            Obstacle::new("stairs", terraces(low.min(1.2 * tread), tread, 5), true)
        }
        9 => {
            let (is_passable, from) = (dice.bool(), dice.between(-0.3, 0.3));
            let roof = low + 1.8 + dice.between(0.02, 0.2) * if is_passable { 1.0 } else { -1.0 };
            let ceiling = vec![vec2(from, 5.0), vec2(from, roof), vec2(1.0, roof)];
            Obstacle { ceiling, ..Obstacle::new("low ceiling", [Vec2::Y * low], is_passable) }
        }
        10 => {
            let (is_passable, degrees) = (dice.bool(), dice.between(15.0, 80.0));
            let roof = vec2(1.0, low + if is_passable { 1.85 } else { 1.4 });
            let ceiling = vec![roof + vec2(-run_of(0.8, degrees), 0.8).max(vec2(-1.4, 0.0)), roof];
            Obstacle { ceiling, ..Obstacle::new("slanted ceiling", [Vec2::Y * low], is_passable) }
        }
        _ => {
            let ramp = Vec2::from_angle(dice.between(10.0, 44.0).to_radians()) * 2.0;
            let ceiling = vec![vec2(-2.0, 2.0), vec2(2.0, 2.0 - dice.between(0.0, 0.15))];
            Obstacle { ceiling, ..Obstacle::new("wedge", [ramp], false) }
        }
    }
}

/// What is noted of one attempt.
#[derive(Debug)]
struct Attempt {
    origin: Vec3,
    velocity: Vec3,
    at: Vec3,
    was_grounded: bool,
    highest: f32,
    longest_overshoot: f32,
    frames_in_the_air: usize,
}

impl Attempt {
    fn note(&mut self, at: Vec3, is_grounded: bool, frame: f32) {
        if self.was_grounded && is_grounded {
            let overshoot = (at - self.at).xz().length() - self.velocity.length() * frame;
            self.longest_overshoot = self.longest_overshoot.max(overshoot);
        }
        self.frames_in_the_air += usize::from(!is_grounded);
        self.highest = self.highest.max(at.y - self.origin.y - STANDING);
        (self.at, self.was_grounded) = (at, is_grounded);
    }

    fn problem(&self, obstacle: &Obstacle) -> Option<&str> {
        let is_past = self.at.x - self.origin.x > obstacle.end() - 0.2;
        let is_wall = !obstacle.is_passable && obstacle.ceiling.is_empty();
        let problems = [
            (is_past && !obstacle.is_passable, "it got past"),
            (!is_past && obstacle.is_passable, "it was stopped"),
            (is_wall && self.highest > 0.01, "it climbed"),
            (self.longest_overshoot > 3e-4, "it went further than it asked"),
            (self.frames_in_the_air > 0, "it left the ground"),
        ];
        problems.into_iter().find(|problem| problem.0).map(|problem| problem.1)
    }
}

/// Tries each obstacle at each speed and rate, both as a `Character` and with `walk`.
fn try_all(obstacles: &[Obstacle], dice: &mut Dice) {
    let mut problems = Vec::new();
    for (kind, rate) in kinds().flat_map(|kind| RATES.map(|rate| (kind, rate))) {
        let (mut play, mut runners) = (Play::new(kind, rate), Vec::new());
        for (number, obstacle) in obstacles.iter().enumerate() {
            let origin = Vec3::Y * (20.0 * number as f32 - 10.0 * obstacles.len() as f32);
            obstacle.build(&mut play, origin);
            for speed in SPEEDS {
                let angle =
                    if kind.is_planar || dice.bool() { 0.0 } else { dice.between(-0.7, 0.7) };
                let velocity = Quat::from_rotation_y(angle) * Vec3::X * speed;
                let at = origin + vec3(START + dice.between(-0.2, 0.2), STANDING + 1e-3, 0.0);
                // Stairs may slow it a little.
                let frames = play.frames_in(1.3 * (obstacle.end() - at.x) / velocity.x) + 4;
                let attempt = || Attempt {
                    origin,
                    velocity,
                    at,
                    was_grounded: false,
                    highest: 0.0,
                    longest_overshoot: 0.0,
                    frames_in_the_air: 0,
                };
                runners.push((obstacle, play.ghost(at), frames, [attempt(), attempt()]));
            }
        }
        for frame in 0..runners.iter().map(|runner| runner.2).max().unwrap() {
            let active = runners.iter_mut().filter(|runner| frame <= runner.2);
            for (_, ghost, frames, [attempt, _]) in active {
                if frame > 0 {
                    attempt.note(play.at(*ghost), play.ground(*ghost).is_some(), 1.0 / rate);
                }
                play.steer(*ghost, attempt.velocity);
                if frame == *frames {
                    play.entity(*ghost).despawn();
                }
            }
            play.update();
        }
        let body = if kind.is_box { Body::from(BOX) } else { CAPSULE.into() };
        play.ask(|geometry| {
            for (.., frames, [_, attempt]) in &mut runners {
                let mut velocity = Vec3::ZERO;
                for _ in 0..*frames {
                    velocity = attempt.velocity.with_y(velocity.y - GRAVITY / rate);
                    let walk =
                        geometry.walk(&body, attempt.at, velocity / rate, Gait::new(STEP), LEVEL);
                    velocity = walk.clip(velocity);
                    attempt.note(walk.position, walk.ground.is_some(), 1.0 / rate);
                }
            }
        });
        for (obstacle, .., attempts) in &runners {
            for (attempt, route) in attempts.iter().zip(["Character", "walk"]) {
                problems.extend(attempt.problem(obstacle).map(|problem| {
                    let (name, brief) = (&obstacle.name, &obstacle.profile[1..obstacle.profile.len().min(4)]);
                    format!("{name}: {problem}. {route} {kind:?} at {rate} Hz on {brief:?} {:?} {:?}: {attempt:?}", obstacle.ceiling, obstacle.log)
                }));
            }
        }
    }
    problems.sort();
    let count = problems.len();
    problems.dedup_by(|a, b| a.split('.').next() == b.split('.').next());
    assert!(count == 0, "{count} attempts went wrong, such as:\n{}", problems.join("\n"));
}

#[test]
fn obstacles_that_once_depended_on_speed() {
    let terraces = Obstacle::new("terraces", terraces(0.3, 0.01, 40), false);
    let bank = Obstacle::new("bank", [vec2(run_of(0.3, 50.0), -0.3)], true);
    let obstacles =
        [log(0.2, 0.1), kerb(0.2, 0.05, 50.0), ditch(0.34, 50.0, 0.0), trim(0.2, 0.004)];
    try_all(&[&obstacles[..], &[terraces, bank]].concat(), &mut Dice::new(0));
}

#[test]
fn a_generated_course_has_the_same_outcomes_at_any_speed_and_rate() {
    for seed in rounds(3) {
        let mut dice = Dice::new(seed);
        let obstacles = Vec::from_iter((0..12).map(|number| generate(&mut dice, number)));
        try_all(&obstacles, &mut dice);
    }
}
