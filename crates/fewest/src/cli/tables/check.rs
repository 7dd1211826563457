//! `fewest check TABLE`.

use fewest::tables::{Finding, FindingKind, Model};
use itertools::Itertools;

use super::{json_line, settings};
use crate::cli::answer::{self, JSON_VERSION, Outlets};
use crate::cli::outcome::{Failure, Verdict};
use crate::cli::pages::tables;
use crate::cli::terminal;
use crate::cli::wording::{counted, printable};

#[derive(serde::Serialize)]
struct Json<'a> {
    version: u32,
    findings: &'a [Finding],
}

pub fn run(model: &Model, outlets: Outlets) -> Result<Verdict, Failure> {
    let Outlets { is_json, lists_all, .. } = outlets;
    let findings = model.check();
    let shown = findings.iter().filter(|finding| finding.is_fault || lists_all);
    let shown = shown.take(outlets.most_listed());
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
        answer::faults(faults),
        counted(model.written_tables().count() as u64, "table"),
        counted(model.rule_count() as u64, "rule"),
    );
    if notes > 0 {
        line += &format!("; {} on what a hit policy or default provides for", counted(notes as u64, "note"));
    }
    let (page, is_cut) = (outlets.page("check", &line, faults == 0), faults > outlets.most_listed());
    outlets.pages.write(|| Ok(tables::checked(page, model, &findings)))?;
    if !is_json && !lists_all && (notes > 0 || is_cut) {
        line += "; --all lists everything";
    }
    terminal::say(&line);
    Ok(Verdict::of(faults == 0))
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
