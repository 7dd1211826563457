//! A file of Boolean formulas, one `name = formula` a line, and suites for it.

use fewest_logic::{Level, Value};
use fewest_model::{Choice, Diagnostic, Diagnostics, Parameter, PartialRow, Source, Space, SuiteFile};
use itertools::Itertools;

use crate::generate::Terrain;
use crate::{Condition, Criterion, Decision, Evaluation, IndexMap, IndexSet, MOST_CONDITIONS, Suite, Test, parse};

/// A file that is no list of formulas would otherwise get a message for each line.
const MOST_ERRORS: usize = 20;

/// The most formulas times columns. A suite is a table with a column for each variable and each formula.
const MOST_CELLS: usize = 4_000_000;

/// Formulas whose conditions are their variables, all evaluated every time.
#[derive(Clone, Debug)]
pub struct Formulas {
    /// One for each formula.
    pub decisions: Vec<Decision>,
    /// The columns of a suite: the variables, and then a result for each formula.
    pub space: Space,
    /// For each formula, the column of each of its conditions.
    columns: Vec<Vec<usize>>,
}

/// A suite that covers every condition with any effect. Each formula has tests of its own.
#[derive(Clone, Debug)]
pub struct Generated {
    /// The tests, to be written with [`Formulas::space`].
    pub table: fewest_model::Suite,
    /// What they evaluate.
    pub suite: Suite,
    /// No suite with separate tests for each formula is smaller.
    pub lower_bound: usize,
}

impl Formulas {
    /// Whether a file's name ends in `.bool`.
    pub fn is_file(path: &std::path::Path) -> bool {
        fewest_model::ending(path) == "bool"
    }

    /// Reads a `.bool` file.
    pub fn parse(source: &Source) -> Result<Formulas, Diagnostics> {
        let (mut read, mut errors) = (IndexMap::default(), Vec::new());
        let error = |part: &str, message: String| source.error(source.span_of(part), message);
        let lines = source.text().lines().map(|line| before(before(line, "#"), "//").trim());
        for line in lines.filter(|line| !line.is_empty()) {
            match decision(source, line) {
                Ok((name, ..)) if read.contains_key(name) => {
                    errors.push(error(name, format!("two formulas are called `{name}`")));
                }
                Ok((name, decision, variables)) => _ = read.insert(name, (decision, variables)),
                Err(mistake) => errors.push(mistake),
            }
            if errors.len() == MOST_ERRORS {
                break;
            }
        }
        let variables: IndexSet<&str> = read.values().flat_map(|own| own.1.iter().copied()).collect();
        errors.extend(variables.iter().filter(|&name| read.contains_key(name)).take(MOST_ERRORS).map(|name| {
            error(name, format!("`{name}` names both a variable and a formula"))
                .with_help("rename one, or write the formula out in brackets")
        }));
        if read.is_empty() && errors.is_empty() {
            let empty = Diagnostic::error(format!("{} holds no formula", source.name()));
            errors.push(empty.with_help("write one a line, such as `alarm = armed & (door | ~quiet)`"));
        }
        if read.len() * (read.len() + variables.len()) > MOST_CELLS {
            let (name, count) = (source.name(), read.len());
            let message =
                format!("{name} has {count} formulas, and their columns pass the limit of {MOST_CELLS} cells");
            errors.push(Diagnostic::error(message).with_help("split the file"));
        }
        if !errors.is_empty() {
            return Err(Diagnostics(errors));
        }
        let column = |name: &&str, is_result| {
            let truths = [false, true].map(|truth| Choice::new(Value::Bool(truth), truth.to_string()));
            Parameter { is_result, ..Parameter::new(*name, truths.to_vec()) }
        };
        let inputs = variables.iter().map(|name| column(name, false));
        let parameters = inputs.chain(read.keys().map(|name| column(name, true))).collect();
        let columns = read.values().map(|own| own.1.iter().filter_map(|name| variables.get_index_of(name)).collect());
        let (columns, space) = (columns.collect(), Space { parameters, ..Space::default() });
        Ok(Formulas { decisions: read.into_values().map(|own| own.0).collect(), space, columns })
    }

    /// The fewest tests that it finds. The same seed gives the same tests on any machine.
    pub fn generate(&self, criterion: Criterion, seed: u64) -> Generated {
        let (mut rows, mut evaluations, mut lower_bound) = (Vec::new(), Vec::new(), 0);
        let mut decisions = Vec::new();
        for (at, decision) in self.decisions.iter().enumerate() {
            let mut terrain = Terrain::new(decision, seed);
            let (own, least) = terrain.generate(criterion);
            for evaluation in own {
                let mut row = vec![None; self.space.parameters.len()];
                let inputs = self.columns[at].iter().enumerate().map(|(own, &column)| (column, evaluation.get(own)));
                for (column, value) in inputs.chain([(self.result_column(at), decision.formula.outcome(evaluation))]) {
                    row[column] = value.map(Level::from);
                }
                rows.push(row);
                evaluations.push(vec![(at, evaluation)]);
            }
            lower_bound += least;
            decisions.push(with_proofs(decision, &terrain));
        }
        let table = fewest_model::Suite::new(&self.space, &rows);
        let suite =
            Suite { criterion, decisions, tests: self.tests(&table, &self.space, evaluations), ..Suite::default() };
        Generated { table, suite, lower_bound }
    }

    /// The columns to read a suite with, in which truth has more spellings.
    pub fn lenient_space(&self) -> Space {
        let mut space = self.space.clone();
        for parameter in &mut space.parameters {
            for (choice, more) in parameter.choices.iter_mut().zip([["F", "no", "N"], ["T", "yes", "Y"]]) {
                choice.spellings.extend(more.map(str::to_owned));
            }
        }
        space
    }

    /// Evaluates the tests of a file that was read with [`Formulas::lenient_space`], and says why any are invalid.
    ///
    /// A test that expects results is for those formulas. Any other is for all whose variables it sets.
    pub fn evaluate(&self, file: &SuiteFile, criterion: Criterion) -> (Suite, Vec<(usize, String)>) {
        let rows = file.suite.rows();
        let mut results = rows.iter().map(|row| self.evaluate_row(row)).collect_vec();
        for stray in &file.strays {
            let name = &self.space.parameters[stray.parameter].name;
            results[stray.test] = Err(format!("has `{}` for `{name}`, which is neither true nor false", stray.written));
        }
        let invalid =
            results.iter().enumerate().filter_map(|(at, own)| Some((at, own.as_ref().err()?.clone()))).collect();
        let evaluations = results.into_iter().map(Result::unwrap_or_default).collect();
        let tests = self.tests(&file.suite, &self.lenient_space(), evaluations);
        (Suite { criterion, tests, ..self.empty_suite() }, invalid)
    }

    /// A suite without tests, which still tells what conditions have no effect.
    pub fn empty_suite(&self) -> Suite {
        let decisions = self.decisions.iter().map(|own| with_proofs(own, &Terrain::new(own, 0))).collect();
        Suite { decisions, ..Suite::default() }
    }

    fn evaluate_row(&self, row: &PartialRow) -> Result<Vec<(usize, Evaluation)>, String> {
        let truth = |column: usize| row[column].map(|level| level == 1);
        let stated = (0..self.decisions.len()).filter(|&at| row[self.result_column(at)].is_some()).collect_vec();
        let is_set = |at: &usize| self.columns[*at].iter().all(|&column| row[column].is_some());
        let meant = if stated.is_empty() { (0..self.decisions.len()).filter(is_set).collect() } else { stated };
        if meant.is_empty() {
            return Err("sets all variables of no formula".to_owned());
        }
        let evaluate = |at: usize| {
            let Decision { name, formula, conditions, .. } = &self.decisions[at];
            if let Some(open) = self.columns[at].iter().position(|&column| row[column].is_none()) {
                return Err(format!("has no value for `{}`, which `{name}` needs", conditions[open].text));
            }
            let evaluation = self.columns[at].iter().map(|&column| truth(column)).collect();
            match truth(self.result_column(at)).filter(|&expected| formula.outcome(evaluation) != Some(expected)) {
                Some(expected) => Err(format!("expects {expected} for `{name}`, but the formula gives {}", !expected)),
                None => Ok((at, evaluation)),
            }
        };
        meant.into_iter().map(evaluate).collect()
    }

    fn result_column(&self, formula: usize) -> usize {
        self.space.parameters.len() - self.decisions.len() + formula
    }

    fn tests(
        &self,
        table: &fewest_model::Suite,
        space: &Space,
        evaluations: Vec<Vec<(usize, Evaluation)>>,
    ) -> Vec<Test> {
        let values = |picks: &[Option<fewest_model::Pick>]| {
            let inputs = picks.iter().zip(&self.space.parameters).filter(|(_, column)| !column.is_result);
            inputs
                .filter_map(|(pick, column)| Some((column.name.clone(), (pick.as_ref()?.level == 1).into())))
                .collect()
        };
        let all = itertools::izip!(table.ids(space), &table.tests, evaluations);
        all.map(|(id, picks, evaluations)| Test { id, values: Some(values(picks)), evaluations, ..Test::default() })
            .collect()
    }
}

fn before<'t>(line: &'t str, comment: &str) -> &'t str {
    line.split_once(comment).map_or(line, |(own, _)| own)
}

fn with_proofs(decision: &Decision, terrain: &Terrain) -> Decision {
    let mut decision = decision.clone();
    decision.conditions.iter_mut().enumerate().for_each(|(at, own)| own.is_impossible = !terrain.has_effect(at));
    decision
}

/// The name, the decision and the variables of one line. Names are slices of the source.
fn decision<'s>(source: &'s Source, line: &'s str) -> Result<(&'s str, Decision, IndexSet<&'s str>), Diagnostic> {
    let parts =
        line.split_once('=').map(|(name, text)| (name.trim_end_matches(':').trim(), text.trim_end_matches(';').trim()));
    let Some((name, text)) = parts.filter(|(name, _)| !name.is_empty()) else {
        return Err(source
            .error(source.span_of(line), "expected `name = formula`")
            .with_help("a formula takes one line, and comments start with #"));
    };
    let mut variables = IndexSet::default();
    let number = |variable| match variables.insert_full(variable).0 {
        MOST_CONDITIONS => Err(format!("`{name}` has more than the limit of {MOST_CONDITIONS} variables")),
        number => Ok(number),
    };
    let formula = parse::formula(text, number).map_err(|own| source.error(source.span_of(own.at), own.message))?;
    let start = source.span_of(line).start;
    let (line, indent) = (source.line_at(start), source.text()[..start].rfind('\n').map_or(0, |end| end + 1));
    let column = |part: &str| source.text()[indent..source.span_of(part).start].chars().count() + 1;
    let condition = |&name: &&str| Condition { line, column: column(name), ..Condition::new(name) };
    let decision = Decision::new(name, text, formula, variables.iter().map(condition).collect());
    Ok((name, Decision { file: source.name().to_owned(), line, column: column(text), ..decision }, variables))
}
