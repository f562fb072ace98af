//! Times a few queries as WebAssembly, to show what `simd128` gains. `.ci/platforms --time` runs it.

use bevy::{ecs::system::SystemState, platform::time::Instant, prelude::*};
use bevy_geometry_probe::prelude::*;
use core::hint::black_box;
use fastrand::Rng;

#[wasm_bindgen::prelude::wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console, js_name = log)]
    fn print(line: &str);
}

const QUERIES: usize = 20_000;

fn point(rng: &mut Rng) -> Vec3 {
    vec3(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0
}

/// Prints the median of nine rounds.
fn time(name: &str, mut round: impl FnMut()) {
    let mut times = [(); 9].map(|()| {
        let start = Instant::now();
        round();
        start.elapsed()
    });
    times.sort();
    print(&format!("{name}: {} ns", times[4].as_nanos() / QUERIES as u128));
}

fn each<T>(rays: &[Ray3d], query: impl Fn(Ray3d) -> T) -> impl FnMut() {
    move || rays.iter().for_each(|&ray| _ = black_box(query(ray)))
}

/// 20,000 segments or triangles, about as large as the spaces between them.
fn main() {
    let (rng, all, far) = (&mut Rng::with_seed(1), Layers::ALL, f32::INFINITY);
    for (name, reach) in [("2D", vec3(140.0, 140.0, 0.0)), ("3D", Vec3::splat(27.0))] {
        let mut app = App::new();
        let plugin = if name == "2D" { GeometryProbePlugin::planar() } else { default() };
        let world = app.add_plugins((MinimalPlugins, plugin)).world_mut();
        let parts = Vec::from_iter((0..20_000).map(|_| {
            let centre = point(rng) * reach;
            [(); 3].map(|()| centre + point(rng))
        }));
        if name == "2D" {
            world.spawn_batch(parts.into_iter().map(|[a, b, _]| Segment::new(a, b)));
        } else {
            let mesh = Mesh::new(bevy::mesh::PrimitiveTopology::TriangleList, default())
                .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, parts.into_flattened());
            let mesh = world.get_resource_or_init::<Assets<Mesh>>().add(mesh);
            world.spawn((MeshShape, Mesh3d(mesh)));
        }
        sync_geometry(world);
        let geometry = SystemState::<GeometryQuery>::new(world).get(world).unwrap();
        let ray = |_| Ray3d::new(point(rng) * reach, Dir3::new(point(rng) * reach).unwrap());
        let (rays, mut hits) = (Vec::from_iter((0..QUERIES).map(ray)), Vec::new());
        let body = Segment::capsule(0.2, 0.4);
        time(&format!("{name} ray"), each(&rays, |ray| geometry.cast_ray(ray, far, all)));
        time(&format!("{name} batch"), || geometry.cast_rays(&rays, far, all, &mut hits));
        time(&format!("{name} nearest"), each(&rays, |ray| geometry.nearest(ray.origin, far, all)));
        time(
            &format!("{name} sweep"),
            each(&rays, |ray| geometry.sweep(body, ray.origin, ray.direction * 2.0, all)),
        );
    }
}
