//! Runs a suite over a parameter model, and follows its failures to their causes.

use std::collections::HashMap;
use std::io;
use std::time::Duration;

use fewest_model::Row;
use itertools::Itertools;

use crate::{
    Cause, Effort, Findings, Inquiry, NamedCause, Outcome, Plan, Report, RowTest, Runner, Span, Trials, Verdict,
    find_causes,
};

/// Gives the search for causes its outcomes, and keeps what a report needs beyond them.
struct Bench<'r, 'a, 'p> {
    runner: &'r mut Runner<'a, RowTest<'p>>,
    plan: &'p Plan,
    verdicts: HashMap<Row, Verdict>,
    was_interrupted: bool,
    set_aside: Option<Outcome>,
}

impl Bench<'_, '_, '_> {
    /// Without a reference for trials, only what needs none can be shrunk.
    fn for_search(&self, outcome: &Outcome) -> Outcome {
        let needs_reference = matches!(outcome, Outcome::Differ(_) | Outcome::Fail(_));
        let is_unknown = needs_reference && !self.runner.oracle.knows_every_test();
        if is_unknown || self.set_aside.as_ref() == Some(outcome) { Outcome::Pass } else { outcome.clone() }
    }

    fn named(&self, cause: Cause) -> NamedCause {
        let Cause { outcome, tests, failing_rows, passing_rows, holds_everywhere, .. } = cause;
        let test = &self.plan.trials(std::slice::from_ref(&cause.row))[0];
        let ends =
            |(at, levels): &Span| [levels.start(), levels.end()].map(|&end| self.plan.named(&[(*at, end)]).remove(0));
        NamedCause {
            values: self.plan.named(&cause.values),
            rules: Vec::new(),
            spans: cause.spans.iter().map(ends).collect(),
            needs: self.plan.named(&cause.needs),
            unless: cause.unless.iter().map(|cure| self.plan.named(cure)).collect(),
            excerpt: self.verdicts.get(&cause.row).map(|verdict| verdict.excerpt.clone()).unwrap_or_default(),
            id: crate::Test::id(test).to_owned(),
            command: self.runner.target.command_line(test),
            reference_command: self.runner.oracle.command_line(test).filter(|_| matches!(outcome, Outcome::Differ(_))),
            outcome,
            tests,
            failing_rows,
            passing_rows,
            holds_everywhere,
        }
    }
}

impl Trials for Bench<'_, '_, '_> {
    type Error = io::Error;

    fn run(&mut self, rows: &[Row]) -> io::Result<Vec<Outcome>> {
        let verdicts = match self.runner.run_trials(&self.plan.trials(rows)) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => Vec::new(),
            verdicts => verdicts?,
        };
        self.was_interrupted |= verdicts.is_empty();
        for (row, verdict) in rows.iter().zip(&verdicts) {
            self.verdicts.entry(row.clone()).and_modify(|own| own.merge(verdict)).or_insert_with(|| verdict.clone());
        }
        Ok(verdicts.iter().map(|verdict| self.for_search(&verdict.outcome)).collect())
    }

    fn duration(&self, row: &Row) -> Duration {
        self.verdicts.get(row).map_or(Duration::ZERO, |verdict| verdict.duration)
    }
}

/// Runs `tests`, which come from `plan`, and finds the causes of their failures, or else suspects.
pub fn investigate<'t, 'p>(
    runner: &mut Runner<'_, RowTest<'p>>,
    plan: &'p Plan,
    tests: &'t [RowTest<'p>],
    inquiry: Inquiry,
) -> io::Result<Report<'t, RowTest<'p>>> {
    let mut report = Report::new(tests, runner.run(tests)?);
    let before = runner.executions();
    if !runner.oracle.knows_every_test() {
        report.repeat_failures(runner, inquiry.most_trials)?;
    }
    let repeats = runner.executions() - before;
    let slight = runner.oracle.slight_failure();
    let is_grave = |own: &Verdict| own.outcome.is_failure() && Some(&own.outcome) != slight.as_ref();
    let has_grave = report.verdicts.iter().any(is_grave);
    let most_causes = if has_grave { inquiry.most_causes } else { 1 };
    let inquiry = Inquiry { most_trials: inquiry.most_trials - repeats, most_causes, ..inquiry };
    let set_aside = slight.clone().filter(|_| has_grave);
    let mut bench = Bench { runner, plan, verdicts: HashMap::new(), was_interrupted: false, set_aside };
    let outcomes = report.verdicts.iter().map(|verdict| bench.for_search(&verdict.outcome)).collect_vec();
    let rows = tests.iter().map(RowTest::row).collect_vec();
    let Findings { causes, default_fails, base, is_complete, effort } =
        find_causes(plan.space(), &rows, &outcomes, inquiry, &mut bench)?;

    for ((row, verdict), before) in rows.iter().zip(&mut report.verdicts).zip(&outcomes) {
        // A trial may lack the reference that the same test had in the suite.
        if let Some(again) = bench.verdicts.get(*row).filter(|again| bench.for_search(&again.outcome) != *before) {
            verdict.merge(again);
        }
    }
    report.causes = causes.into_iter().map(|cause| bench.named(cause)).collect();
    let is_own = |&(at, level): &(usize, _)| level != plan.space().parameters[at].default;
    report.base = base.map(|base| plan.named(&base.into_iter().enumerate().filter(is_own).collect_vec()));
    (report.default_fails, report.is_complete) = (default_fails, is_complete);
    report.was_interrupted = bench.was_interrupted;
    report.effort = Effort { confirm: effort.confirm + repeats, ..effort };
    report.slight = slight;
    report.rank_suspects();
    report.take_stock(runner);
    Ok(report)
}
