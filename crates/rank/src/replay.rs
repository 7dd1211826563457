//! Compares techniques on a project's own past.

use fewest_model::Diagnostic;
use itertools::Itertools;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::{Budget, Build, Evidence, Forecast, Matrix, Score, Technique, fitting, order, score};

/// How a history is replayed.
#[derive(Clone, Copy, Debug)]
pub struct Replay {
    /// The part of each build that counts for NAPFD.
    pub budget: Budget,
    /// How often each build is ordered. Its tests are shuffled each time, because the order in which a history lists
    /// them may give the failures away.
    pub repeats: usize,
    /// Chooses the shuffles and the input `random`.
    pub seed: u64,
}

impl Default for Replay {
    fn default() -> Replay {
        Replay { budget: Budget::Share(0.5), repeats: 10, seed: 0 }
    }
}

/// For each technique, its score on each build that has a failure and at least two tests.
///
/// A technique knows only the builds before, and what `known` says of a build's tests. Each failing test is one fault.
pub fn replay(
    builds: &[Build],
    techniques: &[Technique],
    options: &Replay,
    known: impl Fn(&[usize]) -> Evidence,
) -> Result<Vec<Vec<Score>>, Diagnostic> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(options.seed);
    let mut forecast = Forecast::default();
    let mut scores = vec![Vec::new(); techniques.len()];
    for build in builds {
        let is_scored = build.len() > 1 && build.iter().any(|outcome| outcome.failed);
        let mut repeats = vec![Vec::new(); techniques.len()];
        for _ in 0..if is_scored { options.repeats } else { 0 } {
            let mut shuffled = build.clone();
            shuffled.shuffle(&mut random);
            let tests = shuffled.iter().map(|outcome| outcome.test).collect_vec();
            let mut evidence = known(&tests);
            if evidence.per_test("cost").is_none() {
                evidence.set_constant("cost", 1.0);
            }
            evidence.set_random(rand::Rng::next_u64(&mut random));
            forecast.describe(&tests, &mut evidence);
            let mut numbers = 0..;
            let faults =
                Matrix::of_rows(shuffled.iter().map(|outcome| outcome.failed.then(|| numbers.next()).flatten()));
            let costs = shuffled.iter().map(|outcome| outcome.duration.unwrap_or(0.0)).collect_vec();
            let costs = if costs.iter().any(|&cost| cost > 0.0) { costs } else { vec![1.0; tests.len()] };
            for (technique, repeats) in techniques.iter().zip(&mut repeats) {
                let order = order(technique, &evidence)?;
                repeats.extend(score(&order, &faults, &costs, None, fitting(&order, &costs, options.budget)));
            }
        }
        scores.iter_mut().zip(repeats).for_each(|(scores, repeats)| scores.extend(Score::mean(&repeats)));
        forecast.learn(build);
    }
    Ok(scores)
}
