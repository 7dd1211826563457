//! A few printable lines that show what went wrong, however large the outputs are.

use std::io::{self, BufRead, BufReader};

use bstr::ByteSlice;
use itertools::Itertools;
use similar::{Algorithm, ChangeTag};

use crate::{Execution, Output, STDERR, STDOUT};

const MOST_SHOWN_LINES: usize = 8;

const MOST_SHOWN_CHARACTERS: usize = 120;

/// How much of each output is looked at, around the first difference.
const WINDOW_BYTES: u64 = 32 << 10;
const WINDOW_LINES: usize = 200;

/// How much of a long line is shown before the first difference.
const LEAD_IN: u64 = 60;

/// The end of standard error, or else of standard output.
pub(crate) fn last_words(execution: &Execution) -> io::Result<String> {
    let Some(output) = [STDERR, STDOUT].iter().find_map(|&name| execution.outputs.get(name)) else {
        return Ok(String::new());
    };
    let tail = output.part(output.size().saturating_sub(WINDOW_BYTES), WINDOW_BYTES)?;
    Ok(ByteSlice::lines(tail.trim_ascii_end()).tail(MOST_SHOWN_LINES).map(shown).join("\n"))
}

/// The lines from the first difference on: `-` marks the old ones and `+` the new.
pub(crate) fn diff(old: &Output, new: &Output) -> io::Result<String> {
    let Parting { byte, line, line_start } = parting(old, new)?;
    let start = if byte - line_start > 3 * LEAD_IN / 2 { byte - LEAD_IN } else { line_start };
    let (old_part, new_part) = (old.part(start, WINDOW_BYTES)?, new.part(start, WINDOW_BYTES)?);
    if old_part.contains(&0) || new_part.contains(&0) {
        let sizes = format!("{} bytes instead of {}", new.size(), old.size());
        let sizes = if old.size() == new.size() { format!("{} bytes each", new.size()) } else { sizes };
        return Ok(format!("binary data, {sizes}; the first difference is at byte {byte}"));
    }
    let [old_lines, new_lines] =
        [&old_part, &new_part].map(|part| part.lines_with_terminator().take(WINDOW_LINES).collect_vec());
    let edits = similar::capture_diff_slices(Algorithm::Myers, &old_lines, &new_lines);
    let changes = edits.iter().flat_map(|edit| edit.iter_changes(&old_lines, &new_lines)).collect_vec();
    let last = changes.iter().rposition(|change| change.tag() != ChangeTag::Equal);
    let changes = &changes[..last.map_or(0, |last| last + 1)];
    // A long run of one kind would push the other side out of sight.
    let mut lines = Vec::new();
    for (tag, run) in &changes.iter().chunk_by(|change| change.tag()) {
        let (run, most) = (run.collect_vec(), if tag == ChangeTag::Equal { 1 } else { MOST_SHOWN_LINES / 2 - 1 });
        let most = if run.len() == most + 1 { most + 1 } else { most };
        lines.extend(run.iter().take(most).map(|change| match change.value().strip_suffix(b"\n") {
            Some(text) => format!("{tag}{}", shown(text)),
            None if change.value().len() > MOST_SHOWN_CHARACTERS => format!("{tag}{}", shown(change.value())),
            None => format!("{tag}{} (no newline)", shown(change.value())),
        }));
        lines.extend((run.len() > most).then(|| format!("{tag}...")));
    }
    if lines.len() > MOST_SHOWN_LINES + 1 {
        lines.splice(MOST_SHOWN_LINES.., ["...".to_owned()]);
    }
    let column = if start > line_start { format!(", from byte {}", start - line_start + 1) } else { String::new() };
    Ok(format!("@@ line {line}{column}: -expected +actual @@\n{}", lines.join("\n")))
}

/// Where two outputs first differ. Bytes count from 0, and lines from 1.
struct Parting {
    byte: u64,
    line: u64,
    line_start: u64,
}

fn parting(old: &Output, new: &Output) -> io::Result<Parting> {
    let (mut old, mut new) = (BufReader::new(old.reader(0)?), BufReader::new(new.reader(0)?));
    let mut at = Parting { byte: 0, line: 1, line_start: 0 };
    loop {
        let (one, other) = (old.fill_buf()?, new.fill_buf()?);
        let same = one.iter().zip(other).take_while(|(one, other)| one == other).count();
        if same == 0 {
            return Ok(at);
        }
        at.line += one[..same].iter().filter(|&&byte| byte == b'\n').count() as u64;
        at.line_start = one[..same].rfind_byte(b'\n').map_or(at.line_start, |end| at.byte + end as u64 + 1);
        at.byte += same as u64;
        old.consume(same);
        new.consume(same);
    }
}

/// Control characters and bytes that are no text are spelled out, so that they show and cannot steer a terminal.
fn shown(line: &[u8]) -> String {
    let mut text = String::new();
    for (count, (start, end, character)) in line.char_indices().enumerate() {
        match character {
            _ if count == MOST_SHOWN_CHARACTERS => return text + "...",
            '\u{fffd}'..='\u{ffff}' => text.extend(line[start..end].escape_ascii().map(char::from)),
            _ if character.is_control() => text.extend(character.escape_default()),
            _ => text.push(character),
        }
    }
    text
}
