//! Fuzzy priority, after Rapos and Dingel (2015): a Mamdani controller from some numbers of a test to its priority.

mod defuzzify;
mod file;
mod norm;
mod rules;
mod set;
mod table;

use fewest_model::Diagnostic;
use itertools::Itertools;

use self::defuzzify::{Method, Output};
pub(crate) use self::file::Section;
use self::norm::Norm;
use self::rules::Rule;
use self::set::Variable;
use crate::engine::rounded;
use crate::evidence::Input;
use crate::{Evidence, Explained};

/// Sets and rules that give each test a priority. It is part of a [`Technique`](crate::Technique).
#[derive(Clone, Debug)]
pub struct Controller {
    inputs: Vec<Variable>,
    output: Output,
    rules: Vec<Rule>,
    norm: Norm,
    method: Method,
    warnings: Vec<Diagnostic>,
}

/// How a controller came to a priority.
#[derive(Clone, Debug, PartialEq)]
pub struct Inference {
    /// For each input, the sets that its value belongs to, and how much.
    pub memberships: Vec<Vec<(String, f64)>>,
    /// The rules that fired, in the order of the table.
    pub fired: Vec<Fired>,
    /// The result; the least priority if no rule fired.
    pub priority: f64,
}

/// A rule that fired.
#[derive(Clone, Debug, PartialEq)]
pub struct Fired {
    /// Its row in the table, counted from 1.
    pub rule: usize,
    /// The set of priorities that it names.
    pub conclusion: String,
    /// How well its conditions hold.
    pub strength: f64,
}

/// The memberships of one test, and the strength of each conclusion.
#[derive(Default)]
struct Scratch {
    memberships: Vec<f64>,
    /// For each input, where its memberships start, and a bit for each that is above 0.
    inputs: Vec<(usize, u64)>,
    levels: Vec<f64>,
    points: Vec<f64>,
}

impl Controller {
    /// The names of the inputs, in the order in which their values are given.
    pub fn inputs(&self) -> impl ExactSizeIterator<Item = &str> {
        self.inputs.iter().map(|input| input.name.as_str())
    }

    /// Rules that conflict, and cases that no rule covers.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// The priority of each row of values, which has one for each input.
    pub fn priorities<R: AsRef<[f64]>>(&self, rows: impl IntoIterator<Item = R>) -> Vec<f64> {
        let mut scratch = Scratch::default();
        rows.into_iter().map(|values| self.run(values.as_ref(), &mut scratch, |_, _| ())).collect()
    }

    /// The priority of one row of values, with its reasons.
    pub fn infer(&self, values: &[f64]) -> Inference {
        let (mut scratch, mut fired) = (Scratch::default(), Vec::new());
        let priority = self.run(values, &mut scratch, |at, strength| {
            let conclusion = self.output.variable.sets[self.rules[at].conclusion].name.clone();
            fired.push(Fired { rule: at + 1, conclusion, strength });
        });
        let memberships = self.inputs.iter().zip(&scratch.inputs).map(|(input, &(start, _))| {
            let own = input.sets.iter().zip(&scratch.memberships[start..]).filter(|own| *own.1 > 0.0);
            own.map(|(set, &membership)| (set.name.clone(), membership)).collect()
        });
        Inference { memberships: memberships.collect(), fired, priority }
    }

    /// The priority of one row of values and its reasons, in words.
    pub fn why(&self, values: &[f64]) -> String {
        let Inference { memberships, fired, priority } = self.infer(values);
        let inputs = self.inputs().zip(values).zip(memberships).map(|((name, &value), sets)| {
            let sets = sets.iter().map(|(set, membership)| format!("{set} {}", rounded(*membership))).join(", ");
            format!("{name} {} is {}", rounded(value), if sets.is_empty() { "in no set" } else { &sets })
        });
        let mut rules =
            fired.iter().map(|own| format!("rule {} ({} {})", own.rule, own.conclusion, rounded(own.strength)));
        let rules = if fired.is_empty() { "no rule".to_owned() } else { rules.join(", ") };
        format!("priority {} by {rules}: {}", rounded(priority), inputs.format("; "))
    }

    fn run(&self, values: &[f64], scratch: &mut Scratch, mut on_fired: impl FnMut(usize, f64)) -> f64 {
        assert_eq!(values.len(), self.inputs.len(), "a value for each input");
        let Scratch { memberships, inputs, levels, points } = scratch;
        memberships.clear();
        inputs.clear();
        for (input, &value) in self.inputs.iter().zip(values) {
            let start = memberships.len();
            memberships.extend(input.memberships(value));
            let held = memberships[start..].iter().rev().fold(0, |held, &own| held << 1 | u64::from(own > 0.0));
            inputs.push((start, held));
        }
        levels.clear();
        levels.resize(self.output.variable.sets.len(), 0.0);
        for (at, rule) in self.rules.iter().enumerate() {
            let strength = rule.strength(self.norm, inputs, memberships);
            if strength > 0.0 {
                levels[rule.conclusion] = self.norm.or(levels[rule.conclusion], strength);
                on_fired(at, strength);
            }
        }
        self.output.defuzzify(self.method, levels, points)
    }

    /// The tests by falling priority, each with its reasons if they are wanted.
    pub(crate) fn rank(&self, evidence: &Evidence, with_reasons: bool) -> Result<Vec<Explained>, Diagnostic> {
        let columns: Vec<_> = self.inputs.iter().map(|input| column(evidence, input)).try_collect()?;
        let row = |test| columns.iter().map(|column| column(test)).collect_vec();
        let priorities = self.priorities((0..evidence.tests()).map(row));
        let order = (0..evidence.tests()).sorted_by(|&one, &other| priorities[other].total_cmp(&priorities[one]));
        let why = |test| if with_reasons { self.why(&row(test)) } else { String::new() };
        Ok(order
            .map(|test| Explained { test, award: Some(vec![priorities[test]]), restarts: 0, why: why(test) })
            .collect())
    }
}

fn column<'a>(evidence: &'a Evidence, input: &Variable) -> Result<Box<dyn Fn(usize) -> f64 + 'a>, Diagnostic> {
    let is_per_test = |own: &&String| matches!(evidence.inputs[*own], Input::PerTest(_) | Input::Constant(_));
    match evidence.inputs.get(&input.name) {
        Some(Input::PerTest(values)) => Ok(Box::new(|test| values[test])),
        Some(&Input::Constant(value)) => Ok(Box::new(move |_| value)),
        _ => {
            let known = evidence.inputs.keys().filter(is_per_test).map(|name| format!("`{name}`")).join(", ");
            let help =
                format!("give a table with this column and `test`, or write rules on other numbers; there are {known}");
            Err(input.absence.clone().with_help(help))
        }
    }
}
