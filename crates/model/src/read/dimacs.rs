//! DIMACS CNF: every variable is a parameter with the values 0 and 1.

use std::collections::{HashMap, HashSet};

use fewest_logic::{Expr, Level, Value};
use itertools::Itertools;

use super::Model;
use super::draft::{Draft, MOST_VALUES_IN_ALL, Step};
use super::values::counting;
use crate::{Diagnostics, Source};

pub(super) fn read(source: &Source) -> Result<Model, Diagnostics> {
    let mut draft = Draft::new(source);
    // SATLIB's files end with a line `%`, and a stray 0 after it.
    let lines = source.text().lines().map(str::trim).take_while(|&line| line != "%").filter(|line| !line.is_empty());
    let (comments, content): (Vec<&str>, Vec<&str>) = lines.partition(|line| line.starts_with('c'));
    let header = content.first().copied().unwrap_or(&source.text()[..0]);
    let (variables, announced) = counts(&draft, header)?;
    for name in names(&comments, variables) {
        draft.declare(counting(name, 2), source.span_of(header))?;
    }
    clauses(&mut draft, &content[1..])?;
    let found = draft.space.constraints.len();
    let miscount =
        |draft: &Draft| draft.error(header, format!("the file announces {announced} clauses, but has {found}"));
    if found < announced {
        return Err(miscount(&draft).with_help("if the file was not cut short, correct the number").into());
    } else if found > announced {
        draft.warn(miscount);
    }
    draft.finish()
}

fn counts(draft: &Draft, header: &str) -> Step<(usize, usize)> {
    let counts = match header.split_whitespace().collect_tuple() {
        Some(("p", "cnf", variables, clauses)) => variables.parse().ok().zip(clauses.parse().ok()),
        _ => None,
    };
    let (variables, clauses) = counts.ok_or_else(|| draft.error(header, "expected `p cnf VARIABLES CLAUSES`"))?;
    if variables > MOST_VALUES_IN_ALL / 2 {
        return Err(draft.error(header, format!("the limit is {} variables", MOST_VALUES_IN_ALL / 2)));
    }
    Ok((variables, clauses))
}

/// The name from each comment `c NUMBER NAME`, and `xNUMBER` where there is none or it is not unique.
fn names(comments: &[&str], variables: usize) -> Vec<String> {
    let given: HashMap<usize, &str> = comments.iter().filter_map(|comment| naming(comment)).collect();
    let uses = given.values().copied().counts();
    let taken: HashSet<&str> = uses.into_iter().filter(|&(_, uses)| uses == 1).map(|(name, _)| name).collect();
    let name = |variable: usize| match given.get(&variable) {
        Some(&name) if taken.contains(name) => name.to_owned(),
        _ => {
            let mut name = format!("x{variable}");
            while taken.contains(name.as_str()) {
                name.push('_');
            }
            name
        }
    };
    (1..=variables).map(name).collect()
}

fn naming(comment: &str) -> Option<(usize, &str)> {
    /// Words with which converters from Kconfig follow a name.
    const KINDS: [&str; 6] = ["bool", "nonbool", "choice_bool", "hidden_bool", "hidden_nonbool", "tristate"];
    let (number, name) = comment.strip_prefix('c')?.trim_start().split_once(char::is_whitespace)?;
    let name = match name.split_whitespace().next_tuple() {
        Some((first, kind)) if KINDS.contains(&kind) => first,
        _ => name.trim(),
    };
    // A `$` after the number marks a variable that the converter added.
    Some((number.trim_end_matches('$').parse().ok()?, name))
}

fn clauses(draft: &mut Draft, lines: &[&str]) -> Result<(), Diagnostics> {
    let variables = draft.space.parameters.len();
    let mut literals = Vec::new();
    let mut seen = HashSet::new();
    let mut clause = 0..0;
    for word in lines.iter().flat_map(|line| line.split_ascii_whitespace()) {
        let span = draft.source.span_of(word);
        clause = if literals.is_empty() { span } else { clause.start..span.end };
        match word.parse::<i32>() {
            Ok(0) => draft.constrain(condition(&mut literals, &mut seen), clause.clone()),
            Ok(literal) if literal.unsigned_abs() as usize <= variables => literals.push(literal),
            Ok(_) => draft.note(Err(draft.error(word, format!("the file announces only {variables} variables"))))?,
            Err(_) => {
                draft.note(Err(draft.error(word, "expected the number of a variable, or 0 to end the clause")))?
            }
        }
    }
    if !literals.is_empty() {
        draft.warn(|draft| draft.source.error(clause.clone(), "the last clause does not end in 0"));
        draft.constrain(condition(&mut literals, &mut seen), clause);
    }
    draft.checkpoint()
}

/// Takes the literals out, as a clause.
///
/// Converters repeat literals and whole clauses freely, which can make up most of a file. A repeated clause
/// becomes `true` rather than vanish, so that constraints keep their numbers.
fn condition(literals: &mut Vec<i32>, seen: &mut HashSet<Vec<i32>>) -> Expr {
    literals.sort_unstable();
    literals.dedup();
    let test = |&literal: &i32| Expr::Among(literal.unsigned_abs() as usize - 1, vec![Level::from(literal > 0)]);
    let is_new = !seen.contains(literals) && seen.insert(literals.clone());
    let condition = if is_new { Expr::Or(literals.iter().map(test).collect()) } else { Expr::Const(Value::Bool(true)) };
    literals.clear();
    condition
}
