//! Boolean formulas.

use itertools::Itertools;
use rand::RngExt;
use rand::seq::index::sample;

use super::{Random, random};

/// A `.bool` file whose formulas each draw `conditions` signals from twice as many. `repeats` of those stand twice.
pub fn formulas(seed: u64, count: usize, conditions: usize, repeats: usize) -> String {
    let random = &mut random(seed);
    let line = |at| {
        let mut signals = sample(random, 2 * conditions, conditions).into_vec();
        for _ in 0..repeats {
            let signal = signals[random.random_range(0..conditions)];
            signals.insert(random.random_range(0..conditions), signal);
        }
        format!("f{at} = {}\n", formula(random, &signals))
    };
    (0..count).map(line).join("")
}

fn formula(random: &mut Random, signals: &[usize]) -> String {
    if let [signal] = signals {
        return format!("{}s{signal}", if random.random_ratio(1, 4) { "~" } else { "" });
    }
    let (left, right) = signals.split_at(random.random_range(1..signals.len()));
    let operator = if random.random() { '&' } else { '|' };
    format!("({} {operator} {})", formula(random, left), formula(random, right))
}
