//! A report as JUnit XML, written a test at a time.

use std::io::{self, Write};

use itertools::Itertools;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::{Change, Report, spelled};
use crate::{Outcome, Test, Verdict};

impl<T: Test> Report<'_, T> {
    /// Writes a suite called `name`, with a case for each test. A failing case names its causes.
    pub fn write_junit(&self, out: &mut dyn Write, name: &str) -> io::Result<()> {
        let errors = self.verdicts.iter().filter(|verdict| is_error(&verdict.outcome)).count();
        let seconds: f64 = self.verdicts.iter().map(|verdict| verdict.duration.as_secs_f64()).sum();
        let totals = [
            ("name", legal(name)),
            ("tests", (self.tests.len() + self.changes.len()).to_string()),
            ("failures", (self.failed() - errors + self.changes.len()).to_string()),
            ("errors", errors.to_string()),
            ("time", format!("{seconds:.3}")),
        ];
        let totals = || totals.iter().map(|(key, value)| (*key, value.as_str()));
        let mut xml = Writer::new_with_indent(out, b' ', 2);
        xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
        xml.create_element("testsuites").with_attributes(totals()).write_inner_content(|xml| {
            let suite = xml.create_element("testsuite").with_attributes(totals());
            let mut cases = self.tests.iter().zip(&self.verdicts).zip(self.explanations());
            let write = |xml: &mut Writer<_>| {
                self.changes.iter().try_for_each(|change| write_change(xml, name, change))?;
                cases.try_for_each(|((test, verdict), causes)| self.write_case(xml, name, test, verdict, &causes))
            };
            suite.write_inner_content(write).map(drop)
        })?;
        writeln!(xml.get_mut())
    }

    fn write_case(
        &self,
        xml: &mut Writer<&mut dyn Write>,
        suite: &str,
        test: &T,
        verdict: &Verdict,
        causes: &[usize],
    ) -> io::Result<()> {
        let name = legal(&format!("{} {}", test.id(), spelled(&test.named())));
        let (class, time) = (legal(suite), format!("{:.6}", verdict.duration.as_secs_f64()));
        let case =
            xml.create_element("testcase").with_attributes([("name", &*name), ("classname", &class), ("time", &time)]);
        if verdict.outcome == Outcome::Pass {
            return case.write_empty().map(drop);
        }
        let causes = causes.iter().map(|&at| &self.causes[at]).map(|cause| {
            let command = cause.command.as_ref().map_or("", |line| &line.without_environment);
            format!("cause: {}\n{command}", spelled(&[&cause.values[..], &cause.needs].concat()))
        });
        let text = legal(&[verdict.excerpt.clone()].into_iter().chain(causes).join("\n"));
        let message = legal(&verdict.outcome.to_string());
        let problem = |xml: &mut Writer<_>| {
            let element = xml.create_element(if is_error(&verdict.outcome) { "error" } else { "failure" });
            let element = element.with_attributes([("type", verdict.outcome.kind()), ("message", &message)]);
            element.write_text_content(BytesText::new(&text)).map(drop)
        };
        case.write_inner_content(problem).map(drop)
    }
}

fn write_change(xml: &mut Writer<&mut dyn Write>, suite: &str, change: &Change) -> io::Result<()> {
    let [name, class, message] = [&format!("{} {}", change.kind, change.subject), suite, &change.text].map(legal);
    let failure = |xml: &mut Writer<_>| {
        xml.create_element("failure")
            .with_attributes([("type", "change"), ("message", &message)])
            .write_empty()
            .map(drop)
    };
    let case = xml.create_element("testcase").with_attributes([("name", &*name), ("classname", &class)]);
    case.write_inner_content(failure).map(drop)
}

/// JUnit's errors are tests that came to no verdict of their own.
fn is_error(outcome: &Outcome) -> bool {
    matches!(outcome, Outcome::Crash(_) | Outcome::TimeOut | Outcome::CouldNotStart(_))
}

/// XML cannot hold most control characters, not even escaped.
fn legal(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n' || matches!(c, '\u{fffe}' | '\u{ffff}'), "\u{fffd}")
}
