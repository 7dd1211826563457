//! `fewest check` for state machines.

use fewest::machines::check::Finding;
use fewest::machines::drawing::Drawing;
use fewest::machines::read::Model;
use fewest::machines::suite::spelled;
use fewest::machines::survey::{Options, Survey};
use itertools::Itertools;
use serde_json::{Value as Json, json};

use crate::cli::answer::{JSON_VERSION, Outlets, faults};
use crate::cli::flags::refuse;
use crate::cli::input::ModelFlags;
use crate::cli::outcome::{Failure, Verdict};
use crate::cli::terminal;
use crate::cli::wording::{counted, printable};

/// The most steps of a witness that text shows.
const MOST_SHOWN: usize = 20;

pub fn run(model: &Model, named: &ModelFlags, outlets: Outlets) -> Result<Verdict, Failure> {
    refuse(&[named.machines.for_leaves()], "is for --goal leaves")?;
    let surveys = named.machines.survey(model, Options { is_thorough: true, ..Options::default() });
    let findings = surveys.iter().map(Survey::findings).collect_vec();
    let all = surveys.iter().zip(&findings).flat_map(|(survey, own)| own.iter().map(move |finding| (survey, finding)));
    let listed = all.clone().take(outlets.most_listed()).collect_vec();
    let output = match outlets.is_json {
        true => format!("{}\n", json(&surveys, &listed)),
        false => listed.iter().map(|(survey, finding)| text(&super::prefix(&surveys, survey), finding)).collect(),
    };
    terminal::print(output.as_bytes())?;
    let lines = surveys
        .iter()
        .zip(&findings)
        .map(|(survey, own)| super::prefix(&surveys, survey) + &closing_line(survey, own))
        .join("\n");
    let (page, rest) =
        (outlets.page("check", &lines, listed.is_empty()), outlets.beyond_list(all.count() as u64, "faults"));
    super::report(outlets.pages, page, || Ok(json(&surveys, &listed).to_string().into()))?;
    terminal::say(&(lines + &rest));
    Ok(Verdict::of(listed.is_empty()))
}

fn text(prefix: &str, finding: &Finding) -> String {
    let line = printable(&format!("{}: {}: {prefix}{}", finding.kind.replace('-', " "), finding.site, finding.message));
    match finding.witness.len() {
        0 => line + "\n",
        _ => format!("{line}\n  after {}\n", printable(&spelled(finding.witness.iter(), MOST_SHOWN))),
    }
}

fn json(surveys: &[Survey], findings: &[(&Survey, &Finding)]) -> Json {
    let bound = |survey: &Survey| Some(json!({"machine": survey.machine().name, "message": survey.bound()?}));
    let opaque = |survey: &Survey| {
        let machine = survey.machine();
        (
            machine.name.clone(),
            machine.opaque_transitions().into_iter().map(|at| json!(machine.transitions[at].name)).collect::<Json>(),
        )
    };
    json!({
        "version": JSON_VERSION,
        "kind": "machine",
        "findings": findings.iter().map(|(survey, finding)| finding.json(survey.machine())).collect::<Json>(),
        "bounds": surveys.iter().filter_map(bound).collect::<Json>(),
        "opaque_transitions": surveys.iter().map(opaque).collect::<Json>(),
        "machines": super::drawings(surveys, None).iter().map(Drawing::json).collect_vec(),
    })
}

fn closing_line(survey: &Survey, findings: &[Finding]) -> String {
    let machine = survey.machine();
    let states = machine.states.iter().skip(1).filter(|state| state.kind.is_state()).count();
    let transitions = machine.transitions.iter().filter(|transition| !transition.is_implicit).count();
    let mut line = format!(
        "{} in {} and {}",
        faults(findings.len()),
        counted(states as u64, "state"),
        counted(transitions as u64, "transition"),
    );
    if let count @ 1.. = machine.opaque_transitions().len() {
        line += &format!(", {count} of them opaque");
    }
    if let Some(bound) = survey.bound() {
        line += &format!("; there may be more: {}", printable(&bound));
    }
    line
}
