//! `fewest check TABLE`.

use fewest::report::Page;
use fewest::tables::{Finding, FindingKind, Model};
use itertools::Itertools;

use super::{JSON_VERSION, MOST_LISTED, json_line, settings};
use crate::cli::outcome::{Failure, Verdict};
use crate::cli::pages::{Pages, tables};
use crate::cli::terminal;
use crate::cli::wording::{counted, printable};

#[derive(serde::Serialize)]
struct Json<'a> {
    version: u32,
    findings: &'a [Finding],
}

pub fn run(model: &Model, is_json: bool, lists_all: bool, pages: Pages) -> Result<Verdict, Failure> {
    let findings = model.check();
    let shown = findings.iter().filter(|finding| finding.is_fault || lists_all);
    let shown = shown.take(if lists_all { usize::MAX } else { MOST_LISTED });
    let output = if is_json {
        json_line(&Json { version: JSON_VERSION, findings: &findings })
    } else {
        shown.map(text).collect()
    };
    terminal::print(output.as_bytes())?;

    let faults = findings.iter().filter(|finding| finding.is_fault).count();
    let notes = findings.len() - faults;
    let mut line = format!(
        "{} in {} and {}",
        if faults == 0 { "no faults".to_owned() } else { counted(faults as u64, "fault") },
        counted(model.written_tables().count() as u64, "table"),
        counted(model.rule_count() as u64, "rule"),
    );
    if notes > 0 {
        line += &format!("; {} on what a hit policy or default provides for", counted(notes as u64, "note"));
    }
    pages.write(|| Ok(tables::checked(Page::new("check", &model.name, &line, faults == 0), model, &findings)))?;
    if !is_json && !lists_all && (notes > 0 || faults > MOST_LISTED) {
        line += "; --all lists everything";
    }
    terminal::say(&line);
    Ok(if faults == 0 { Verdict::AllIsWell } else { Verdict::Findings })
}

pub fn name_of(kind: FindingKind) -> &'static str {
    match kind {
        FindingKind::Gap => "gap",
        FindingKind::Overlap => "overlap",
        FindingKind::Masked => "masked",
        FindingKind::Unreachable => "unreachable",
        FindingKind::MissingOutput => "missing output",
        FindingKind::ForbiddenOutput => "forbidden output",
        FindingKind::Opaque => "undecided",
    }
}

fn text(finding: &Finding) -> String {
    let kind = name_of(finding.kind);
    let head =
        format!("{}{kind} in {}: {}", if finding.is_fault { "" } else { "note: " }, finding.table, finding.message);
    let details = [("where", printable(&finding.region)), ("as for", settings(&finding.witness))];
    let details = details.into_iter().filter(|own| !own.1.is_empty()).map(|(label, text)| format!("  {label} {text}"));
    std::iter::once(printable(&head)).chain(details).join("\n") + "\n"
}
