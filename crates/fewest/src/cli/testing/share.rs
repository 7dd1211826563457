//! The flags that leave a machine only its share of a suite.

use std::borrow::Cow;
use std::path::PathBuf;

use fewest::rank::shards;
use fewest::run::{Baseline, Shard, Test};
use itertools::Itertools;

use crate::cli::flags::shard;
use crate::cli::outcome::Failure;
use crate::cli::wording::{counted, number};
use crate::cli::{remote, terminal};

#[derive(clap::Args)]
pub struct ShardFlags {
    /// Run only the I-th of N parts of the suite, counted from 1; `auto` asks GitLab or Slurm, and `auto/N` Kubernetes
    #[arg(long, value_name = "I/N", value_parser = shard::parse, conflicts_with = "max_trials")]
    pub shard: Option<Shard>,
    /// Even out the shards by how long the tests took in these results [default: the baseline]
    #[arg(long, value_name = "DIR|URL", requires = "shard")]
    durations: Option<PathBuf>,
}

impl ShardFlags {
    /// The tests that this machine is to run, in the suite's order.
    pub fn own_tests<'t, T: Test + Clone>(
        &self,
        tests: &'t [T],
        baseline: Option<&Baseline>,
    ) -> Result<Cow<'t, [T]>, Failure> {
        let Some(shard) = self.shard else { return Ok(Cow::Borrowed(tests)) };
        let (seconds, source) = match (self.durations.as_deref().map(remote::open).transpose()?, baseline) {
            (Some(results), _) => {
                let refusal = || Failure::BadInput(format!("{} has no duration of any of the tests", results.name()));
                (Some(results.durations(tests.iter().map(Test::id))?.ok_or_else(refusal)?), results.name())
            }
            (None, Some(baseline)) => {
                let ids = tests.iter().map(|test| baseline.id_of(test).unwrap_or(test.id()));
                (baseline.results.durations(ids)?, baseline.results.name())
            }
            (None, None) => (None, String::new()),
        };
        let costs = seconds.clone().unwrap_or_else(|| vec![1.0; tests.len()]);
        let own = shards(&(0..tests.len()).collect_vec(), &costs, shard.count).swap_remove(shard.index - 1);
        let took = seconds.map(|all| {
            let sum = own.iter().fold(0.0, |sum, &test| sum + all[test]);
            format!(", which took {sum:.1} of {:.1} s in {source}", all.iter().sum::<f64>())
        });
        let (some, all) = (number(own.len() as u64), counted(tests.len() as u64, "test"));
        terminal::say(&format!("shard {shard} has {some} of {all}{}", took.unwrap_or_default()));
        Ok(own.into_iter().map(|test| tests[test].clone()).collect())
    }
}
