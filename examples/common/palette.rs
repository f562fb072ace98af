//! The hues are from the Okabe–Ito palette, which colour-blind players can tell apart.

use bevy::color::Color;

pub const NIGHT: Color = Color::srgb_u8(13, 16, 24);
pub const SLATE: Color = Color::srgb_u8(44, 52, 70);
pub const GREY: Color = Color::srgb_u8(150, 160, 180);
pub const WHITE: Color = Color::srgb_u8(240, 243, 248);
pub const SKY: Color = Color::srgb_u8(86, 180, 233);
pub const ORANGE: Color = Color::srgb_u8(230, 159, 0);
pub const YELLOW: Color = Color::srgb_u8(240, 228, 66);
pub const VERMILION: Color = Color::srgb_u8(213, 94, 0);
pub const PINK: Color = Color::srgb_u8(204, 121, 167);
