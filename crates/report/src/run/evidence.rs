//! What a folder holds beyond its report: whole outputs and sounds. A page does without what cannot be read.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use fewest_run::{Execution, Results, STDERR, STDOUT};
use itertools::Itertools;

use super::Run;
use crate::{Card, Sounds};

/// The largest output that is shown as text, and the most lines that are compared and that are shown.
const MOST_TEXT_BYTES: u64 = 1 << 20;
const MOST_COMPARED_LINES: usize = 5000;
const MOST_SHOWN_LINES: usize = 200;

/// What all longer outputs of a page may take, and all its players.
const ROOM_FOR_TEXT: usize = 2 << 20;
const ROOM_FOR_PLAYERS: usize = 16 << 20;

/// The output in which a plugin's execution has its WAV file.
const SOUND: &str = "sound";

pub(super) struct Evidence<'a> {
    results: Option<&'a Results>,
    reference: Option<&'a Results>,
    sounds: Option<&'a Path>,
    /// With masks or a tolerance, a plain diff would show what does not count.
    is_exact: bool,
    room_for_text: usize,
    room_for_players: usize,
}

fn bytes(mut file: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).map(|_| bytes)
}

pub(super) fn first_run(results: &Results, id: &str) -> Option<fewest_run::Run> {
    (results.runs(id) > 0).then(|| results.run(id, 0).ok())?
}

impl<'a> Evidence<'a> {
    pub fn new(&Run { results, reference, sounds, has_other_criteria, .. }: &Run<'a>) -> Evidence<'a> {
        let mut criteria = results.iter().chain(&reference).map(|own| &own.manifest().criteria);
        let is_exact = !has_other_criteria
            && criteria.all(|own| own.masks.is_empty() && own.tolerance.or(own.relative_tolerance).is_none());
        Evidence {
            results,
            reference,
            sounds,
            is_exact,
            room_for_text: ROOM_FOR_TEXT,
            room_for_players: ROOM_FOR_PLAYERS,
        }
    }

    /// Adds the outputs of the test with this `id`, whose WAV files have this `stem`.
    pub fn illustrate(&mut self, mut card: Card, id: &str, detail: &str, stem: &str) -> Card {
        let own = self.results.and_then(|results| first_run(results, id));
        let (new, old) = own.map_or((None, None), |run| (Some(run.execution), run.judgement.reference));
        let old = self.reference.map_or(old, |results| Some(first_run(results, id)?.execution));
        // The files come first: where only the old build's state makes a difference, the log has an equal sound.
        let wavs = match ["old", "new"].map(|side| self.written(&format!("{stem}-{side}.wav"))) {
            [None, None] => [&old, &new].map(|own| Some(own.as_ref()?.outputs.get(SOUND)?.bytes().ok()?.into_owned())),
            wavs => wavs,
        };
        card.sounds = Sounds::new(wavs[0].as_deref(), wavs[1].as_deref(), &mut self.room_for_players);
        if card.sounds.as_ref().is_some_and(Sounds::can_be_played) {
            // That line names files on the machine of the run.
            card.excerpt = card.excerpt.lines().filter(|line| !line.starts_with("listen: ")).join("\n");
        }
        let Some(new) = new else { return card };
        let texts =
            match detail.strip_prefix("differs in ").filter(|own| *own == STDOUT || new.outputs.contains_key(*own)) {
                Some(name) => Vec::from_iter(old.filter(|_| self.is_exact).and_then(|old| diff(name, &old, &new))),
                None => [STDERR, STDOUT].iter().filter_map(|name| tail(name, &new)).collect(),
            };
        for (heading, text) in texts.into_iter().filter(|own| own.1.trim() != card.excerpt.trim()) {
            let size = text.len();
            card.outputs.extend((size <= self.room_for_text).then_some((heading, text)));
            self.room_for_text = self.room_for_text.saturating_sub(size);
        }
        card
    }

    /// The WAV files in a folder are those of its own comparison, and of no later one.
    fn written(&self, name: &str) -> Option<Vec<u8>> {
        match self.sounds {
            Some(folder) => fs::read(folder.join(name)).ok(),
            None => {
                self.results.filter(|_| self.reference.is_none())?.file(&format!("sounds/{name}")).and_then(bytes).ok()
            }
        }
    }
}

/// A stream that stayed empty is not listed.
fn text(name: &str, execution: &Execution) -> Option<String> {
    let Some(output) = execution.outputs.get(name) else { return Some(String::new()) };
    let bytes = (output.size() <= MOST_TEXT_BYTES).then(|| output.bytes().ok())??;
    (!bytes.contains(&0)).then(|| String::from_utf8_lossy(&bytes).into_owned())
}

fn diff(name: &str, old: &Execution, new: &Execution) -> Option<(String, String)> {
    let is_short = |text: &String| text.lines().count() <= MOST_COMPARED_LINES;
    let (old, new) = (text(name, old).filter(is_short)?, text(name, new).filter(is_short)?);
    let whole = similar::TextDiff::from_lines(&old, &new).unified_diff().to_string();
    let is_cut = whole.lines().count() > MOST_SHOWN_LINES;
    let heading = format!("{} diff of {name}", if is_cut { "The start of the" } else { "The whole" });
    (!whole.is_empty()).then(|| (heading, whole.split_inclusive('\n').take(MOST_SHOWN_LINES).collect()))
}

fn tail(name: &str, execution: &Execution) -> Option<(String, String)> {
    let text = text(name, execution).filter(|text| !text.trim().is_empty())?;
    let heading = format!("{} of {name}", if text.lines().count() > MOST_SHOWN_LINES { "The end" } else { "All" });
    Some((heading, text.lines().tail(MOST_SHOWN_LINES).join("\n")))
}
