//! Compares two folders of results. Nothing runs.

use std::collections::HashMap;
use std::io;

use crate::{Baseline, Compare, ListedTest, Oracle, Outcome, Reference, Report, Results, Run, Test, Verdict};

/// Judges the results of `tests` in `new` by those in `old`. Both must hold every one.
pub fn compare<'t>(
    old: Results,
    new: &Results,
    tests: &'t [ListedTest],
    comparison: &dyn Compare,
) -> io::Result<Report<'t, ListedTest>> {
    let baseline = Baseline { results: old, former_ids: HashMap::new() };
    let oracle = Reference { baseline: Some(&baseline), target: None, comparison };
    let judge = |test: &ListedTest| {
        let judged = |number| {
            let Run { execution, judgement } = new.run(test.id(), number)?;
            // The run itself saw that this output changes from one time to the next.
            let is_flaky = judgement.outcome == Outcome::Flaky;
            let judgement = if is_flaky { judgement } else { oracle.judge(test, &execution)? };
            io::Result::Ok(Verdict::from(Run { execution, judgement }))
        };
        let mut verdict = judged(0)?;
        for number in 1..new.runs(test.id()) {
            verdict.merge(&judged(number)?);
        }
        Ok(verdict)
    };
    let mut report = Report::new(tests, tests.iter().map(judge).collect::<io::Result<_>>()?);
    report.rank_suspects();
    Ok(report)
}
