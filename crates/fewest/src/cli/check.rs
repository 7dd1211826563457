//! `fewest check`.

use fewest::model::Space;
use fewest::verify::{self, Finding, FindingKind};
use itertools::Itertools;
use serde_json::json;

use super::input::{self, AnyModel, ModelFlags};
use super::outcome::{Failure, Verdict};
use super::pages::{PageFlags, Pages, parameters};
use super::wording::{self, counted};
use super::{mcdc, terminal};

const JSON_VERSION: u32 = 1;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    model: ModelFlags,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
    /// List more than the first 1,000 faults, and for decision tables notes too
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    report: PageFlags,
}

pub fn run(arguments: &Arguments) -> Result<Verdict, Failure> {
    let pages = arguments.report.open(None)?;
    match arguments.model.read()? {
        AnyModel::Parameters(model) => check_parameters(arguments, model.space, pages),
        AnyModel::Tables(model) => super::tables::check::run(&model, arguments.json, arguments.all, pages),
        AnyModel::Machines(model) => {
            super::machines::check::run(&model, &arguments.model, arguments.json, arguments.all, pages)
        }
        AnyModel::Formulas(formulas) => {
            let outlets = mcdc::Outlets { subject: &arguments.model.path, is_json: arguments.json, pages };
            mcdc::formulas::check(&formulas, outlets)
        }
        AnyModel::Measured(_) => Err(mcdc::no_model(&arguments.model.path)),
    }
}

fn check_parameters(arguments: &Arguments, space: Space, pages: Pages) -> Result<Verdict, Failure> {
    let findings = verify::check(&space);
    let output = if arguments.json {
        let findings = findings.iter().map(|finding| json(&space, finding)).collect_vec();
        format!("{}\n", json!({"version": JSON_VERSION, "findings": findings}))
    } else {
        findings.iter().map(|finding| text(&space, finding)).collect()
    };
    terminal::print(output.as_bytes())?;
    let line = format!(
        "{} in {} and {}",
        if findings.is_empty() { "no faults".to_owned() } else { counted(findings.len() as u64, "fault") },
        counted(space.parameters.len() as u64, "parameter"),
        counted(space.constraints.len() as u64, "constraint"),
    );
    let page = arguments.model.page("check", &line, findings.is_empty());
    pages.write(|| Ok(parameters::checked(page, &space, &findings)))?;
    terminal::say(&line);
    Ok(if findings.is_empty() { Verdict::AllIsWell } else { Verdict::Findings })
}

fn text(space: &Space, finding: &Finding) -> String {
    let causes = input::causes(space, &finding.rules);
    match finding.kind {
        FindingKind::Contradiction => format!("contradiction: no test can satisfy{causes}\n"),
        FindingKind::DeadValue { parameter, level } => {
            format!("dead value: {} is ruled out by{causes}\n", wording::settings(space, &[(parameter, level)]))
        }
    }
}

fn json(space: &Space, finding: &Finding) -> serde_json::Value {
    let (kind, witness) = match finding.kind {
        FindingKind::Contradiction => ("contradiction", Vec::new()),
        FindingKind::DeadValue { parameter, level } => ("dead-value", vec![(parameter, level)]),
    };
    let lines = finding.rules.iter().map(|rule| space.constraints[rule - 1].origin.line).collect_vec();
    json!({"kind": kind, "rules": finding.rules, "lines": lines, "witness": wording::json_settings(space, &witness)})
}
