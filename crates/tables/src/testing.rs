//! Checks an implementation against a model, and names the rules that it gets wrong.

use std::io;

use fewest_run::{
    End, Execution, Identity, Judgement, Named, NamedCause, Oracle, Outcome, Report, Runner, STDOUT, Values,
};
use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::compare::dotted;
use crate::graph::Op;
use crate::model::{Model, Test};
use crate::value::Value;

/// The most rules that are named as one cause, and the most characters of a reply that are shown.
const MOST_NAMED: usize = 6;
const MOST_SHOWN: usize = 200;

/// What the outcome of a wrong reply starts with; the name of the first wrong output follows.
const WRONG: &str = "a wrong ";

/// Rules, each as the index of its table and its own.
type Rules = Vec<(usize, usize)>;

/// A test that is ready to run.
#[derive(Clone, Debug)]
pub struct TableTest {
    id: String,
    /// The inputs and the expected outputs.
    pub test: Test,
}

impl fewest_run::Test for TableTest {
    fn id(&self) -> &str {
        &self.id
    }

    fn values(&self) -> Values {
        serde_json::from_str(&self.test.inputs.to_string()).unwrap_or_default()
    }

    fn json(&self) -> String {
        self.test.inputs.to_string()
    }

    fn named(&self) -> Vec<Named> {
        let text = |name: &str| {
            let exact = self.test.inputs.get(name).cloned().unwrap_or_default();
            exact.text().map_or_else(|| exact.to_string().trim_matches('"').to_owned(), str::to_owned)
        };
        self.values().into_iter().map(|(name, value)| Named { text: text(&name), name, value }).collect()
    }
}

/// A test passes if the target exits with 0, and has printed the expected outputs as JSON.
impl Oracle<TableTest> for Model {
    fn identity(&self) -> Identity {
        Identity::default().with("oracle", format!("{:?}", (&self.graph.nodes, &self.graph.tables, &self.decisions)))
    }

    fn judge(&self, test: &TableTest, execution: &Execution) -> io::Result<Judgement> {
        let test = &test.test;
        // Where the table itself is at fault, no reply is right.
        if test.hits.iter().any(|hit| hit.fault.is_some()) && matches!(execution.end, End::Exit(_)) {
            return Ok(Judgement::of(Outcome::Pass));
        } else if execution.end != End::Exit(0) {
            return Judgement::by_end(execution);
        }
        let bytes = execution.outputs.get(STDOUT).map(|output| output.bytes()).transpose()?.unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let failure = |how: String, excerpt| Ok(Judgement { excerpt, ..Judgement::of(Outcome::Fail(how)) });
        let Ok(reply) = Value::from_json(text.trim_start_matches('\u{feff}')) else {
            return failure("a reply that is not JSON".to_owned(), text.chars().take(MOST_SHOWN).collect());
        };
        let mismatches = self.mismatches(test, &reply);
        let Some(first) = mismatches.first() else { return Ok(Judgement::of(Outcome::Pass)) };
        let lines =
            mismatches.iter().map(|own| format!("{}: expected {}, got {}", own.output, own.expected, own.found));
        let excerpt = lines.take(MOST_NAMED).chain(self.mistaken_for(test, &reply)).join("\n");
        failure(format!("{WRONG}`{}`", first.output), excerpt)
    }
}

impl Model {
    /// The tests under their ids.
    pub fn runnable(&self, tests: Vec<Test>) -> Vec<TableTest> {
        self.ids(&tests).into_iter().zip(tests).map(|(id, test)| TableTest { id, test }).collect()
    }

    /// Runs the tests, repeats failures up to `most_repeats` times in all, and gives a cause for each rule at fault.
    ///
    /// A failure is put down to the rules that gave the wrong output, but for those that also fire in a test that passes.
    pub fn investigate<'t>(
        &self,
        runner: &mut Runner<TableTest>,
        tests: &'t [TableTest],
        most_repeats: usize,
    ) -> io::Result<Report<'t, TableTest>> {
        let mut report = Report::new(tests, runner.run(tests)?);
        report.repeat_failures(runner, most_repeats)?;
        let fired =
            |at: usize| tests[at].test.hits.iter().flat_map(|hit| hit.rules.iter().map(|&rule| (hit.table, rule)));
        let passed =
            report.verdicts.iter().positions(|verdict| verdict.outcome == Outcome::Pass).flat_map(fired).counts();
        let blamed = |at: usize| {
            let sources = self.sources(&report.verdicts[at].outcome);
            let suspects = fired(at)
                .filter(|rule| sources.as_ref().is_none_or(|own| own.contains(&rule.0)))
                .unique()
                .collect_vec();
            let unproven = suspects.iter().copied().filter(|rule| !passed.contains_key(rule)).collect_vec();
            if unproven.is_empty() { suspects } else { unproven }
        };
        let failed = report.verdicts.iter().positions(|verdict| verdict.outcome.is_failure());
        let groups = failed.into_group_map_by(|&at| (blamed(at), report.verdicts[at].outcome.kind()));
        let cause = |((rules, _), failures): ((Rules, _), Vec<usize>)| {
            let (test, verdict) = (&tests[failures[0]], &report.verdicts[failures[0]]);
            let passing_rows = rules.iter().map(|rule| passed.get(rule).copied().unwrap_or(0)).min().unwrap_or(0);
            NamedCause {
                values: fewest_run::Test::named(test),
                rules: rules
                    .iter()
                    .take(MOST_NAMED)
                    .map(|&(table, rule)| (self.tables()[table].name.clone(), rule + 1))
                    .collect(),
                spans: Vec::new(),
                needs: Vec::new(),
                unless: Vec::new(),
                outcome: verdict.outcome.clone(),
                excerpt: verdict.excerpt.clone(),
                id: test.id.clone(),
                command: runner.target.command_line(test),
                reference_command: runner.oracle.command_line(test),
                failing_rows: failures.len(),
                tests: failures,
                passing_rows,
                holds_everywhere: false,
            }
        };
        report.causes = groups.into_iter().sorted_by_key(|group| group.1[0]).map(cause).collect();
        report.take_stock(runner);
        Ok(report)
    }

    /// The tables that the first wrong output comes from, if the outcome names one.
    fn sources(&self, outcome: &Outcome) -> Option<FxHashSet<usize>> {
        let Outcome::Fail(how) = outcome else { return None };
        let path = how.strip_prefix(WRONG)?.trim_matches('`');
        let is_of = |name: &str| path.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
        let of_decisions = self.decisions.outputs.iter().filter(|own| is_of(&own.name)).map(|own| own.value);
        let of_columns = self
            .tables()
            .iter()
            .filter(|table| self.decisions.is_response && table.outputs.iter().any(|own| is_of(&own.name)));
        let mut tables = FxHashSet::default();
        self.graph.walk(of_decisions.chain(of_columns.map(|table| table.node)), |id| {
            if let Op::Table(table) = self.graph[id].op {
                tables.insert(table);
            }
        });
        Some(tables).filter(|tables| !tables.is_empty())
    }

    /// In a lone table, the one rule whose outputs the reply has. At a limit, that rule may be the one that is wrong.
    fn mistaken_for(&self, test: &Test, reply: &Value) -> Option<String> {
        let [table] = self.tables() else { return None };
        let mut evaluator = self.evaluator();
        evaluator.start(&test.inputs);
        let only = reply.leaves().into_iter().map(|leaf| leaf.1).exactly_one().ok().unwrap_or(reply);
        let given = |name: &str| {
            reply.leaves().into_iter().find(|leaf| leaf.0.ends_with(name)).map(|leaf| leaf.1).or(dotted(reply, name))
        };
        let given = table
            .outputs
            .iter()
            .map(|own| if table.outputs.len() == 1 { Some(only) } else { given(&own.name) })
            .collect_vec();
        let agrees = |rule: &crate::table::Rule| {
            let mut pairs = rule.outputs.iter().zip(&given);
            pairs.all(|(own, given)| {
                crate::compare::agrees(
                    &own.map(|own| evaluator.value(own)).unwrap_or_default(),
                    given.unwrap_or(&Value::Null),
                )
            })
        };
        let rule = table.rules.iter().positions(agrees).exactly_one().ok()?;
        Some(format!("that is what rule {} gives", rule + 1))
    }
}
