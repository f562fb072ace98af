//! How everything looks. Nothing here is a shape.

use crate::common::{Fill, palette::*};
use crate::level::{self, SIZE, TILE};
use bevy::prelude::*;

pub const BRICK: Color = Color::srgb_u8(190, 110, 80);
const EARTH: Color = Color::srgb_u8(74, 62, 84);
const GRASS: Color = Color::srgb_u8(0, 178, 125);
const WOOD: Color = Color::srgb_u8(196, 146, 84);
const DUSK: Color = Color::srgb_u8(34, 44, 84);

/// A column, a row and what is written there.
const HINTS: [(f32, f32, &str); 5] = [
    (19.5, 5.5, "Push the crate"),
    (26.5, 9.0, "S to drop"),
    (46.0, 5.5, "Mind your head"),
    (60.0, 5.0, "F to\nsmash"),
    (61.0, 16.5, "The flag is\nto the left"),
];

pub fn plugin(app: &mut App) {
    app.insert_resource(ClearColor(DUSK))
        .add_systems(Startup, (spawn_backdrop, spawn_ground))
        .add_systems(Update, (scatter, spin));
}

#[derive(Component)]
struct Spark {
    velocity: Vec2,
    seconds_left: f32,
}

#[derive(Component)]
struct Spinning;

/// A rectangle of one colour.
pub fn patch(color: Color, size: Vec2, at: Vec3) -> impl Bundle {
    (Sprite::from_color(color, size), Transform::from_translation(at))
}

fn polygons(color: Color, depth: f32, corners: impl IntoIterator<Item = [Vec2; 4]>) -> impl Bundle {
    let triangles = corners.into_iter().flat_map(|[a, b, c, d]| [[a, b, c], [a, c, d]]).collect();
    (Fill { triangles, ..Fill::new(color) }, Transform::from_xyz(0.0, 0.0, depth))
}

fn disc(color: Color, radius: f32) -> Fill {
    let rim = Vec::from_iter(RegularPolygon::new(radius, 32).vertices(0.0));
    let mut fill = Fill::new(color);
    fill.set_fan(Vec2::ZERO, &rim);
    fill
}

fn spawn_backdrop(mut commands: Commands) {
    let size = SIZE.as_vec2() * TILE;
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..160 {
        let at = vec2(random.f32(), 0.62 + 0.38 * random.f32()) * size;
        commands.spawn(patch(WHITE.with_alpha(random.f32()), Vec2::splat(2.0), at.extend(-30.0)));
    }
    commands.spawn((
        disc(WHITE.darker(0.1), 34.0),
        Transform::from_xyz(64.0 * TILE, 21.5 * TILE, -29.0),
    ));
    for (layer, (color, height)) in
        [(DUSK.lighter(0.015), 17.5), (DUSK.darker(0.008), 15.0)].into_iter().enumerate()
    {
        let ridge = |x: f32| {
            let phase = x + 17.0 * layer as f32;
            vec2(x, height + 1.3 * (0.31 * phase).sin() + 0.6 * (0.83 * phase).sin()) * TILE
        };
        let strips = (0..SIZE.x).map(|x| [ridge(x as f32), ridge(x as f32 + 1.0)]);
        let strips = strips.map(|[a, b]| [a.with_y(0.0), b.with_y(0.0), b, a]);
        commands.spawn(polygons(color, layer as f32 - 28.0, strips));
    }
    for (x, y, hint) in HINTS {
        let pose = Transform::from_xyz(x * TILE, y * TILE, -10.0);
        commands.spawn((Text2d::new(hint), TextFont::from_font_size(15.0), TextColor(GREY), pose));
    }
}

fn spawn_ground(mut commands: Commands) {
    let (mut earth, mut grass, mut random) = (Vec::new(), Vec::new(), fastrand::Rng::with_seed(2));
    for cell in level::cells() {
        let (corner, centre) = (cell.as_vec2() * TILE, level::centre_of(cell));
        let (sign, above) = (level::sign_at(cell), level::sign_at(cell + UVec2::Y));
        let heights = match sign {
            b'#' => [TILE, TILE],
            b'/' => [0.0, TILE],
            b'\\' => [TILE, 0.0],
            b'-' => {
                commands.spawn(patch(
                    WOOD,
                    vec2(TILE - 2.0, 7.0),
                    (centre + Vec2::Y * 12.5).extend(2.0),
                ));
                continue;
            }
            b'~' => {
                commands.spawn(patch(
                    VERMILION,
                    vec2(TILE, 22.0),
                    (centre - Vec2::Y * 5.0).extend(11.0),
                ));
                commands.spawn(patch(
                    ORANGE,
                    vec2(TILE, 5.0),
                    (centre + Vec2::Y * 4.0).extend(12.0),
                ));
                continue;
            }
            _ => continue,
        };
        let [left, right] = [corner + Vec2::Y * heights[0], corner + vec2(TILE, heights[1])];
        earth.push([corner, corner + Vec2::X * TILE, right, left]);
        if !b"#/\\~".contains(&above) {
            grass.push([left - Vec2::Y * 7.0, right - Vec2::Y * 7.0, right, left]);
        }
        if sign == b'#' && random.bool() {
            let at = corner + vec2(6.0 + 20.0 * random.f32(), 4.0 + 16.0 * random.f32());
            commands.spawn(patch(EARTH.lighter(0.02), vec2(8.0, 4.0), at.extend(2.5)));
        }
    }
    commands.spawn(polygons(EARTH, 2.0, earth));
    commands.spawn(polygons(GRASS, 3.0, grass));
}

pub fn brick(at: Vec2) -> impl Bundle {
    let block = |width, x, y| patch(BRICK, vec2(width, 14.0), vec3(x, y, 0.1));
    let blocks = children![block(30.0, 0.0, 8.0), block(14.0, -8.0, -8.0), block(14.0, 8.0, -8.0)];
    (patch(BRICK.darker(0.15), Vec2::splat(TILE), at.extend(2.0)), blocks)
}

pub fn wooden_box(side: f32, at: Vec2) -> impl Bundle {
    let board = |y| patch(WOOD.darker(0.12), vec2(side - 10.0, 9.0), vec3(0.0, y, 0.1));
    (
        patch(WOOD, Vec2::splat(side), at.extend(5.0)),
        children![board(-11.0), board(0.0), board(11.0)],
    )
}

pub fn crusher(size: Vec2) -> impl Bundle {
    let band = patch(NIGHT, size.with_y(18.0), vec3(0.0, 9.0 - size.y / 2.0, 0.1));
    let stripe = |x| patch(YELLOW, vec2(14.0, 18.0), vec3(x, 9.0 - size.y / 2.0, 0.2));
    let marks = children![band, stripe(-41.0), stripe(-14.0), stripe(14.0), stripe(41.0)];
    (patch(GREY, size, Vec3::Z * 1.5), marks)
}

/// From a pivot down into the lava.
pub fn post(top: Vec2) -> impl Bundle {
    let height = top.y - 12.0 * TILE;
    patch(SLATE.lighter(0.05), vec2(10.0, height), (top - Vec2::Y * height / 2.0).extend(-5.0))
}

pub fn coin() -> impl Bundle {
    let face = (disc(YELLOW, 7.0), Transform::from_xyz(0.0, 0.0, 0.1));
    (Visibility::default(), children![(Spinning, disc(ORANGE, 10.0), children![face])])
}

pub fn flag(height: f32, color: Color) -> impl Bundle {
    let (top, width) = (height - TILE / 2.0, 14.0 + height / 4.0);
    let corners = [vec2(0.0, top), vec2(0.0, top - 0.7 * width), vec2(width, top - 0.35 * width)];
    let pole = patch(WHITE, vec2(3.0, height), Vec3::Y * (top - height / 2.0));
    (Visibility::default(), children![pole, Fill { triangles: vec![corners], ..Fill::new(color) }])
}

pub fn burst(commands: &mut Commands, at: Vec3, color: Color) {
    for _ in 0..12 {
        let velocity = vec2(fastrand::f32() - 0.5, fastrand::f32()) * 420.0;
        let spark = Spark { velocity, seconds_left: 0.4 + 0.4 * fastrand::f32() };
        commands.spawn((spark, patch(color, Vec2::splat(7.0), at.with_z(20.0))));
    }
}

fn scatter(
    mut commands: Commands,
    mut sparks: Query<(Entity, &mut Spark, &mut Transform)>,
    time: Res<Time>,
) {
    for (entity, mut spark, mut pose) in &mut sparks {
        spark.velocity.y -= 1100.0 * time.delta_secs();
        spark.seconds_left -= time.delta_secs();
        pose.translation += spark.velocity.extend(0.0) * time.delta_secs();
        pose.scale = Vec3::splat((4.0 * spark.seconds_left).min(1.0));
        if spark.seconds_left <= 0.0 {
            commands.entity(entity).despawn();
        }
    }
}

fn spin(mut coins: Query<&mut Transform, With<Spinning>>, time: Res<Time>) {
    for mut pose in &mut coins {
        pose.scale.x = 0.7 + 0.3 * (4.0 * time.elapsed_secs()).cos();
    }
}
