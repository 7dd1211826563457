//! Rules as columns, with the conditions above the actions.

use std::cell::OnceCell;

use fewest_model::GridRow;
use itertools::Itertools;

use super::{
    Layout, Line, NOTES, NUMBERING, Role, Spot, VALUES, first, is_among, is_blank, is_cross, is_else, is_mark, role,
    spot,
};
use crate::read::sheet::is_test;

/// What heads a condition, an action or an input's values, and the section that it is in.
type Stub<'g> = (Spot<'g>, Option<Role>);

/// Whether a cell heads one rule or all, as `3`, `R3`, `Rule 3` and `Rules` do.
fn is_heading(text: &str) -> bool {
    let text = text.to_lowercase();
    let number = text.strip_prefix("rule").or(text.strip_prefix('r')).unwrap_or(&text);
    number.trim_start_matches(|own: char| own.is_whitespace() || "#_-.".contains(own)).parse::<u32>().is_ok()
        || is_among(&text, &NUMBERING)
        || is_among(&text, &["rule name", "rule names", "rule number", "rule numbers"])
}

/// Whether a cell numbers a stub, as `C1` and `A2:` do.
fn is_label(text: &str) -> bool {
    text.len() < 5 && text.starts_with(['C', 'A']) && text[1..].trim_end_matches([':', '.']).parse::<u8>().is_ok()
}

fn has_entries(stub: Spot) -> bool {
    stub.row.filled().any(|cell| cell.0 > stub.column)
}

/// Whether only dashes follow the first cell of a row.
fn is_bare(row: &GridRow) -> bool {
    row.filled().skip(1).all(|cell| is_blank(&cell.1.text))
}

/// Whether a row that starts with a section's name, in the column of the stubs, has the rules' entries and not their names.
fn is_stub_named_like_a_section(row: &GridRow, headers: &[&GridRow], opens_section: bool) -> bool {
    let cells = row.filled().skip(1).map(|cell| spot(row, cell.0)).collect_vec();
    let heads_a_rule = |(cell, number): (&Spot, usize)| {
        // The name of a section may stand below the rules' names.
        headers.iter().rev().take(2).any(|header| spot(header, cell.column).text == cell.text)
            || cell.text.parse().map_or(is_heading(cell.text), |own: usize| own == number)
            || is_else(cell.text)
            || is_among(cell.text, &NOTES)
    };
    match cells[..] {
        [] => false,
        _ if !opens_section => true,
        _ if is_bare(row) => false,
        [only] => is_mark(only.text),
        _ => !cells.iter().zip(1..).all(heads_a_rule),
    }
}

impl<'g> Layout<'g> {
    /// Reads the table that starts at the row with the index `top`.
    pub(super) fn read_columns(&mut self, rows: &[&'g GridRow], top: usize) {
        let above = rows[..top].last().filter(|row| row.filled().any(|cell| is_heading(&cell.1.text)));
        let (mut section, mut stubs, mut headers) = (None, Vec::new(), Vec::from_iter(above.copied()));
        let last_opening = OnceCell::new();
        for (at, &row) in rows.iter().enumerate().skip(top) {
            let mut cells = row.filled().map(|cell| spot(row, cell.0)).peekable();
            let is_values = row.filled().count() == 1 && is_among(first(row).text, &VALUES);
            let label = role(first(row).text).or(is_values.then_some(Role::Values));
            let is_below_stub = stubs.last().is_some_and(|last: &Stub| last.0.column == first(row).column);
            let opens_section = label != section && at + 1 < rows.len();
            if label.is_some() && is_below_stub && is_stub_named_like_a_section(row, &headers, opens_section) {
                let opens_actions = |row: &&GridRow| {
                    role(first(row).text) == Some(Role::Output) && !is_stub_named_like_a_section(row, &headers, true)
                };
                let last_opening = *last_opening.get_or_init(|| rows.iter().rposition(opens_actions));
                if label == Some(Role::Output) && last_opening <= Some(at) {
                    section = label;
                }
                stubs.push((first(row), section));
                continue;
            }
            cells.next_if(|_| label.is_some());
            cells.next_if(|cell| is_label(cell.text));
            section = label.or(section);
            let stub = cells.next().filter(|_| label.is_none() || !is_bare(row));
            let rest = cells.map(|cell| cell.text).collect_vec();
            let has_tests = rest.iter().any(|own| is_mark(own) || is_test(own) || own.starts_with('['));
            // Rules may have any names above the first stub. Further down, such a row is about something called `rule`.
            let heads_rules = |stub: &Spot| {
                let are_headings = rest.iter().all(|own| is_heading(own) || is_else(own) || is_among(own, &NOTES));
                is_heading(stub.text) && (stubs.is_empty() || are_headings)
                    || stub.text.to_lowercase().ends_with(" rules") && are_headings
            };
            // A section's name stands in a row of its own, or left of its first stub.
            match stub.filter(|stub| has_tests || label.is_none() && !heads_rules(stub)) {
                Some(stub) => stubs.push((stub, section)),
                None => headers.push(row),
            }
        }
        let stubs = self.without_footnotes(stubs);
        let headed = |is: fn(&str) -> bool| {
            headers.iter().flat_map(|row| row.filled()).filter(|cell| is(&cell.1.text)).map(|cell| cell.0).collect_vec()
        };
        let (elses, notes) = (headed(is_else), headed(|text| is_among(text, &NOTES)));
        let start = stubs.iter().map(|stub| stub.0.column + 1).max().unwrap_or(0);
        let of_rules = stubs
            .iter()
            .filter(|stub| stub.1 != Some(Role::Values))
            .flat_map(|stub| stub.0.row.filled().map(|cell| cell.0));
        let columns =
            of_rules.filter(|column| *column >= start && !notes.contains(column)).sorted().dedup().collect_vec();
        let from = (stubs.first().map_or(0, |stub| stub.0.row.line), start);
        for (heading, section) in stubs {
            let mut entries = columns.iter().map(|&column| self.entry(heading.row, column, from)).collect_vec();
            if let [only] = entries[..]
                && !only.text.is_empty()
                && only.text.split_whitespace().all(is_mark)
            {
                entries = only.text.split_whitespace().map(|text| Spot { text, ..only }).collect();
            }
            let has_crosses = entries.iter().any(|entry| is_cross(entry.text));
            let role = section.unwrap_or(if has_crosses { Role::Output } else { Role::Input });
            let stated =
                heading.row.filled().map(|cell| cell.0).filter(|own| *own > heading.column && !notes.contains(own));
            let declarations = stated.filter(|_| role == Role::Values).map(|own| spot(heading.row, own)).collect();
            entries.retain(|_| role != Role::Values);
            self.lines.push(Line { heading, role: Some(role), declarations, entries });
        }
        let count = self.lines.iter().map(|line| line.entries.len()).max().unwrap_or(0);
        self.fallbacks =
            (0..count).map(|rule| columns.get(rule).is_some_and(|column| elses.contains(column))).collect();
        self.is_marked = true;
    }

    /// Passes over the rows that end the actions or the values and have nothing but their first cell.
    fn without_footnotes(&mut self, stubs: Vec<Stub<'g>>) -> Vec<Stub<'g>> {
        let mut kept = Vec::new();
        for section in stubs.chunk_by(|one, next| one.1 == next.1) {
            let is_used = |&(stub, role): &Stub| {
                has_entries(stub) || role == Some(Role::Input) || role == Some(Role::Values) && stub.text.contains(':')
            };
            let end = section.iter().rposition(is_used).map_or(section.len(), |last| last + 1);
            kept.extend_from_slice(&section[..end]);
            for &(note, _) in &section[end..] {
                let message = format_args!("no rule has an entry for `{}`, so it is taken for a note", note.text);
                self.warn(note, message, "if it is an action that no rule takes, write `-` beside it");
            }
        }
        kept
    }
}
