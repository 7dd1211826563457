//! The model readers, through their public face.

mod acts;
mod conditional;
mod ctwedge;
mod files;
mod infix;
mod numbered;
mod pict;
mod published;
mod sheet;
mod toml;

use fewest_logic::{Level, Value};
use fewest_model::{Diagnostic, Diagnostics, Model, Source, Space, parse_model};
use itertools::Itertools;

/// Reads a model whose syntax follows from its content.
fn parse(text: &str) -> Result<Model, Diagnostics> {
    parse_model(&Source::new("model", text), None)
}

#[track_caller]
fn space(text: &str) -> Space {
    parse(text).unwrap_or_else(|errors| panic!("{errors}")).space
}

/// A diagnostic on one line: `LINE:COLUMN message (help)`.
fn brief(diagnostic: &Diagnostic) -> String {
    let place = diagnostic.place.iter().map(|place| format!("{}:{} ", place.line, place.column)).join("");
    let help = diagnostic.help.iter().map(|help| format!(" ({help})")).join("");
    format!("{place}{}{help}", diagnostic.message)
}

#[track_caller]
fn errors(text: &str) -> Vec<String> {
    parse(text).expect_err("the model is wrong").0.iter().map(brief).collect()
}

#[track_caller]
fn assert_refused(text: &str, wanted: &str) {
    let errors = errors(text);
    assert!(errors[0].contains(wanted), "{errors:?} lacks {wanted:?}");
}

fn warnings(text: &str) -> Vec<String> {
    parse(text).unwrap().warnings.iter().map(brief).collect()
}

/// Every row that the constraints allow, with a space between cells and a comma between rows.
fn allowed(space: &Space) -> String {
    let domains = space.domains();
    let rows = domains.iter().map(|domain| 0..domain.len() as Level).multi_cartesian_product();
    let valid = rows.filter(|row| space.constraints.iter().all(|constraint| constraint.condition.holds(&domains, row)));
    let spelt = |row: Vec<Level>| {
        space.parameters.iter().zip(row).map(|(own, level)| &own.choices[usize::from(level)].spellings[0]).join(" ")
    };
    valid.map(spelt).join(", ")
}

/// The parameters as `name: a|alias b; name: c`.
fn declared(space: &Space) -> String {
    let values = |choices: &[fewest_model::Choice]| choices.iter().map(|choice| choice.spellings.join("|")).join(" ");
    space.parameters.iter().map(|own| format!("{}: {}", own.name, values(&own.choices))).join("; ")
}

fn text(text: &str) -> Value {
    Value::Text(text.to_owned())
}

/// The space without the places of its constraints.
fn meaning(mut space: Space) -> Space {
    space.constraints.iter_mut().for_each(|constraint| constraint.origin = Default::default());
    space
}
