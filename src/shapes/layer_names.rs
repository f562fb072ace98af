//! What a game calls its layers.

use super::Layers;
use bevy::prelude::*;
use std::borrow::Cow;

/// Names for layers, which the inspector shows wherever it shows layers.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_geometry_probe::prelude::*;
/// const WALLS: Layers = Layers::layer(0);
/// const GLASS: Layers = Layers::layer(1);
/// let names = LayerNames::new([(WALLS, "walls"), (GLASS, "glass")]);
/// assert_eq!(names.describe(GLASS | Layers::layer(7)), "glass, 7");
/// App::new().insert_resource(names);
/// ```
#[derive(Resource, Clone, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Resource, Default)]
pub struct LayerNames([Option<Cow<'static, str>>; 32]);

impl LayerNames {
    /// Calls [`set`](Self::set) with each pair.
    pub fn new<N: Into<Cow<'static, str>>>(names: impl IntoIterator<Item = (Layers, N)>) -> Self {
        let mut all = Self::default();
        names.into_iter().for_each(|(layers, name)| all.set(layers, name));
        all
    }

    /// Gives the name to each of `layers`. An empty name removes theirs.
    pub fn set(&mut self, layers: Layers, name: impl Into<Cow<'static, str>>) {
        let name = Some(name.into()).filter(|name| !name.is_empty());
        numbers(layers).for_each(|number| self.0[number as usize].clone_from(&name));
    }

    /// The name of the layer with this number, if it has one.
    pub fn get(&self, number: u32) -> Option<&str> {
        self.0.get(number as usize)?.as_deref()
    }

    /// Some layers in words, such as `walls, glass`, `all but 3` or `none`.
    pub fn describe(&self, layers: Layers) -> String {
        let list = |layers| {
            let name = |number| self.get(number).map_or_else(|| number.to_string(), String::from);
            let mut names: Vec<_> = numbers(layers).map(name).collect();
            names.dedup();
            names.join(", ")
        };
        match layers.0.count_ones() {
            0 => "none".into(),
            32 => "all".into(),
            1..=16 => list(layers),
            _ => format!("all but {}", list(!layers)),
        }
    }
}

fn numbers(layers: Layers) -> impl Iterator<Item = u32> {
    (0..u32::BITS).filter(move |&number| layers.intersects(Layers::layer(number)))
}
