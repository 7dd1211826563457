//! `fewest check`.

use fewest::model::Space;
use fewest::verify::{self, Finding, FindingKind};
use itertools::Itertools;
use serde_json::json;

use super::answer::{AnswerFlags, JSON_VERSION, Outlets, faults};
use super::input::{AnyModel, ModelFlags};
use super::outcome::{Failure, Verdict};
use super::pages::parameters;
use super::wording::{self, counted};
use super::{flaws, mcdc, terminal};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    answer: AnswerFlags,
    #[command(flatten)]
    model: ModelFlags,
}

pub fn run(Arguments { answer, model: named }: &Arguments) -> Result<Verdict, Failure> {
    let outlets = answer.open(&named.path)?;
    match named.read()? {
        AnyModel::Parameters(model) => check_parameters(model.space, outlets),
        AnyModel::Tables(model) => super::tables::check::run(&model, outlets),
        AnyModel::Machines(model) => super::machines::check::run(&model, named, outlets),
        AnyModel::Formulas(formulas) => mcdc::formulas::check(&formulas, outlets),
        AnyModel::Measured(_) => Err(mcdc::no_model(&named.path)),
    }
}

fn check_parameters(space: Space, outlets: Outlets) -> Result<Verdict, Failure> {
    let findings = verify::check(&space);
    let output = if outlets.is_json {
        let findings = findings.iter().map(|finding| json(&space, finding)).collect_vec();
        format!("{}\n", json!({"version": JSON_VERSION, "findings": findings}))
    } else {
        findings.iter().map(|finding| text(&space, finding)).collect()
    };
    terminal::print(output.as_bytes())?;
    let line = format!(
        "{} in {} and {}",
        faults(findings.len()),
        counted(space.parameters.len() as u64, "parameter"),
        counted(space.constraints.len() as u64, "constraint"),
    );
    let page = outlets.page("check", &line, findings.is_empty());
    outlets.pages.write(|| Ok(parameters::checked(page, &space, &findings)))?;
    terminal::say(&line);
    Ok(Verdict::of(findings.is_empty()))
}

fn text(space: &Space, finding: &Finding) -> String {
    let causes = flaws::causes(space, &finding.rules);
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
