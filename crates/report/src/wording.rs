//! Numbers and users' text as reports and messages give them.

use itertools::Either::{Left, Right};
use itertools::Itertools;
use serde_json::Value;

pub(crate) type Values = serde_json::Map<String, Value>;

/// A number with its thousands marked.
pub fn number(count: u64) -> String {
    count.to_string().as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).join(",")
}

/// "1 test", "2 tests".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", number(count), if count == 1 { "" } else { "s" })
}

/// A duration, to three digits or to the second.
pub fn seconds(seconds: f64) -> String {
    let decimals = [100.0, 10.0, 1.0].into_iter().take_while(|&least| seconds < least).count();
    format!("{seconds:.decimals$} s")
}

/// Users' text with its control characters spelled out, so that it keeps to its line and cannot steer a terminal.
pub fn printable(text: &str) -> String {
    if !text.contains(char::is_control) {
        return text.to_owned();
    }
    let shown = |c: char| if c.is_control() { Left(c.escape_default()) } else { Right(std::iter::once(c)) };
    text.chars().flat_map(shown).collect()
}

/// A JSON value as a cell shows it: text without its quotes.
pub(crate) fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// "OS=Linux, Browser=Firefox".
pub(crate) fn settings(values: &Values) -> String {
    values.iter().map(|(name, value)| format!("{name}={}", plain(value))).join(", ")
}

/// At most `most` characters, and a mark if there were more.
pub(crate) fn cut(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}
