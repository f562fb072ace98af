//! The title, the live text under it and the row of controls.

use super::palette::*;
use bevy::{ecs::spawn::SpawnIter, prelude::*};

/// The text under the title, for the example to fill in.
#[derive(Component)]
pub struct Readout;

/// Each control is an input and what it does.
pub fn hud(title: &str, controls: &'static [(&str, &str)]) -> impl Bundle {
    let backing = BackgroundColor(NIGHT);
    let card = Node {
        padding: UiRect::axes(px(14), px(8)),
        border_radius: BorderRadius::all(px(6)),
        ..default()
    };
    let controls = controls.iter().chain(&[("F1", "inspector")]);
    (
        Node {
            width: percent(100),
            height: percent(100),
            padding: UiRect::all(px(10)),
            flex_direction: FlexDirection::Column,
            justify_content: JustifyContent::SpaceBetween,
            align_items: AlignItems::Start,
            ..default()
        },
        children![
            (
                Node { flex_direction: FlexDirection::Column, row_gap: px(4), ..card.clone() },
                backing,
                children![text(title, 22.0, SKY), (Readout, text("", 15.0, WHITE))],
            ),
            (
                Node { flex_wrap: FlexWrap::Wrap, column_gap: px(22), ..card },
                backing,
                Children::spawn(SpawnIter(controls.map(|&(input, effect)| control(input, effect)))),
            ),
        ],
    )
}

fn control(input: &str, effect: &str) -> impl Bundle {
    (
        Node { column_gap: px(8), ..default() },
        children![text(input, 14.0, YELLOW), text(effect, 14.0, WHITE)],
    )
}

fn text(text: &str, size: f32, color: Color) -> impl Bundle {
    (Text::new(text), TextFont::from_font_size(size), TextColor(color))
}
