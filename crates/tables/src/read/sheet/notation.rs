//! Turns what analysts write in cells into FEEL.

use std::sync::LazyLock;

use fewest_model::{Diagnostic, Grid};
use regex_lite::{Captures, Regex};

use crate::language::Parsed;
use crate::value::Kind;

macro_rules! pattern {
    ($pattern:expr) => {{
        static PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new($pattern).expect("the pattern is valid"));
        &*PATTERN
    }};
}

/// How a file writes its numbers.
#[derive(Clone, Copy)]
pub(super) struct Notation {
    /// Cells that semicolons separate may have decimal commas.
    has_decimal_commas: bool,
    /// If any has, a point may mark thousands.
    shows_decimal_commas: bool,
    /// Whether digits are text in the line at hand, as postcodes are.
    has_codes: bool,
}

impl Notation {
    pub fn of(grid: &Grid) -> Notation {
        let pair = grid.rows.iter().find_map(|row| row.cells.first().zip(row.cells.get(1)));
        let has_decimal_commas =
            pair.is_some_and(|(one, next)| grid.source.text()[one.span.end..next.span.start].contains(';'));
        Notation {
            has_decimal_commas,
            shows_decimal_commas: has_decimal_commas && pattern!(r"\d,\d").is_match(grid.source.text()),
            has_codes: false,
        }
    }

    /// The notation of a line with these cells and this type. Digits are text if it says so, or if zeros lead any.
    pub fn for_line<'c>(self, mut cells: impl Iterator<Item = &'c str> + Clone, kind: Option<Kind>) -> Notation {
        let has_zeros = cells
            .clone()
            .flat_map(|cell| cell.split(", "))
            .any(|own| own.len() > 1 && own.starts_with('0') && are_codes(own));
        let has_codes = match kind {
            Some(kind) => kind == Kind::Text,
            None => {
                has_zeros && cells.all(|cell| are_codes(cell) || !cell.contains(['<', '>', '≤', '≥', '.', '+', '*']))
            }
        };
        Notation { has_codes, ..self }
    }

    /// The cell in FEEL. In a test, `18-25` and `65+` are ranges.
    pub fn feel(self, cell: &str, is_test: bool) -> Parsed<String> {
        if self.has_codes && are_codes(cell) {
            return Ok(format!("\"{}\"", cell.replace(", ", "\", \"")));
        }
        if cell.bytes().all(|byte| byte.is_ascii_digit() || b"<>=[]() ".contains(&byte))
            && !cell.contains("<>")
            && !cell.contains("=<")
            && !cell.contains("=>")
        {
            return Ok(cell.to_owned());
        }
        let mut cell = cell.replace(['“', '”', '„', '«', '»'], "\"");
        if !cell.contains('"') && cell.contains(['\'', '‘', '’', '‚']) {
            cell = pattern!(r"(^|[\s,(=])['‘‚](.*?)['’‘]($|[\s,)])").replace_all(&cell, "$1\"$2\"$3").into_owned();
        }
        // Every other piece is within quotes.
        let pieces = cell
            .split('"')
            .enumerate()
            .map(|(at, piece)| if at % 2 == 0 { self.outside_quotes(piece, is_test) } else { Ok(piece.to_owned()) });
        let text = pieces.collect::<Parsed<Vec<_>>>()?.join("\"");
        if !is_test || text.starts_with(['[', '(', '"']) {
            return Ok(text);
        }
        if pattern!(r"^\d+(-\d+){2,}$").is_match(&text) {
            return Ok(format!("\"{text}\""));
        }
        let range = pattern!(
            r#"(^|,\s*)(-?\d+(?:\.\d+)?(?:e-2)?|@"[^"]*")\s*(?:\.\.|-|to)\s*(-?\d+(?:\.\d+)?(?:e-2)?|@"[^"]*")"#
        );
        Ok(pattern!(r"^(-?[\d.]+)\s*\+$").replace(&range.replace_all(&text, "$1[$2..$3]"), ">= $1").into_owned())
    }

    fn outside_quotes(self, text: &str, is_test: bool) -> Parsed<String> {
        let signs = [
            ("≤", "<="),
            ("≥", ">="),
            ("≠", "!="),
            ("<>", "!="),
            ("=<", "<="),
            ("=>", ">="),
            ("×", "*"),
            ("−", "-"),
            ("–", "-"),
            ("…", ".."),
            ("\u{a0}", " "),
        ];
        let mut text =
            signs.iter().fold(
                text.to_owned(),
                |text, (sign, plain)| if text.contains(sign) { text.replace(sign, plain) } else { text },
            );
        if !text.contains([',', '%', '/', '-', ':'])
            && (!text.contains('.') || !self.shows_decimal_commas && text.replace("..", "").matches('.').count() < 2)
        {
            return Ok(text);
        }
        let mut doubt = None;
        text = pattern!(r"\b(\d{1,2})([./])(\d{1,2})[./](\d{4})\b")
            .replace_all(&text, |date: &Captures| {
                let [first, second] = [1, 3].map(|at| date[at].parse().unwrap_or(0u32));
                if &date[2] == "/" && first <= 12 && second <= 12 && first != second {
                    doubt = Some(format!("`{}` may start with the day or the month; write it as 2024-12-31", &date[0]));
                }
                let (day, month) = if &date[2] == "/" && second > 12 { (second, first) } else { (first, second) };
                format!("{}-{month:02}-{day:02}", &date[4])
            })
            .into_owned();
        let is_compared = text.contains(['<', '>', '=', '[', '-', '%']) || !is_test;
        text = pattern!(r"\d+(?:[.,]\d+)+").replace_all(&text, |number: &Captures| {
            let number = &number[0];
            let is_grouped = pattern!(r"^[1-9]\d{0,2}(,\d{3})+(\.\d+)?$").is_match(number);
            if self.has_decimal_commas && pattern!(r"^(\d+|\d{1,3}(\.\d{3})+),\d+$").is_match(number) {
                return number.replace('.', "").replace(',', ".");
            } else if self.shows_decimal_commas && pattern!(r"^[1-9]\d{0,2}(\.\d{3})+$").is_match(number) {
                doubt = Some(format!("the point in `{number}` may mark thousands or decimals; write the number without it, or with a comma"));
            } else if is_grouped || number.matches(',').count() == 1 && !text.contains('(') && (is_compared || number.starts_with("0,")) {
                doubt = Some(format!("the comma in `{number}` may mark thousands, decimals or a list; write 1000, 1.5, or a space after the comma"));
            }
            number.to_owned()
        }).into_owned();
        text = pattern!(r"([\d.]*\d)\s*%").replace_all(&text, "${1}e-2").into_owned();
        let moment = pattern!(r"\b(\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?Z?)?|\d\d?:\d\d(?::\d\d)?)");
        doubt.map_or_else(
            || Ok(moment.replace_all(&text, "@\"$1\"").into_owned()),
            |message| Err(Diagnostic::error(message)),
        )
    }
}

fn are_codes(cell: &str) -> bool {
    cell.split(", ").all(|code| !code.is_empty() && code.bytes().all(|byte| byte.is_ascii_digit()))
}

/// Whether a cell that is no valid FEEL can be taken for text, and is not a test or formula with a mistake in it.
pub(super) fn is_prose(text: &str) -> bool {
    !text.starts_with(['[', '(', ']', '#', '@', '!', '?'])
        && !text.contains(['"', '<', '>', '=', '*'])
        && !text.contains("..")
        && !pattern!(r"\w\(| \+ ").is_match(text)
}
