//! The `[fuzzy]` section of a technique's file.

use std::sync::Arc;

use fewest_model::{Diagnostic, Source};
use indexmap::IndexMap;
use itertools::Itertools;
use serde::Deserialize;
use toml::Spanned;

use super::Controller;
use super::defuzzify::{Method, Output};
use super::norm::Norm;
use super::set::{Set, Variable};
use super::table::{Conflicts, Table, plain};
use crate::technique::Text;

const MOST_INPUTS: usize = 64;
const MOST_SETS: usize = 63;
/// Keeps differences and products of corners finite.
const LARGEST_CORNER: f64 = 1e100;

type Sets = Spanned<IndexMap<Spanned<String>, Spanned<Vec<f64>>>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with `inputs`, `priority` and `rules`")]
pub(crate) struct Section {
    #[serde(default)]
    and: Norm,
    #[serde(default)]
    defuzzify: Method,
    #[serde(default)]
    conflicts: Conflicts,
    inputs: IndexMap<Spanned<String>, Sets>,
    priority: Sets,
    rules: Spanned<String>,
}

impl Section {
    pub fn read(self, source: &Arc<Source>) -> Result<Controller, Diagnostic> {
        let mut inputs: Vec<Variable> = Vec::new();
        for (name, sets) in &self.inputs {
            let own = plain(name.get_ref());
            if own == "priority" || inputs.iter().any(|input| input.name == own) {
                return Err(source.error(name.span(), format!("the name `{own}` is taken")));
            } else if inputs.len() == MOST_INPUTS {
                return Err(source.error(name.span(), format!("there may be {MOST_INPUTS} inputs at most")));
            }
            let absence = source.error(name.span(), format!("the tests have no numbers called `{own}`"));
            inputs.push(variable(source, own, sets, absence)?);
        }
        let priority = variable(source, "priority".to_owned(), &self.priority, Diagnostic::error(""))?;
        let text = Text::of(source, self.rules);
        let (rules, warnings) = Table::read(&text, &inputs, &priority)?.rules(self.conflicts)?;
        Ok(Controller {
            inputs,
            output: Output::new(priority),
            rules,
            norm: self.and,
            method: self.defuzzify,
            warnings,
        })
    }
}

fn variable(source: &Source, name: String, entries: &Sets, absence: Diagnostic) -> Result<Variable, Diagnostic> {
    if !(1..=MOST_SETS).contains(&entries.get_ref().len()) {
        return Err(source.error(entries.span(), format!("`{name}` needs from 1 to {MOST_SETS} sets")));
    }
    let mut sets: Vec<Set> = Vec::new();
    for (own, numbers) in entries.get_ref() {
        let corners = match numbers.get_ref()[..] {
            [a, b, c] => [a, b, b, c],
            [a, b, c, d] => [a, b, c, d],
            _ => {
                return Err(
                    source.error(numbers.span(), "a set is the 3 corners of a triangle or the 4 of a trapezoid")
                );
            }
        };
        if !corners.iter().all(|corner| corner.abs() <= LARGEST_CORNER) {
            let error = source.error(numbers.span(), format!("a corner must be a number within ±{LARGEST_CORNER:e}"));
            return Err(error.with_help("a value beyond the last corner counts as that corner"));
        } else if !corners.is_sorted() {
            return Err(source.error(numbers.span(), "the corners must not fall from left to right"));
        } else if sets.iter().any(|set| set.name == plain(own.get_ref())) {
            return Err(source.error(own.span(), format!("`{name}` has two sets of this name")));
        }
        sets.push(Set { name: plain(own.get_ref()), corners });
    }
    let ends = sets.iter().flat_map(|set| set.corners).minmax().into_option().unwrap_or_default();
    Ok(Variable { name, sets, ends, absence })
}
