//! A large table, made by cutting a box again and again.

use std::io::Write;

use fewest_sampling::{Method, Points, Sequence, share_of};
use itertools::Itertools;

const INPUTS: usize = 6;
const SIDE: u64 = 1000;
const FAULTS: usize = 10;

pub fn print(rules: usize) -> anyhow::Result<()> {
    anyhow::ensure!(rules >= 4 * FAULTS, "there must be room for the faults");
    let (mut sequence, mut point) = (Sequence::new(Points::scrambled(Method::Random, 1), 3)?, [0.0; 3]);
    let mut boxes = vec![[(0, SIDE); INPUTS]];
    while boxes.len() < rules + FAULTS {
        sequence.fill(&mut point);
        let (at, input) = (share_of(point[0], boxes.len() as u64) as usize, share_of(point[1], INPUTS as u64) as usize);
        let (mut upper, (low, high)) = (boxes[at], boxes[at][input]);
        if high - low > 1 {
            let cut = low + 1 + share_of(point[2], high - low - 1);
            (boxes[at][input].1, upper[input].0) = (cut, cut);
            boxes.push(upper);
        }
    }
    boxes.truncate(rules);
    for side in boxes.iter_mut().step_by(rules / FAULTS).filter_map(|own| own.iter_mut().find(|side| side.1 < SIDE)) {
        side.1 += 1;
    }
    let mut out = std::io::stdout().lock();
    writeln!(out, "{},out: result", (1..=INPUTS).map(|input| format!("x{input}: [0..{SIDE})")).join(","))?;
    for (sides, number) in boxes.iter().zip(1..) {
        writeln!(out, "{},{number}", sides.iter().map(|(low, high)| format!("[{low}..{high})")).join(","))?;
    }
    Ok(())
}
