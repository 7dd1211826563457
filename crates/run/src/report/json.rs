//! A report as JSON, written a test at a time.

use std::io::{self, Write};

use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::{NamedCause, Report};
use crate::{CommandLine, Named, Outcome, Suspect, Test};

const VERSION: u32 = 1;

impl<T: Test> Report<'_, T> {
    /// Writes the report. Without `shows_environment`, command lines leave out the variables that they set.
    pub fn write_json(&self, out: &mut dyn Write, shows_environment: bool) -> io::Result<()> {
        let suspect =
            |own: &Suspect| json!({"values": object(&own.values), "failing": own.failing, "passing": own.passing});
        let head = json!({
            "version": VERSION,
            "tests": self.tests.len(),
            "failed": self.failed(),
            "executions": self.executions,
            "recalled": self.recalled,
            "trials": self.effort,
            "outcomes": self.counts().into_iter().collect::<Json>(),
            "complete": self.is_complete,
            "default_fails": self.default_fails,
            "base": self.base.as_deref().map(object),
            "warnings": self.warnings,
            "changes": self.changes,
            "causes": self.causes.iter().map(|cause| self.cause(cause, shows_environment)).collect_vec(),
            "suspects": self.suspects.iter().map(suspect).collect_vec(),
        });
        let head = head.to_string();
        write!(out, "{},\"failures\":[", &head[..head.len() - 1])?;
        let all = self.tests.iter().zip(&self.verdicts).zip(self.explanations()).enumerate();
        let mut separator = "";
        for (at, ((test, verdict), causes)) in all.filter(|(_, ((_, verdict), _))| verdict.outcome != Outcome::Pass) {
            let failure = json!({
                "test": at + 1,
                "id": test.id(),
                "values": test.values(),
                "outcome": verdict.outcome.kind(),
                "detail": verdict.outcome.to_string(),
                "excerpt": verdict.excerpt,
                "causes": causes.iter().map(|cause| cause + 1).collect_vec(),
            });
            write!(out, "{}\n{failure}", std::mem::replace(&mut separator, ","))?;
        }
        writeln!(out, "]}}")
    }

    fn cause(&self, cause: &NamedCause, shows_environment: bool) -> Json {
        let line = |own: &CommandLine| if shows_environment { &own.full } else { &own.without_environment }.clone();
        let span = |[least, most]: &[Named; 2]| (least.name.clone(), json!([least.value, most.value]));
        json!({
            "values": object(&cause.values),
            "spans": cause.spans.iter().map(span).collect::<Json>(),
            "needs": object(&cause.needs),
            "rules": cause.rules.iter().map(|rule| rule.1).collect_vec(),
            "tables": cause.rules.iter().map(|rule| &rule.0).collect_vec(),
            "unless": cause.unless.iter().map(|cure| object(cure)).collect_vec(),
            "outcome": cause.outcome.kind(),
            "detail": cause.outcome.to_string(),
            "excerpt": cause.excerpt,
            "id": cause.id,
            "command": cause.command.as_ref().map(line),
            "reference_command": cause.reference_command.as_ref().map(line),
            "lacks_environment": cause.command.as_ref().is_some_and(|own| own.full != line(own)),
            "holds_everywhere": cause.holds_everywhere,
            "failing_rows": cause.failing_rows,
            "passing_rows": cause.passing_rows,
            "tests": cause.tests.iter().map(|test| test + 1).collect_vec(),
        })
    }
}

fn object(values: &[Named]) -> Json {
    values.iter().map(|named| (named.name.clone(), named.value.clone())).collect()
}
