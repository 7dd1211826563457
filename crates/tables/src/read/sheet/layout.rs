//! Finds the conditions, actions and rules in a grid, whichever way it is laid out.

use fewest_model::{Cell, Diagnostic, Grid, GridRow};
use itertools::Itertools;

use crate::language::Parsed;
use crate::table::HitPolicy;
use crate::value::Kind;

/// A table with its rules side by side in each line, whether the lines were columns or rows.
pub(super) struct Layout<'g> {
    pub grid: &'g Grid,
    pub policy: Option<HitPolicy>,
    pub lines: Vec<Line<'g>>,
    /// For each rule, whether it is headed "else".
    pub fallbacks: Vec<bool>,
    /// Whether anything says in words that this is a decision table.
    pub is_marked: bool,
}

/// A condition, an action, or the values of an input.
pub(super) struct Line<'g> {
    pub heading: Spot<'g>,
    pub role: Option<Role>,
    /// Types and allowed values.
    pub declarations: Vec<Spot<'g>>,
    pub entries: Vec<Spot<'g>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Input,
    Output,
    Values,
}

/// Text, and the cell that it stands in.
#[derive(Clone, Copy)]
pub(super) struct Spot<'g> {
    pub text: &'g str,
    pub row: &'g GridRow,
    pub column: usize,
}

const INPUTS: [&str; 9] = ["conditions", "condition", "inputs", "input", "when", "if", "given", "in", "condition stub"];
const OUTPUTS: [&str; 11] = [
    "actions",
    "action",
    "outputs",
    "output",
    "then",
    "results",
    "out",
    "conclusion",
    "action stub",
    "outcomes",
    "expected",
];
const VALUES: [&str; 8] = ["values", "allowed", "allowed values", "domain", "domains", "ranges", "type", "types"];
const NUMBERING: [&str; 9] = ["", "#", "rule", "rules", "no", "nr", "rule no", "rule id", "rule #"];
const NOTES: [&str; 9] =
    ["description", "comment", "comments", "note", "notes", "annotation", "annotations", "remark", "remarks"];
const SEPARATORS: [&str; 4] = ["=>", "->", "||", "→"];

fn is_among(text: &str, words: &[&str]) -> bool {
    text.len() < 20 && words.contains(&text.trim_end_matches([':', '.']).to_lowercase().as_str())
}

fn role(text: &str) -> Option<Role> {
    [(&INPUTS[..], Role::Input), (&OUTPUTS, Role::Output)]
        .into_iter()
        .find(|own| is_among(text, own.0))
        .map(|own| own.1)
}

/// What a mark such as Y or N says.
pub(super) fn truth(text: &str) -> Option<bool> {
    let is_true = is_among(text, &["y", "yes", "t", "true", "x", "✓", "✔"]);
    (is_true || is_among(text, &["n", "no", "f", "false"])).then_some(is_true)
}

pub(super) fn is_blank(text: &str) -> bool {
    matches!(text, "" | "-" | "–" | "—" | "*" | "--")
}

pub(super) fn is_else(text: &str) -> bool {
    is_among(text, &["else", "otherwise"])
}

/// The number of a rule, which an export may have written as `1.0`.
fn ordinal(text: &str) -> Option<usize> {
    let number = text.parse::<f64>().ok().filter(|own| *own >= 0.0 && own.fract() == 0.0)?;
    Some(number as usize)
}

fn is_mark(text: &str) -> bool {
    is_blank(text) || truth(text).is_some()
}

fn spot(row: &GridRow, column: usize) -> Spot<'_> {
    Spot { text: row.cells.get(column).map_or("", |cell| &cell.text), row, column }
}

fn first(row: &GridRow) -> Spot<'_> {
    spot(row, row.filled().next().map_or(0, |cell| cell.0))
}

impl<'g> Layout<'g> {
    pub fn error(&self, at: Spot, message: impl std::fmt::Display) -> Diagnostic {
        let cell: Option<&Cell> = at.row.cells.get(at.column).or(at.row.cells.last());
        let sheet = self.grid.worksheet.as_ref().map_or_else(String::new, |name| format!("sheet `{name}`, "));
        self.grid.source.error(
            cell.map_or(0..0, |cell| cell.span.clone()),
            format!("{sheet}row {}, column {}{message}", at.row.line, at.column + 1),
        )
    }

    pub fn find(grid: &'g Grid) -> Parsed<Layout<'g>> {
        let mut layout = Layout { grid, policy: None, lines: Vec::new(), fallbacks: Vec::new(), is_marked: false };
        let mut rows = Vec::new();
        for row in &grid.rows {
            let text = row.filled().take(2).map(|cell| cell.1.text.to_lowercase()).join(" ");
            match text
                .strip_prefix("hit policy")
                .map(|rest| rest.trim_start_matches([':', '=', ' ']))
                .filter(|_| row.filled().count() < 3)
            {
                Some(name) => {
                    let unknown = || layout.error(first(row), format_args!(": there is no hit policy `{name}`"));
                    layout.policy = Some(HitPolicy::named(name).ok_or_else(unknown)?);
                }
                None => rows.push(row),
            }
        }
        let has_section = |wanted| rows.iter().position(|row| role(first(row).text) == Some(wanted));
        let has_marks = |row: &GridRow| {
            row.filled().count() > 1
                && !is_mark(first(row).text)
                && row.filled().skip(1).all(|cell| is_mark(&cell.1.text))
        };
        let has_crosses = |row: &GridRow| {
            has_marks(row) && row.filled().skip(1).all(|cell| is_blank(&cell.1.text) || is_cross(&cell.1.text))
        };
        let has_answers = |row: &GridRow| has_marks(row) && row.filled().skip(1).all(|cell| !is_cross(&cell.1.text));
        let is_limited = rows.last().is_some_and(|row| has_crosses(row)) && rows.iter().any(|row| has_answers(row));
        match (has_section(Role::Input), has_section(Role::Output)) {
            (Some(start), Some(end)) if start < end => layout.read_columns(&rows[start..]),
            _ if is_limited => layout.read_columns(&rows[rows.iter().position(|row| has_marks(row)).unwrap_or(0)..]),
            _ => layout.read_rows(&rows)?,
        }
        layout.is_marked |= layout.policy.is_some();
        Ok(layout)
    }

    /// Rules as columns, with the conditions above the actions.
    fn read_columns(&mut self, rows: &[&'g GridRow]) {
        let (mut section, mut stubs, mut elses) = (None, Vec::new(), Vec::new());
        for row in rows {
            let mut cells = row.filled().map(|cell| spot(row, cell.0)).peekable();
            let is_values = row.filled().count() == 1 && is_among(first(row).text, &VALUES);
            let label = role(first(row).text).or(is_values.then_some(Role::Values));
            let is_label = |text: &str| {
                text.len() < 5
                    && text.starts_with(['C', 'A'])
                    && text[1..].trim_end_matches([':', '.']).parse::<u8>().is_ok()
            };
            cells.next_if(|_| label.is_some());
            cells.next_if(|cell| is_label(cell.text));
            section = label.or(section);
            elses.extend(row.filled().filter(|cell| label.is_some() && is_else(&cell.1.text)).map(|cell| cell.0));
            let is_heading = |text: &str| {
                text.to_lowercase().contains("rule") || text.trim_start_matches(['R', 'r']).parse::<u32>().is_ok()
            };
            // A section's name stands in a row of its own, or left of its first stub.
            let stub = cells.next().filter(|stub| {
                label.is_none()
                    || !is_heading(stub.text)
                        && cells.any(|own| is_mark(own.text) || own.text.starts_with(['<', '>', '[']))
            });
            stubs
                .extend(stub.filter(|stub| !is_heading(stub.text) || stub.text.len() > 14).map(|stub| (stub, section)));
        }
        let start = stubs.iter().map(|stub| stub.0.column + 1).max().unwrap_or(0);
        let of_rules = stubs
            .iter()
            .filter(|stub| stub.1 != Some(Role::Values))
            .flat_map(|stub| stub.0.row.filled().map(|cell| cell.0));
        let columns = of_rules.filter(|&column| column >= start).sorted().dedup().collect_vec();
        for (heading, section) in stubs {
            let mut entries = columns.iter().map(|&column| spot(heading.row, column)).collect_vec();
            if let [only] = entries[..]
                && only.text.split_whitespace().all(is_mark)
            {
                entries = only.text.split_whitespace().map(|text| Spot { text, ..only }).collect();
            }
            let role = section.unwrap_or(if entries.iter().any(|entry| is_cross(entry.text)) {
                Role::Output
            } else {
                Role::Input
            });
            let stated = heading.row.filled().filter(|cell| role == Role::Values && cell.0 > heading.column);
            let declarations = stated.map(|cell| spot(heading.row, cell.0)).collect();
            entries.retain(|_| role != Role::Values);
            self.lines.push(Line { heading, role: Some(role), declarations, entries });
        }
        let count = self.lines.iter().map(|line| line.entries.len()).max().unwrap_or(0);
        self.fallbacks =
            (0..count).map(|rule| columns.get(rule).is_some_and(|column| elses.contains(column))).collect();
        self.is_marked = true;
    }

    /// Rules as rows, below a header and perhaps a band that says which columns are inputs and which outputs.
    fn read_rows(&mut self, rows: &[&'g GridRow]) -> Parsed<()> {
        let width = |row: &GridRow| row.filled().count();
        let is_band = |row: &GridRow| {
            let roles = || row.filled().filter_map(|cell| role(&cell.1.text));
            roles().contains(&Role::Output) && roles().contains(&Role::Input) && roles().count() + 2 >= width(row)
        };
        let widest = rows.iter().map(|row| width(row)).max().unwrap_or(0);
        let is_set_apart = |at: usize| {
            width(rows[at]) < widest
                && rows
                    .get(at + 1)
                    .is_some_and(|next| next.line > rows[at].line + 1 && width(next) > width(rows[at]) + 1)
        };
        let top = (0..rows.len()).find(|&at| width(rows[at]) > 1 && (is_band(rows[at]) || !is_set_apart(at)));
        let Some(mut top) = top else { return Ok(()) };
        let is_plain = |row: &&GridRow| {
            row.filled().all(|cell| {
                !is_blank(&cell.1.text)
                    && !cell.1.text.starts_with(['<', '>', '[', '"'])
                    && !cell.1.text.starts_with(char::is_numeric)
            })
        };
        let band = Some(rows[top]).filter(|band| {
            is_band(band) && rows.get(top + 1).is_some_and(|next| is_plain(next) || width(next) > width(band))
        });
        top += usize::from(band.is_some());
        let header = rows[top];
        let is_header =
            |row: &GridRow| row.filled().map(|cell| &cell.1.text).eq(header.filled().map(|cell| &cell.1.text));
        let mut body = rows[top + 1..]
            .iter()
            .copied()
            .filter(|row| !is_header(row) && !row.filled().all(|cell| is_blank(&cell.1.text)))
            .collect_vec();
        let all = rows[top..].iter().flat_map(|row| row.filled().map(|cell| cell.0)).sorted().dedup().collect_vec();

        let corner = spot(header, all[0]);
        let number =
            |text: &str| ordinal(text.trim_start_matches(|c: char| !c.is_ascii_digit() && !"<>[(=-".contains(c)));
        let is_label =
            |text: &str| text.is_empty() || number(text).is_some() || is_among(text, &VALUES) || is_else(text);
        let labels = || body.iter().map(|row| spot(row, corner.column).text);
        let numbers = labels().filter_map(number).collect_vec();
        let counts_up = !numbers.is_empty() && numbers.iter().copied().eq(1..=numbers.len());
        let policy = HitPolicy::named(corner.text).filter(|_| all.len() > 2 && labels().all(is_label) && counts_up);
        // In a mere look-up table, an id is the input.
        let has_tests = || body.iter().flat_map(|row| row.filled()).any(|cell| super::is_test(&cell.1.text));
        let is_id = is_among(corner.text, &["id"]) && counts_up && labels().all(|text| ordinal(text).is_some());
        let is_numbered = policy.is_some() || is_id && has_tests() || is_among(corner.text, &NUMBERING);
        self.policy = policy.or(self.policy);
        let label = |row: &'g GridRow| if is_numbered { spot(row, corner.column).text } else { "" };
        let has_labels = body.last().is_some_and(|row| !label(row).is_empty());
        let declares = |row: &&&'g GridRow| {
            is_among(label(row), &VALUES)
                || has_labels && label(row).is_empty()
                || row.filled().all(|cell| Kind::named(&cell.1.text).is_some())
        };
        let declarations = body.drain(..body.iter().take(2).take_while(declares).count()).collect_vec();
        self.fallbacks = body.iter().map(|row| is_else(label(row))).collect();

        let mut section = None;
        let befores = std::iter::once(None).chain(all.iter().copied().map(Some));
        for (before, column) in befores.zip(all.iter().copied()).skip(usize::from(is_numbered)) {
            let mut heading = spot(header, column);
            let follows_gap = before.is_some_and(|before| before + 1 < column) && !self.lines.is_empty();
            section =
                band.and_then(|band| role(spot(band, column).text)).or(follows_gap.then_some(Role::Output)).or(section);
            if SEPARATORS.contains(&heading.text) {
                section = Some(Role::Output);
            }
            if SEPARATORS.contains(&heading.text) || is_among(heading.text, &NOTES) {
                continue;
            }
            if let Some(stray) =
                body.iter().map(|row| spot(row, column)).find(|own| heading.text.is_empty() && !own.text.is_empty())
            {
                let help = "name the column, quote a cell that holds the separator, or put an empty row below a title";
                return Err(self
                    .error(stray, format_args!(": this cell has no name above it in row {}", header.line))
                    .with_help(help));
            }
            let prefixed = heading.text.split_once(':').and_then(|(word, rest)| Some((role(word.trim())?, rest)));
            let suffixed =
                || heading.text.strip_suffix(')')?.rsplit_once('(').and_then(|(rest, word)| Some((role(word)?, rest)));
            let arrow =
                || SEPARATORS.iter().find_map(|own| heading.text.strip_prefix(own)).map(|rest| (Role::Output, rest));
            let own = prefixed.or_else(suffixed).or_else(arrow);
            heading.text = own.map_or(heading.text, |own| own.1.trim());
            let of = |rows: &[&'g GridRow]| rows.iter().map(|row| spot(row, column)).collect_vec();
            self.lines.push(Line {
                heading,
                role: own.map(|own| own.0).or(section),
                declarations: of(&declarations),
                entries: of(&body),
            });
            self.is_marked |= own.is_some()
                || band.is_some()
                || before.is_some_and(|before| SEPARATORS.contains(&spot(header, before).text));
        }
        Ok(())
    }
}

fn is_cross(text: &str) -> bool {
    matches!(text, "X" | "x" | "✓" | "✔")
}
