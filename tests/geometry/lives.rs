//! Crowds that wear a dynamic tree. The benchmark plays them too.

use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;
use fastrand::Rng;

/// Of the stretch that a runner or a convoy covers.
const LENGTH: f32 = 100.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Life {
    /// Bullets that are reused from one turning muzzle.
    Pool,
    /// Balls that are spawned ahead and despawned behind.
    Runner,
    /// Balls that travel together.
    Convoy,
}

pub struct Crowd {
    life: Life,
    /// 1 on the axes in use.
    axes: Vec3,
    /// Each ball's entity and velocity.
    balls: Vec<(Entity, Vec3)>,
    frame: usize,
    rng: Rng,
}

impl Crowd {
    pub fn new(life: Life, count: usize, is_planar: bool, world: &mut World) -> Self {
        let axes = Vec3::ONE.with_z(f32::from(!is_planar));
        let mut crowd = Self { life, axes, balls: Vec::new(), frame: 0, rng: Rng::with_seed(1) };
        for i in 0..count {
            let ahead = LENGTH * i as f32 / count as f32;
            let place = crowd.jitter(20.0).with_x(ahead);
            let ball = world.spawn((Segment::ball(0.1), Transform::from_translation(place))).id();
            crowd.balls.push((ball, Vec3::ZERO));
        }
        crowd
    }

    fn jitter(&mut self, reach: f32) -> Vec3 {
        (vec3(self.rng.f32(), self.rng.f32(), self.rng.f32()) * 2.0 - 1.0) * reach * self.axes
    }

    /// One frame. A pool and a runner replace every ball in 200 of them.
    pub fn step(&mut self, world: &mut World) {
        let (count, time) = (self.balls.len(), self.frame as f32);
        let oldest = self.frame % 200 * count / 200..(self.frame % 200 + 1) * count / 200;
        self.frame += 1;
        for i in if self.life == Life::Convoy { 0..0 } else { oldest } {
            if self.life == Life::Pool {
                let aim = Vec2::from_angle(time * 0.01).extend(0.0) * 0.3;
                self.balls[i].1 = aim + self.jitter(0.2);
                world.get_mut::<Transform>(self.balls[i].0).unwrap().translation = Vec3::ZERO;
            } else {
                let ahead = LENGTH * (1.0 + (time + self.rng.f32()) / 200.0);
                let pose = Transform::from_translation(self.jitter(20.0).with_x(ahead));
                world.despawn(self.balls[i].0);
                self.balls[i].0 = world.spawn((Segment::ball(0.1), pose)).id();
            }
        }
        if self.life != Life::Runner {
            let shared = Vec2::from_angle(time * 1e-4).extend(0.0) * 0.2;
            for &(ball, own) in &self.balls {
                let velocity = if self.life == Life::Convoy { shared } else { own };
                world.get_mut::<Transform>(ball).unwrap().translation += velocity;
            }
        }
    }

    /// The same balls, as they are now, for a new world.
    pub fn copy(&self, world: &World) -> Vec<(Segment, Transform)> {
        let ball = |&(ball, _): &(Entity, Vec3)| (Segment::ball(0.1), *world.get(ball).unwrap());
        self.balls.iter().map(ball).collect()
    }
}
