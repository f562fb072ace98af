//! Prints the fingerprints of `src/tests/fingerprint.rs`. `.ci/platforms` builds and runs it.

#[path = "../../src/tests/fingerprint.rs"]
mod fingerprint;

use bevy_geometry_probe::{math, prelude};

#[cfg(target_family = "wasm")]
#[wasm_bindgen::prelude::wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console, js_name = log)]
    fn print(line: &str);
}

#[cfg(not(target_family = "wasm"))]
fn print(line: &str) {
    println!("{line}");
}

fn main() {
    std::panic::set_hook(Box::new(|panic| print(&panic.to_string())));
    fingerprint::lines(false).iter().for_each(|line| print(line));
}
