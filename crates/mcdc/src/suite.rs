//! Decisions with the tests that evaluated them, and the file that holds both.

use fewest_model::{Diagnostic, Source};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::{Criterion, Evaluation, Formula, IndexMap, MOST_CONDITIONS, VERSION};

const KIND: &str = "mcdc-suite";

/// A test's inputs by name.
pub type Values = serde_json::Map<String, serde_json::Value>;

/// Decisions, and tests with what each evaluated.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Suite {
    /// What it is called, if anything.
    pub name: String,
    /// What counts as a pair.
    pub criterion: Criterion,
    /// All that is owed, whether a test reached it or not.
    pub decisions: Vec<Decision>,
    /// The tests.
    pub tests: Vec<Test>,
}

/// A Boolean expression whose conditions are owed pairs. Lines and columns count from 1, and are 0 if unknown.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Decision {
    /// Its function, formula, rule or transition.
    pub name: String,
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub text: String,
    pub formula: Formula,
    pub conditions: Vec<Condition>,
}

/// An operand of a decision.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Condition {
    pub text: String,
    pub line: usize,
    pub column: usize,
    /// Whether it is proved to have no pair under the suite's criterion.
    #[serde(rename = "impossible", default, skip_serializing_if = "std::ops::Not::not")]
    pub is_impossible: bool,
}

/// A test, and what it evaluated.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Test {
    /// A hash of its values, or else its name.
    pub id: String,
    /// Its inputs, unless it is known by name only.
    pub values: Option<Values>,
    /// Why it was stored.
    pub comment: String,
    /// The distinct evaluations that it caused, each after the index of its decision.
    pub evaluations: Vec<(usize, Evaluation)>,
}

#[derive(Deserialize)]
struct Head {
    version: u32,
}

#[derive(Deserialize)]
struct StoredSuite<'a> {
    #[serde(default)]
    name: String,
    #[serde(default)]
    criterion: Criterion,
    #[serde(borrow)]
    tests: Vec<&'a RawValue>,
    #[serde(default, borrow)]
    decisions: Vec<&'a RawValue>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredTest {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    id: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    values: Option<Values>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    comment: String,
    /// Such as `0:TF- 2:T`.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    evaluations: String,
}

impl Decision {
    /// A decision that has no place in a file.
    pub fn new(name: impl Into<String>, text: impl Into<String>, formula: Formula, conditions: Vec<Condition>) -> Self {
        Decision { name: name.into(), file: String::new(), line: 0, column: 0, text: text.into(), formula, conditions }
    }

    /// Reads one from `part`, a slice of the source.
    pub(crate) fn parse(source: &Source, part: &str) -> Result<Decision, Diagnostic> {
        let decision: Decision = parse_json(source, part)?;
        if !(decision.formula.width()..=MOST_CONDITIONS).contains(&decision.conditions.len()) {
            return Err(damaged(source, part, "the formula and the list of conditions do not agree"));
        }
        Ok(decision)
    }
}

impl Condition {
    /// A condition that has no place in a file.
    pub fn new(text: impl Into<String>) -> Condition {
        Condition { text: text.into(), ..Condition::default() }
    }
}

impl StoredTest {
    pub fn new(test: &Test, decisions: &[Decision]) -> StoredTest {
        let word = |&(at, own): &(usize, Evaluation)| format!("{at}:{}", own.letters(decisions[at].conditions.len()));
        let evaluations = test.evaluations.iter().map(word).join(" ");
        StoredTest { id: test.id.clone(), values: test.values.clone(), comment: test.comment.clone(), evaluations }
    }

    /// Reads one from `part`, a slice of the source.
    pub fn parse(source: &Source, part: &str, decisions: &[Decision]) -> Result<Test, Diagnostic> {
        let StoredTest { id, values, comment, evaluations } = parse_json(source, part)?;
        let evaluation = |word: &str| {
            let (at, letters) = word.split_once(':')?;
            let (at, decision) = at.parse().ok().and_then(|at: usize| Some((at, decisions.get(at)?)))?;
            let evaluation = Evaluation::of_letters(letters, decision.conditions.len())?;
            decision.formula.outcome(evaluation).map(|_| (at, evaluation))
        };
        let unfit = |word| damaged(source, part, &format!("`{word}` is no evaluation of the file's decisions"));
        let evaluations = evaluations.split_whitespace().map(|word| evaluation(word).ok_or_else(|| unfit(word)));
        Ok(Test { id, values, comment, evaluations: evaluations.try_collect()? })
    }
}

impl Suite {
    /// Whether these are the bytes of a suite file with decisions.
    pub fn is_file(bytes: &[u8]) -> bool {
        #[derive(Deserialize)]
        struct Kind {
            kind: String,
        }
        let Ok(source) = Source::decode("", bytes) else { return false };
        // A damaged file must get this reader's message, and a tool may have moved the key to the end.
        let has_mark = source.text().contains(&format!("\"{KIND}\""));
        has_mark && serde_json::from_str::<Kind>(source.text()).map_or(true, |own| own.kind == KIND)
    }

    /// Reads a suite file. Tests that were added without an id get one.
    pub fn parse(source: &Source) -> Result<Suite, Diagnostic> {
        check_version(source, source.text())?;
        let stored: StoredSuite = parse_json(source, source.text())?;
        let decisions: Vec<_> = stored.decisions.iter().map(|own| Decision::parse(source, own.get())).try_collect()?;
        let tests = stored.tests.iter().map(|own| StoredTest::parse(source, own.get(), &decisions)).try_collect()?;
        let mut suite = Suite { name: stored.name, criterion: stored.criterion, decisions, tests };
        suite.give_ids();
        match suite.tests.iter().zip(&stored.tests).duplicates_by(|(test, _)| &test.id).next() {
            Some((test, raw)) => Err(damaged(source, raw.get(), &format!("two tests have the id `{}`", test.id))),
            None => Ok(suite),
        }
    }

    /// The tests of a suite file whose id is not the hash of their values, as written and without evaluations.
    pub fn tests_by_hand(source: &Source) -> Result<Vec<Test>, Diagnostic> {
        let mut hashed = Suite::parse(source)?;
        hashed.tests.iter_mut().for_each(|test| test.id.clear());
        hashed.give_ids();
        let stored: StoredSuite = parse_json(source, source.text())?;
        let written: Vec<StoredTest> = stored.tests.iter().map(|own| parse_json(source, own.get())).try_collect()?;
        let added = written.into_iter().zip(hashed.tests).filter(|(own, hashed)| own.id != hashed.id);
        Ok(added.map(|(own, hashed)| Test { id: own.id, evaluations: Vec::new(), ..hashed }).collect())
    }

    /// The content of a suite file: one test a line, so that it compares well.
    pub fn to_json(&self) -> String {
        let tests = self.tests.iter().map(|test| format!("\n{}", to_json(&StoredTest::new(test, &self.decisions))));
        let decisions = self.decisions.iter().map(|decision| format!("\n{}", to_json(decision)));
        let head = format!("\"version\":{VERSION},\"kind\":\"{KIND}\",\"name\":{}", to_json(&self.name));
        let (criterion, tests, decisions) = (self.criterion, tests.format(","), decisions.format(","));
        format!("{{{head},\"criterion\":\"{criterion}\",\"tests\":[{tests}\n],\"decisions\":[{decisions}\n]}}\n")
    }

    /// Gives each test without an id a hash of its values, whatever their order.
    pub fn give_ids(&mut self) {
        let inputs = |test: &Test| to_json(&test.values.iter().flatten().sorted_by_key(|own| own.0).collect_vec());
        let ids = fewest_model::test_ids(self.tests.iter().map(inputs));
        self.tests.iter_mut().zip(ids).filter(|(test, _)| test.id.is_empty()).for_each(|(test, id)| test.id = id);
    }

    /// The same decisions with only these tests.
    pub fn with_tests(&self, tests: impl IntoIterator<Item = usize>) -> Suite {
        let tests = tests.into_iter().map(|test| self.tests[test].clone()).collect();
        Suite { name: self.name.clone(), criterion: self.criterion, decisions: self.decisions.clone(), tests }
    }

    /// Changes the criterion. That a condition has no unique-cause pair proves nothing about masking.
    pub fn set_criterion(&mut self, criterion: Criterion) {
        if (self.criterion, criterion) == (Criterion::UniqueCause, Criterion::Masking) {
            self.decisions.iter_mut().flat_map(|own| &mut own.conditions).for_each(|own| own.is_impossible = false);
        }
        self.criterion = criterion;
    }

    /// Joins suites under the first one's criterion. Equal decisions become one, and so do tests with the same id.
    ///
    /// A condition stays impossible if every suite that has it says so.
    pub fn merge(suites: impl IntoIterator<Item = Suite>) -> Suite {
        let (mut head, mut tests) = (None, IndexMap::<String, Test>::default());
        let mut decisions = IndexMap::<Decision, Decision>::default();
        for mut suite in suites {
            suite.set_criterion(head.get_or_insert((suite.name.clone(), suite.criterion)).1);
            let place = |decision: Decision| {
                let mut key = decision.clone();
                key.conditions.iter_mut().for_each(|own| own.is_impossible = false);
                let entry = decisions.entry(key);
                let (at, known) = (entry.index(), entry.or_insert_with(|| decision.clone()));
                known
                    .conditions
                    .iter_mut()
                    .zip(decision.conditions)
                    .for_each(|(a, b)| a.is_impossible &= b.is_impossible);
                at
            };
            let places = suite.decisions.into_iter().map(place).collect_vec();
            for mut test in suite.tests {
                let evaluations = std::mem::take(&mut test.evaluations).into_iter().map(|(at, own)| (places[at], own));
                tests.entry(test.id.clone()).or_insert(test).evaluations.extend(evaluations);
            }
        }
        let (name, criterion) = head.unwrap_or_default();
        let mut all = Suite { name, criterion, decisions: decisions.into_values().collect(), tests: Vec::new() };
        all.tests.extend(tests.into_values());
        all.sort_decisions();
        all
    }

    /// Puts the decisions in the order of their places, and each test's evaluations in order, once each.
    pub fn sort_decisions(&mut self) {
        let mut sorted = std::mem::take(&mut self.decisions).into_iter().enumerate().collect_vec();
        sorted
            .sort_by(|(_, a), (_, b)| (&a.file, a.line, a.column, &a.name).cmp(&(&b.file, b.line, b.column, &b.name)));
        let mut places = vec![0; sorted.len()];
        sorted.iter().enumerate().for_each(|(place, own)| places[own.0] = place);
        self.decisions.extend(sorted.into_iter().map(|own| own.1));
        for Test { evaluations, .. } in &mut self.tests {
            evaluations.iter_mut().for_each(|own| own.0 = places[own.0]);
            evaluations.sort_unstable();
            evaluations.dedup();
        }
    }
}

pub(crate) fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("all keys are text")
}

pub(crate) fn check_version(source: &Source, part: &str) -> Result<(), Diagnostic> {
    match parse_json::<Head>(source, part)?.version {
        VERSION => Ok(()),
        other => {
            Err(Diagnostic::error(format!("{} has version {other}, and this fewest reads {VERSION}", source.name())))
        }
    }
}

/// Parses `part`, a slice of the source.
pub(crate) fn parse_json<'a, T: Deserialize<'a>>(source: &Source, part: &'a str) -> Result<T, Diagnostic> {
    source.parse_json(part).map_err(|error| error.within("the suite is damaged"))
}

fn damaged(source: &Source, part: &str, problem: &str) -> Diagnostic {
    source.error(source.span_of(part), format!("the suite is damaged: {problem}"))
}
