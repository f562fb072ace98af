//! Box2D, with every shape on one static body.

use crate::{
    boxes::Block,
    contenders::{Contender, Form, RAY_LENGTH},
    inputs::Scene,
};
use bevy::prelude::*;
use boxdd_sys::ffi::*;
use core::{ffi::c_void, hint::black_box};

pub struct Box2d {
    world: b2WorldId,
    bodies: [b2ShapeProxy; 3],
    filter: b2QueryFilter,
}

fn theirs(point: Vec3) -> b2Vec2 {
    b2Vec2 { x: point.x, y: point.y }
}

impl Box2d {
    pub fn of_segments(scene: &Scene<2>) -> Self {
        Self::new(&scene.parts, |ground, shape, &[a, b]| {
            let segment = b2Segment { point1: theirs(a), point2: theirs(b) };
            // SAFETY: the body is live, and Box2D copies the segment.
            unsafe { b2CreateSegmentShape(ground, shape, &segment) }
        })
    }

    pub fn of_blocks(blocks: &[Block]) -> Self {
        Self::new(blocks, |ground, shape, &(size, pose)| {
            let (half, centre, right) = (size / 2.0, theirs(pose.translation), pose.right());
            // SAFETY: the body is live, and Box2D copies the polygon.
            unsafe {
                let polygon =
                    b2MakeOffsetBox(half.x, half.y, centre, b2Rot { c: right.x, s: right.y });
                b2CreatePolygonShape(ground, shape, &polygon)
            }
        })
    }

    fn new<T>(parts: &[T], add: impl Fn(b2BodyId, &b2ShapeDef, &T) -> b2ShapeId) -> Self {
        let bodies = Form::ALL.map(Form::core::<2>).map(|(corners, radius)| {
            let corners = Vec::from_iter(corners.into_iter().map(theirs));
            // SAFETY: the count is that of the corners, which Box2D copies.
            unsafe { b2MakeProxy(corners.as_ptr(), corners.len() as _, radius) }
        });
        // SAFETY: each definition is Box2D's default, and each id comes from the call before.
        unsafe {
            let world = b2CreateWorld(&b2DefaultWorldDef());
            let ground = b2CreateBody(world, &b2DefaultBodyDef());
            // Otherwise each new shape costs a pass over the others.
            let shape = b2ShapeDef { updateBodyMass: false, ..b2DefaultShapeDef() };
            for part in parts {
                assert_ne!(add(ground, &shape, part).index1, 0, "Box2D refused a shape");
            }
            b2World_RebuildStaticTree(world);
            Self { world, bodies, filter: b2DefaultQueryFilter() }
        }
    }
}

impl Contender for Box2d {
    const NAME: &str = "Box2D";

    fn ray(&self, ray: Ray3d) -> Option<f32> {
        let (origin, motion) = (theirs(ray.origin), theirs(ray.direction * RAY_LENGTH));
        // SAFETY: the world is live.
        let result = unsafe { b2World_CastRayClosest(self.world, origin, motion, self.filter) };
        result.hit.then_some(result.fraction * RAY_LENGTH)
    }

    fn sweep(&self, form: Form, at: Vec3, motion: Vec3) -> Option<f32> {
        /// The fraction returned shortens the cast, so the last one reported is the least.
        unsafe extern "C" fn keep(
            _: b2ShapeId,
            _: b2Pos,
            _: b2Vec2,
            fraction: f32,
            first: *mut c_void,
        ) -> f32 {
            // SAFETY: it points to `first` below.
            unsafe { *first.cast() = Some(fraction) };
            fraction
        }
        let (Self { world, bodies, filter }, mut first) = (self, None::<f32>);
        let (body, context) = (&bodies[form as usize], (&raw mut first).cast());
        // SAFETY: the world is live, and `first` outlives the call.
        unsafe {
            b2World_CastShape(
                *world,
                theirs(at),
                body,
                theirs(motion),
                *filter,
                Some(keep),
                context,
            )
        };
        first.map(|fraction| fraction * motion.length())
    }

    fn overlapping(&self, form: Form, at: Vec3) -> usize {
        unsafe extern "C" fn keep(shape: b2ShapeId, found: *mut c_void) -> bool {
            // SAFETY: it points to `found` below.
            unsafe { (*found.cast::<Vec<b2ShapeId>>()).push(shape) };
            true
        }
        let (Self { world, bodies, filter }, mut found) = (self, Vec::<b2ShapeId>::new());
        let (body, context) = (&bodies[form as usize], (&raw mut found).cast());
        // SAFETY: the world is live, and `found` outlives the call.
        unsafe { b2World_OverlapShape(*world, theirs(at), body, *filter, Some(keep), context) };
        black_box(found).len()
    }

    fn overlaps(&self, form: Form, at: Vec3) -> usize {
        unsafe extern "C" fn keep(_: b2ShapeId, count: *mut c_void) -> bool {
            // SAFETY: it points to `count` below.
            unsafe { *count.cast::<usize>() += 1 };
            true
        }
        let (Self { world, bodies, filter }, mut count) = (self, 0usize);
        let (body, context) = (&bodies[form as usize], (&raw mut count).cast());
        // SAFETY: the world is live, and `count` outlives the call.
        unsafe { b2World_OverlapShape(*world, theirs(at), body, *filter, Some(keep), context) };
        count
    }
}

impl Drop for Box2d {
    fn drop(&mut self) {
        // SAFETY: it is live, and is not used again.
        unsafe { b2DestroyWorld(self.world) };
    }
}
