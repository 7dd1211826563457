//! The summary for a pull request.
//!
//! Backslashes would keep markup out, but not mentions, references to issues and bare links, which forges find in the
//! rendered text. They leave code alone, so all that is not plainly a word goes into a code span.

use itertools::Itertools;

use crate::Page;
use crate::wording::{cut, number, printable};

/// What every summary starts with, by which a bot can find its earlier comment.
pub(crate) const MARK: &str = "<!-- fewest report -->";

/// How many items of a list a summary shows.
pub(crate) const MOST_ITEMS: usize = 5;

/// GitHub refuses comments of more than 65,536 characters.
const MOST_BYTES: usize = 60_000;

const MOST_CHARACTERS: usize = 300;
const MOST_LINES: usize = 12;

pub(crate) fn summary(page: &Page) -> String {
    let sign = if page.is_well { "✅" } else { "❌" };
    let mut facts = vec![format!("{} on {}", code(&format!("fewest {}", page.command)), code(&page.subject))];
    facts.extend(page.shares.iter().map(|share| format!("{} {}", number(share.count), prose(&share.name))));
    let mut text = format!("{MARK}\n### {sign} {}\n\n{}\n", prose(&page.headline), facts.join(" · "));
    let warnings = page.warnings.iter().take(MOST_ITEMS).map(|warning| format!("> **Warning:** {}", prose(warning)));
    for block in warnings.chain(page.sections.iter().flat_map(|section| section.drawing().markdown())) {
        if text.len() + block.len() > MOST_BYTES {
            return text + "\nThe page has more.\n";
        }
        text += &format!("\n{block}\n");
    }
    text
}

/// Text within a line, which must not be that line's start.
pub(crate) fn prose(text: &str) -> String {
    let is_plain = |word: &str| {
        let inner = word.trim_start_matches('(').trim_end_matches([':', ',', '.', ';', ')']);
        let is_link = inner.to_lowercase().contains("www.") || inner.to_lowercase().starts_with("gh-");
        !is_link && inner.chars().all(|c| c.is_alphanumeric() || ",.%'-=/".contains(c))
    };
    let text = cut(&printable(text), MOST_CHARACTERS);
    let runs = text.split(' ').chunk_by(|word| is_plain(word));
    runs.into_iter()
        .map(|(is_plain, mut words)| if is_plain { words.join(" ") } else { code(&words.join(" ")) })
        .join(" ")
}

/// A code span.
pub(crate) fn code(text: &str) -> String {
    let text = cut(&printable(text), MOST_CHARACTERS);
    let ticks = "`".repeat(longest_ticks(&text) + 1);
    let pad = if text.is_empty() || text.starts_with(['`', ' ']) || text.ends_with(['`', ' ']) { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// A code block of the first lines.
pub(crate) fn fenced(language: &str, text: &str) -> String {
    let mut lines = text.lines().take(MOST_LINES).map(|line| cut(&printable(line), 4 * MOST_CHARACTERS)).collect_vec();
    lines.extend(text.lines().nth(MOST_LINES).map(|_| "…".to_owned()));
    let ticks = "`".repeat(longest_ticks(text).max(2) + 1);
    format!("{ticks}{language}\n{}\n{ticks}", lines.join("\n"))
}

/// A bold heading over the first of `total` items. Each item starts with a word of ours or with a code span.
pub(crate) fn list(heading: &str, items: impl Iterator<Item = String>, total: usize) -> String {
    let mut lines = items.take(MOST_ITEMS).map(|item| format!("- {item}")).collect_vec();
    lines.extend((total > lines.len()).then(|| format!("- and {} more", number((total - lines.len()) as u64))));
    format!("#### {}\n\n{}", prose(heading), lines.join("\n"))
}

fn longest_ticks(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}
