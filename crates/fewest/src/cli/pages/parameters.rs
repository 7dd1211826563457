//! Pages about parameter models.

use std::borrow::Cow;

use fewest::model::{Choice, Parameter, PartialRow, Space, Suite};
use fewest::report::{Card, Cards, Curves, Line, List, Page, Pairs, Reach, Role, Tests, Tone};
use fewest::verify::{self, Finding, FindingKind, TooLarge};
use itertools::Itertools;

use crate::cli::wording;

/// Adds the curve and the grid of `rows`, of which the invalid are empty, and then the `suite` that they stand for.
pub fn with_suite(mut page: Page, space: &Space, suite: &Suite, rows: &[PartialRow], strength: usize) -> Page {
    if let Err(error) = add_coverage(&mut page, space, rows, strength) {
        page.warnings.push(format!("the page leaves out coverage, as {error}"));
    }
    page.add(tests(space, suite));
    page
}

/// The page of `gen`. Numbers that the model does not list cover nothing, so drawn ones leave only the tests to show.
pub fn generated(mut page: Page, space: &Space, suite: &Suite, strength: Option<usize>) -> Page {
    if strength.is_none() && suite.numbers.iter().flatten().any(Option::is_some) {
        page.add(tests(space, suite));
        return page;
    }
    with_suite(page, space, suite, &suite.rows(), strength.or(space.strength).unwrap_or(2))
}

fn tests(space: &Space, suite: &Suite) -> Tests {
    let mut tests = Tests::of_size(suite.tests.len(), space.parameters.len());
    for (at, parameter) in space.parameters.iter().enumerate() {
        let drawn = |test| suite.number(test, at).map(|own| Choice::of_number(own.clone()).spellings.remove(0));
        let cells = suite.tests.iter().enumerate().map(|(test, cells)| match cells[at] {
            Some(pick) => Cow::Borrowed(pick.spelling(parameter)),
            None => Cow::Owned(drawn(test).unwrap_or_default()),
        });
        tests.add_column(if parameter.is_result { Role::Expected } else { Role::Input }, &parameter.name, cells);
    }
    suite.own_columns.iter().for_each(|own| tests.add_column(Role::Note, &own.name, &own.cells));
    tests.add_column(Role::Note, Tests::ID, suite.ids(space));
    tests
}

fn add_coverage(page: &mut Page, space: &Space, rows: &[PartialRow], strength: usize) -> Result<(), TooLarge> {
    let (progress, noun) = (verify::progress(space, rows, strength)?, wording::combination_in(space, strength));
    page.add_coverage(progress.gains.iter().sum(), progress.required);
    let line = Line::of_gains("this suite", progress.gains);
    page.add(Curves::over_tests("Coverage", &noun, progress.required, vec![line], rows.len()));
    if space.blocks(strength).iter().any(|block| block.strength > 1) {
        page.add(pairs(space, rows)?);
    }
    Ok(())
}

fn pairs(space: &Space, rows: &[PartialRow]) -> Result<Pairs, TooLarge> {
    let spelled = |own: &Parameter| own.choices.iter().map(|choice| choice.spellings.join("|")).collect();
    let parameters = space.parameters.iter().map(|own| (own.name.clone(), spelled(own)));
    let mut pairs = Pairs::new(parameters.collect());
    verify::first_holders(space, rows, |pair, row| {
        pairs.set(pair, row.map_or(Reach::Missing, |row| Reach::After(row + 1)))
    })?;
    Ok(pairs)
}

pub fn checked(mut page: Page, space: &Space, findings: &[Finding]) -> Page {
    let card = |finding: &Finding| {
        let (label, title) = match finding.kind {
            FindingKind::Contradiction => ("contradiction", "no test can satisfy these".to_owned()),
            FindingKind::DeadValue { parameter, level } => {
                ("dead value", format!("{} is ruled out", wording::settings(space, &[(parameter, level)])))
            }
        };
        let mut card = Card { label: label.to_owned(), tone: Tone::Bad, title, ..Card::default() };
        if finding.rules.is_empty() {
            card.summary = "A test holds at most one negative value.".to_owned();
        }
        for origin in finding.rules.iter().map(|rule| &space.constraints[rule - 1].origin) {
            let place = if origin.line == 0 { "Constraint".to_owned() } else { format!("Line {}", origin.line) };
            card.add_fact(&place, origin.text.split_whitespace().join(" "));
        }
        card
    };
    page.add(Cards::new("Faults", findings.iter().map(card)));
    page.add(outline(space));
    page
}

fn outline(space: &Space) -> List {
    let values = |own: &Parameter| own.choices.iter().map(|choice| &choice.spellings[0]).join(", ");
    let rows = space.parameters.iter().map(|own| [own.name.clone(), values(own)]);
    List { is_aside: true, ..List::new("Parameters", ["Name", "Values"], rows) }
}
