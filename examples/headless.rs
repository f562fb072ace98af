//! A game server with no window: it limits a client's move and judges its shots.
//!
//! `cargo run --example headless`

use bevy::prelude::*;
use bevy_geometry_probe::prelude::*;

#[derive(Component)]
struct Client;

fn main() -> AppExit {
    App::new()
        .add_plugins((MinimalPlugins, GeometryProbePlugin::default()))
        .add_systems(Startup, spawn_arena)
        // The shots see the move that was just made, with nothing to flush or rebuild.
        .add_systems(FixedUpdate, (limit_move, judge_shots, shut_down).chain())
        .run()
}

fn spawn_arena(mut commands: Commands) {
    commands.spawn((
        Name::new("the wall"),
        Plane::new(Dir3::X),
        Transform::from_xyz(5.0, 0.0, 0.0),
    ));
    commands.spawn((Name::new("the rock"), Segment::ball(1.5), Transform::from_xyz(0.0, 0.0, 6.0)));
    commands.spawn((Name::new("Ada"), Segment::capsule(0.5, 1.0), Client));
}

fn limit_move(
    client: Single<(Entity, &Segment, &mut Transform), With<Client>>,
    geometry: GeometryQuery,
) {
    let (client, &body, mut pose) = client.into_inner();
    let claimed = vec3(1000.0, 0.0, 2.0);
    let slide = geometry.move_and_slide(body, pose.translation, claimed, Filter::ignoring(client));
    pose.translation = slide.position;
    println!("Ada asks to move by {claimed} and gets to {:.2}", slide.position);
}

fn judge_shots(names: Query<&Name>, geometry: GeometryQuery) -> Result {
    let sniper = vec3(-4.0, 0.0, 2.0);
    for aim in [Dir3::X, Dir3::from_xyz(1.0, 0.0, 1.0)?, Dir3::NEG_X] {
        match geometry.cast_ray(Ray3d::new(sniper, aim), 100.0, Layers::ALL) {
            Some(hit) => println!("A shot hits {} at {:.2}", names.get(hit.entity)?, hit.point),
            None => println!("A shot misses"),
        }
    }
    Ok(())
}

fn shut_down(mut exit: MessageWriter<AppExit>) {
    exit.write(AppExit::Success);
}
