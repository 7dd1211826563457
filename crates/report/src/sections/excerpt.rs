//! A program's output, with the lines of a diff in their colours.

use itertools::Itertools;
use maud::{Markup, html};

use crate::wording::{cut, printable};

const MOST_CHARACTERS: usize = 2000;

/// Output that merely has a dash at the start of a line is no diff.
pub(super) fn is_diff(text: &str) -> bool {
    text.lines().take(2).any(|line| line.starts_with("@@ "))
}

pub(super) fn excerpt(text: &str) -> Markup {
    let lines =
        text.lines().map(|line| cut(&line.split('\t').map(printable).join("\t"), MOST_CHARACTERS)).collect_vec();
    if !is_diff(text) {
        return html! { pre tabindex="0" { (lines.join("\n")) } };
    }
    let runs = lines.chunk_by(|one, other| one.chars().next() == other.chars().next()).collect_vec();
    // Lines that take each other's places one for one.
    let counterpart = |at: Option<usize>, sign: char, own: &[String]| {
        runs.get(at?).copied().filter(|run| run.len() == own.len() && run[0].starts_with(sign))
    };
    html! {
        pre.diff tabindex="0" {
            @for (at, run) in runs.iter().enumerate() {
                @for (place, line) in run.iter().enumerate() {
                    @match line.chars().next() {
                        Some('-') => del { (marked(line, counterpart(Some(at + 1), '+', run).map(|own| &own[place]))) },
                        Some('+') => ins {
                            (marked(line, counterpart(at.checked_sub(1), '-', run).map(|own| &own[place])))
                        },
                        Some('@') => span.hunk { (line) "\n" },
                        _ => span { (line) "\n" },
                    }
                }
            }
        }
    }
}

/// Marks what lies between the start and the end that two lines share. Both begin with a sign.
fn marked(line: &str, other: Option<&String>) -> Markup {
    fn shared(one: impl Iterator<Item = char>, other: impl Iterator<Item = char>) -> usize {
        one.zip(other).take_while(|(one, other)| one == other).map(|(one, _)| one.len_utf8()).sum()
    }
    let Some(other) = other else { return html! { (line) "\n" } };
    let start = 1 + shared(line[1..].chars(), other[1..].chars());
    let end = line.len() - shared(line[start..].chars().rev(), other[start..].chars().rev());
    html! { (line[..start]) mark { (line[start..end]) } (line[end..]) "\n" }
}
