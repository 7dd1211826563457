//! Pages about decision tables.

use fewest::model::SuiteFormat;
use fewest::report::{Curves, Gap, Line, List, Map, MapCell, Page, Reach, Rule, Rules, Tests, Tone};
use fewest::tables::{self, Coverage, Finding, FindingKind, Goal, Model, Table, Test};
use itertools::Itertools;

use super::unfinished;
use crate::cli::outcome::Failure;
use crate::cli::tables::{check, choose, settings};

/// The tables of a model, in which findings and coverage can be marked.
struct Drawn(Vec<Rules>);

impl Drawn {
    fn new(model: &Model, reach: Reach) -> Drawn {
        let of_table = |Table { name, policy, written, .. }: &Table| Rules {
            name: name.clone(),
            policy: format!("{policy:?}"),
            inputs: written.inputs.clone(),
            outputs: written.outputs.clone(),
            rules: written
                .rules
                .iter()
                .map(|cells| Rule { cells: cells.clone(), reach, remarks: Vec::new() })
                .collect(),
            ..Rules::default()
        };
        Drawn(model.written_tables().map(|at| of_table(&model.tables()[at])).collect())
    }

    fn table(&mut self, name: &str) -> Option<&mut Rules> {
        self.0.iter_mut().find(|own| own.name == name)
    }

    /// `number` counts from 1.
    fn rule(&mut self, table: &str, number: usize) -> Option<&mut Rule> {
        self.table(table)?.rules.get_mut(number - 1)
    }

    fn mark(&mut self, finding: &Finding) {
        let (tone, table) = (tone(finding), &finding.table);
        if finding.kind == FindingKind::Gap {
            self.table(table).into_iter().for_each(|own| own.gaps.push(Gap { region: finding.region.clone(), tone }));
        }
        for &number in &finding.rules {
            let Some(Rule { remarks, .. }) = self.rule(table, number) else { continue };
            let others = finding.rules.iter().filter(|&&own| own != number).join(", ");
            match (finding.kind, remarks.iter_mut().find(|own| own.0 == tone && own.1.starts_with("overlaps "))) {
                (FindingKind::Overlap, Some((_, earlier))) => *earlier += &format!(", {others}"),
                (FindingKind::Overlap, None) => remarks.push((tone, format!("overlaps {others}"))),
                (FindingKind::Masked, _) => remarks.push((tone, format!("masked by {}", finding.by.iter().join(", ")))),
                (kind, _) => remarks.push((tone, check::name_of(kind).to_owned())),
            }
        }
    }
}

fn tone(finding: &Finding) -> Tone {
    match finding.kind {
        _ if !finding.is_fault => Tone::Plain,
        FindingKind::Opaque => Tone::Doubtful,
        _ => Tone::Bad,
    }
}

pub fn checked(mut page: Page, model: &Model, findings: &[Finding]) -> Page {
    let is_alone = model.written_tables().count() == 1;
    let row = |Finding { kind, table, message, region, witness, .. }: &Finding| {
        let what =
            if is_alone { check::name_of(*kind).to_owned() } else { format!("{} in {table}", check::name_of(*kind)) };
        [what, message.clone(), region.clone(), settings(witness)]
    };
    let mut drawn = Drawn::new(model, Reach::Unmeasured);
    findings.iter().sorted_by_key(|own| !own.is_fault).for_each(|finding| drawn.mark(finding));
    for (table, at) in drawn.0.into_iter().zip(model.written_tables()) {
        page.add(Rules { map: model.map(at).map(map).unwrap_or_default(), ..table });
    }
    page.add(List::new(
        "Faults",
        ["Kind", "What", "Where", "As for"],
        findings.iter().filter(|own| own.is_fault).map(row),
    ));
    page
}

fn map(map: tables::Map) -> Map {
    let cell =
        |own: tables::MapCell| MapCell { rules: own.rules, is_fault: own.is_fault, example: settings(&own.witness) };
    Map { axes: map.axes, cells: map.cells.into_iter().map(|own| own.map(cell)).collect() }
}

pub fn generated(page: Page, model: &Model, tests: &[Test], goal: Goal) -> Result<Page, Failure> {
    with_suite(page, model, tests, goal, &choose::measure(model, tests, goal))
}

/// Adds the curve, the tables with the first test of each rule, and the tests.
pub fn with_suite(
    mut page: Page,
    model: &Model,
    tests: &[Test],
    goal: Goal,
    coverage: &Coverage,
) -> Result<Page, Failure> {
    let required = coverage.required as u64;
    page.add_coverage(required - coverage.missing.len() as u64, required);
    let line = Line::of_gains("this suite", coverage.gains.iter().copied());
    page.add(Curves::over_tests("Coverage", choose::noun(goal), required, vec![line], tests.len()));

    let mut drawn = Drawn::new(model, Reach::Missing);
    for owed in &coverage.impossible {
        drawn.rule(&owed.table, owed.rule).into_iter().for_each(|rule| rule.reach = Reach::Impossible);
    }
    let is_valid = |at: usize| coverage.invalid.binary_search_by_key(&at, |invalid| invalid.0).is_err();
    for (at, test) in tests.iter().enumerate().rev().filter(|(at, _)| is_valid(*at)) {
        for (table, numbers) in model.fired(test) {
            numbers
                .into_iter()
                .for_each(|own| _ = drawn.rule(table, own).map(|rule| rule.reach = Reach::After(at + 1)));
        }
    }
    for (owed, limit) in coverage.missing.iter().filter_map(|owed| Some((owed, owed.limit.as_ref()?))) {
        let remark = (Tone::Bad, format!("no test at {}", limit.at));
        drawn.rule(&owed.table, owed.rule).into_iter().for_each(|rule| rule.remarks.push(remark.clone()));
    }
    drawn.0.into_iter().for_each(|table| page.add(table));
    page.add(Tests::of_suite(&model.write(tests, SuiteFormat::Json).map_err(unfinished)?).map_err(unfinished)?);
    Ok(page)
}
