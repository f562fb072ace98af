//! Timing, and the Markdown table that it goes into.

use std::{hint::black_box, time::Instant};

const ROUNDS: usize = 7;

pub fn seconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    let result = black_box(work());
    let elapsed = start.elapsed().as_secs_f64();
    drop(result);
    elapsed
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The median of what each contender returns. They take turns, so that drift falls on all alike.
pub fn race<const N: usize>(mut contenders: [&mut dyn FnMut() -> f64; N]) -> [f64; N] {
    let rounds: Vec<[f64; N]> =
        (0..ROUNDS).map(|_| contenders.each_mut().map(|contender| contender())).collect();
    core::array::from_fn(|i| median(rounds.iter().map(|round| round[i]).collect()))
}

/// A contender that answers every query in turn, and returns the time for one.
pub fn each<Q: Copy, T>(queries: &[Q], mut answer: impl FnMut(Q) -> T) -> impl FnMut() -> f64 {
    move || {
        seconds(|| queries.iter().for_each(|&query| _ = black_box(answer(query))))
            / queries.len() as f64
    }
}

/// Panics if the two give different distances for over `allowed` of the queries. Peers leak now
/// and then. Returns the share on which they agree.
pub fn agree<Q: Copy>(
    what: &str,
    queries: &[Q],
    tolerance: f32,
    allowed: f64,
    mut both: impl FnMut(Q) -> [Option<f32>; 2],
) -> f64 {
    let differs = |answers: &[Option<f32>; 2]| match *answers {
        [Some(ours), Some(theirs)] => (ours - theirs).abs() > tolerance + 1e-3 * ours,
        [ours, theirs] => ours != theirs,
    };
    let different = Vec::from_iter(queries.iter().map(|&query| both(query)).filter(differs));
    assert!(
        different.len() as f64 <= allowed * queries.len() as f64,
        "{what}: {} of {} answers differ. Ours and theirs: {:?}",
        different.len(),
        queries.len(),
        &different[..different.len().min(30)]
    );
    1.0 - different.len() as f64 / queries.len() as f64
}

pub fn time(seconds: f64) -> String {
    match seconds.abs() {
        ..1e-5 => format!("{:.0} ns", seconds * 1e9),
        1e-5..1e-3 => format!("{:.0} µs", seconds * 1e6),
        _ => format!("{:.1} ms", seconds * 1e3),
    }
}

pub fn header() {
    println!("| Work | Input | Ours | Against | Its time | Ratio | Goal |");
    println!("|---|---|--:|---|--:|--:|---|");
}

#[derive(Clone, Copy)]
pub enum Goal {
    None,
    /// Their time over ours is at least this.
    Faster(f64),
    /// Our time over theirs is at most this.
    Within(f64),
}

pub fn row(work: &str, input: &str, ours: f64, (peer, theirs): (&str, f64), goal: Goal) {
    let verdict = |is_met| if is_met { "" } else { " **missed**" };
    let (ratio, goal) = match goal {
        Goal::None => (format!("{:.2}×", theirs / ours), String::new()),
        Goal::Faster(goal) => {
            (format!("{:.2}×", theirs / ours), format!("{goal}×{}", verdict(theirs / ours >= goal)))
        }
        Goal::Within(goal) => (
            format!("{:.2} of it", ours / theirs),
            format!("≤ {goal}{}", verdict(ours / theirs <= goal)),
        ),
    };
    println!(
        "| {work} | {input} | {} | {peer} | {} | {ratio} | {goal} |",
        time(ours),
        time(theirs)
    );
}

pub fn alone(work: &str, input: &str, mut ours: impl FnMut() -> f64) {
    println!("| {work} | {input} | {} | | | | |", time(race([&mut ours])[0]));
}

/// A row that tells how often we and a peer agree.
pub fn share(work: &str, input: &str, peer: &str, share: f64) {
    println!("| {work} | {input} | | {peer} | | {:.0}% | |", 100.0 * share);
}
