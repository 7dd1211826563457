//! Models and suites in coverwise's JSON. Parameter 3 is `p3` and level 5 is `v5`, so that nothing needs quoting.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result};
use fewest_logic::{Expr, Level, Value};
use fewest_model::{PartialRow, Space};
use itertools::Itertools;
use serde_json::json;

/// A comparison is spelled out value by value; one over more combinations than this is not translated.
const MOST_COMBINATIONS: f64 = 1e5;

/// The model, if coverwise can be asked for the very same combinations.
pub fn model(space: &Space, strength: usize) -> Option<String> {
    let is_plain = space.groups.is_empty()
        && space.seeds.is_empty()
        && space.parameters.iter().all(|parameter| !parameter.is_result && parameter.strength.is_none())
        && space.parameters.iter().flat_map(|parameter| &parameter.choices).all(|choice| !choice.is_negative);
    if !is_plain {
        return None;
    }
    let domains = space.domains();
    let values = |count| (0..count).map(|level| format!("v{level}")).collect_vec();
    let parameter =
        |(at, domain): (usize, &Vec<Value>)| json!({"name": format!("p{at}"), "values": values(domain.len())});
    let parameters = domains.iter().enumerate().map(parameter).collect_vec();
    let constraints: Option<Vec<String>> =
        space.constraints.iter().map(|constraint| condition(&constraint.condition, &domains)).collect();
    Some(json!({"parameters": parameters, "constraints": constraints?, "strength": strength}).to_string())
}

fn condition(expr: &Expr, domains: &[Vec<Value>]) -> Option<String> {
    let all =
        |operands: &[Expr]| operands.iter().map(|operand| condition(operand, domains)).collect::<Option<Vec<_>>>();
    Some(match expr {
        Expr::Among(variable, levels) => among(*variable, levels),
        Expr::Not(operand) => format!("(NOT {})", condition(operand, domains)?),
        Expr::And(operands) => joined(all(operands)?, "AND"),
        Expr::Or(operands) => joined(all(operands)?, "OR"),
        Expr::Iff(left, right) => {
            let (left, right) = (condition(left, domains)?, condition(right, domains)?);
            format!("(({left} AND {right}) OR ((NOT {left}) AND (NOT {right})))")
        }
        _ => spelled_out(expr, domains)?,
    })
}

/// The language has no constants, so an empty list becomes a condition that is always, or never, true.
fn joined(operands: Vec<String>, operator: &str) -> String {
    match (operands.is_empty(), operator) {
        (false, _) => format!("({})", operands.join(&format!(" {operator} "))),
        (true, "AND") => "(p0 = v0 OR p0 != v0)".to_owned(),
        (true, _) => "(p0 = v0 AND p0 != v0)".to_owned(),
    }
}

fn among(variable: usize, levels: &[Level]) -> String {
    match levels {
        [] => joined(Vec::new(), "OR"),
        [level] => format!("p{variable} = v{level}"),
        _ => format!("p{variable} IN {{{}}}", levels.iter().map(|level| format!("v{level}")).join(", ")),
    }
}

/// Lists the values at which `expr` holds, as coverwise has no arithmetic.
fn spelled_out(expr: &Expr, domains: &[Vec<Value>]) -> Option<String> {
    let mut variables = BTreeSet::new();
    collect_variables(expr, &mut variables);
    if variables.iter().map(|&variable| domains[variable].len() as f64).product::<f64>() > MOST_COMBINATIONS {
        return None;
    }
    let mut row = vec![0; domains.len()];
    let Some(last) = variables.pop_last() else {
        return Some(joined(Vec::new(), if expr.holds(domains, &row) { "AND" } else { "OR" }));
    };
    let levels_of = |variable: usize| 0..domains[variable].len() as Level;
    let mut cases = Vec::new();
    for levels in variables.iter().map(|&variable| levels_of(variable)).multi_cartesian_product() {
        variables.iter().zip(levels).for_each(|(&variable, level)| row[variable] = level);
        let fixed = variables.iter().map(|&variable| among(variable, &[row[variable]])).collect_vec();
        let holding = levels_of(last).filter(|&level| {
            row[last] = level;
            expr.holds(domains, &row)
        });
        let holding = holding.collect_vec();
        if !holding.is_empty() {
            cases.push(joined([fixed, vec![among(last, &holding)]].concat(), "AND"));
        }
    }
    Some(joined(cases, "OR"))
}

fn collect_variables(expr: &Expr, found: &mut BTreeSet<usize>) {
    match expr {
        Expr::Const(_) => {}
        Expr::Var(variable) | Expr::Among(variable, _) => found.extend([*variable]),
        Expr::Not(operand) => collect_variables(operand, found),
        Expr::And(operands) | Expr::Or(operands) => operands.iter().for_each(|each| collect_variables(each, found)),
        Expr::Iff(left, right) | Expr::Compare(_, left, right) | Expr::Compute(_, left, right) => {
            collect_variables(left, found);
            collect_variables(right, found);
        }
    }
}

/// The rows that coverwise printed for a model of [`model`].
pub fn rows(output: &[u8], space: &Space) -> Result<Vec<PartialRow>> {
    #[derive(serde::Deserialize)]
    struct Output {
        tests: Vec<HashMap<String, String>>,
    }
    let level =
        |test: &HashMap<String, String>, at: usize| test.get(&format!("p{at}"))?.strip_prefix('v')?.parse().ok();
    let output: Output = serde_json::from_slice(output).context("not coverwise's JSON")?;
    Ok(output.tests.iter().map(|test| (0..space.parameters.len()).map(|at| level(test, at)).collect()).collect())
}

#[cfg(test)]
mod tests {
    use fewest_logic::Comparison;

    use super::*;

    #[test]
    fn a_comparison_is_spelled_out_value_by_value() {
        let domains = vec![(1..=3).map(Value::Int).collect_vec(); 2];
        let less = Expr::Compare(Comparison::Less, Box::new(Expr::Var(0)), Box::new(Expr::Var(1)));
        let expected = "((p0 = v0 AND p1 IN {v1, v2}) OR (p0 = v1 AND p1 = v2))";
        assert_eq!(condition(&less, &domains).unwrap(), expected);
    }
}
