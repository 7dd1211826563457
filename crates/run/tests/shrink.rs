//! The shrinker on sequences of steps, with no model behind them.

use std::convert::Infallible;

use fewest_run::{Judge, Trial, shrink};
use itertools::Itertools;
use rand::seq::index::sample;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

struct Steps<F> {
    fails: F,
    trials: usize,
}

impl<F: Fn(&[usize]) -> bool> Judge<usize> for Steps<F> {
    type Error = Infallible;

    fn try_only(&mut self, steps: &[usize]) -> Result<Trial<usize>, Infallible> {
        let steps = steps.iter().copied().sorted().collect_vec();
        self.trials += 1;
        Ok(if (self.fails)(&steps) { Trial::SameFailure(steps) } else { Trial::Passed })
    }
}

#[test]
fn a_few_steps_among_a_thousand_take_logarithmic_trials() {
    let random = &mut Random::seed_from_u64(1);
    for count in (0..=8).cycle().take(90) {
        let needed = sample(random, 1000, count).into_iter().sorted().collect_vec();
        let mut judge = Steps { fails: |steps: &[usize]| needed.iter().all(|own| steps.contains(own)), trials: 0 };
        assert_eq!(shrink((0..1000).collect(), &mut judge), Ok(needed.clone()));
        assert!(judge.trials <= 12 * count + 16, "{} trials for {count}", judge.trials);
    }
}

#[test]
fn no_step_can_go_even_if_steps_cure_each_other() {
    let random = &mut Random::seed_from_u64(2);
    for _ in 0..300 {
        let table = (0..1 << 9).map(|set| set == (1 << 9) - 1 || random.random_bool(0.15)).collect_vec();
        let fails = |steps: &[usize]| table[steps.iter().map(|step| 1 << step).sum::<usize>()];
        let Ok(least) = shrink((0..9).collect(), &mut Steps { fails, trials: 0 });
        assert!(fails(&least));
        assert!(least.is_empty() || !least.iter().copied().combinations(least.len() - 1).any(|part| fails(&part)));
    }
}
