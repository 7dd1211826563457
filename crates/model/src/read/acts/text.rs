//! ACTS text: sections of one entry a line.

use itertools::Itertools;

use super::{Declaration, Type, Written, add_seed, columns};
use crate::read::Model;
use crate::read::draft::{Draft, Step};
use crate::read::infix::{Dialect, Passage};
use crate::{Diagnostics, Source};

const SECTIONS: [&str; 6] = ["System", "Parameter", "Relation", "Constraint", "Test Set", "Output Parameter"];

const TYPES: [(&str, Type); 8] = [
    ("int", Type::Number),
    ("enum", Type::Enum),
    ("boolean", Type::Boolean),
    ("range", Type::Number),
    ("number", Type::Number),
    ("integer", Type::Number),
    ("double", Type::Number),
    ("bool", Type::Boolean),
];

pub(super) fn read(source: &Source) -> Result<Model, Diagnostics> {
    let mut draft = Draft::new(source);
    let [_, parameters, relations, constraints, tests, _] = sections(&draft)?;
    draft.each(parameters, parameter)?;
    draft.end_parameters()?;
    draft.each(relations, relation)?;
    draft.each(constraints, constraint)?;
    if let Some((header, tests)) = tests.split_first() {
        let header = items(source, header);
        let columns = columns(&mut draft, &header);
        draft.each(tests, |draft, test| add_seed(draft, &columns, &items(source, test), source.span_of(test)))?;
    }
    draft.finish()
}

/// The lines of each of the [`SECTIONS`].
fn sections<'s>(draft: &Draft<'s>) -> Step<[Vec<&'s str>; 6]> {
    let key = |name: &str| name.replace(' ', "").to_lowercase().trim_end_matches('s').to_owned();
    let mut sections: [Vec<&str>; 6] = Default::default();
    let mut current = 0;
    for line in draft.source.text().lines().map(|line| without_comment(line).trim()).filter(|line| !line.is_empty()) {
        match line.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
            None => sections[current].push(line),
            Some(name) => {
                let unknown =
                    || draft.error(line, format!("there is no section `{name}`")).with_nearest(name, SECTIONS);
                current = SECTIONS.iter().position(|own| key(own) == key(name)).ok_or_else(unknown)?;
            }
        }
    }
    Ok(sections)
}

/// `--` starts a comment at the start of a line or after a space, unless it is quoted or starts a listed value.
fn without_comment(line: &str) -> &str {
    let (mut counted, mut quotes) = (0, 0);
    let mut befores = line.match_indices("--").map(|(at, _)| &line[..at]);
    let before = befores.find(|before| {
        quotes += before[counted..].matches('"').count();
        counted = before.len();
        let code = before.trim_end();
        code.is_empty() || (code.len() < before.len() && quotes % 2 == 0 && !code.ends_with([',', ':', ';']))
    });
    before.unwrap_or(line)
}

/// `name (type) : a, [b], c ; x, y`, where `b` is a base choice and `x` and `y` are invalid.
fn parameter(draft: &mut Draft, line: &str) -> Step {
    let source = draft.source;
    let wanted = "expected a parameter, such as `name (enum) : a, b`";
    let (head, values) = line.split_once(':').ok_or_else(|| draft.error(line, wanted))?;
    let (name, kind) = match head.trim_end().strip_suffix(')').and_then(|rest| rest.rsplit_once('(')) {
        None => (head, Type::Unstated),
        Some((name, kind)) => {
            let known = TYPES.iter().find(|(own, _)| own.eq_ignore_ascii_case(kind.trim()));
            let unknown =
                || draft.error(kind, format!("there is no type `{kind}`")).with_nearest(kind, TYPES.map(|own| own.0));
            (name, known.ok_or_else(unknown)?.1)
        }
    };
    let (valid, invalid) = values.split_once(';').unwrap_or((values, &values[..0]));
    let listed = |list| items(source, list).into_iter().filter(|value| !value.text.is_empty());
    let (mut valid, mut base) = (listed(valid).collect_vec(), None);
    for value in &mut valid {
        if let Some(marked) =
            value.text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).filter(|rest| !rest.is_empty())
        {
            value.text = marked.trim();
            base.get_or_insert(value.text);
        }
    }
    let invalid = listed(invalid).map(|value| value.text).collect();
    Declaration { name: written(source, name), kind, valid, invalid, base }.add_to(draft)
}

/// `R1 : (a, b, c, 3)`
fn relation(draft: &mut Draft, line: &str) -> Step {
    let list = line.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')'));
    let mut members = list.map(|list| items(draft.source, list)).unwrap_or_default();
    let strength = members.pop().and_then(|last| last.text.parse().ok());
    let strength = strength.ok_or_else(|| draft.error(line, "expected a relation, such as `R1 : (a, b, c, 3)`"))?;
    let members = members.into_iter().map(|member| draft.require(member.text, member.span)).try_collect()?;
    draft.group(members, Some(strength), draft.source.span_of(line)).map(drop)
}

/// A constraint, which may have a label such as `C1:`.
fn constraint(draft: &mut Draft, line: &str) -> Step {
    let is_label = |label: &str| label.trim_end().chars().all(|c| c.is_alphanumeric() || c == '_');
    let text = line.split_once(':').filter(|(label, _)| is_label(label)).map_or(line, |(_, text)| text);
    let source = draft.source;
    Passage { source, written: source.span_of(text), text, dialect: Dialect::Foreign }.add_statement(draft)
}

fn items<'t>(source: &Source, list: &'t str) -> Vec<Written<'t>> {
    list.split(',').map(|item| written(source, item)).collect()
}

fn written<'t>(source: &Source, text: &'t str) -> Written<'t> {
    let text = text.trim();
    let unquoted = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    Written { text: unquoted.unwrap_or(text), span: source.span_of(text) }
}
