//! Past runs of a suite.

use itertools::Itertools;
use rand::RngExt;

use super::random;

/// For each build and test, its seconds and whether it failed.
pub struct History(Vec<Vec<(f64, bool)>>);

impl History {
    /// Tests take from 10 ms to 10 s. One in a hundred starts to fail in each build, and then often fails again.
    pub fn new(seed: u64, tests: usize, builds: usize) -> History {
        let random = &mut random(seed);
        let mut latest = (0..tests).map(|_| (10_f64.powf(random.random_range(-2.0..1.0)), false)).collect_vec();
        let build = |build: usize| {
            for (seconds, has_failed) in &mut latest {
                *seconds *= random.random_range(0.95..1.05);
                *has_failed = random.random_bool(if *has_failed { 0.5 } else { 0.01 });
            }
            latest[build % tests].1 = true;
            latest.clone()
        };
        History((0..builds).map(build).collect())
    }

    /// As a table.
    pub fn csv(&self) -> String {
        let rows = self.0.iter().enumerate().flat_map(|(build, tests)| {
            let tests = tests.iter().enumerate();
            tests.map(move |(test, &(seconds, failed))| {
                format!("{build},test_{test},{seconds:.3},{}\n", u8::from(failed))
            })
        });
        format!("build,test,duration,failed\n{}", { rows }.join(""))
    }

    /// As a JUnit report for each build.
    pub fn junit(&self) -> impl Iterator<Item = String> {
        let case = |(test, &(seconds, failed)): (usize, &(f64, bool))| {
            let failure = if failed { "<failure message='wrong'/>" } else { "" };
            format!("<testcase name='test_{test}' time='{seconds:.3}'>{failure}</testcase>\n")
        };
        self.0
            .iter()
            .map(move |own| format!("<testsuite>\n{}</testsuite>\n", own.iter().enumerate().map(case).join("")))
    }
}
