//! Hides the parts of an output that a regular expression matches.

use std::borrow::Cow;
use std::ops::Range;

use regex::bytes::{Regex, RegexBuilder};
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson;
use regex_automata::util::prefilter::Prefilter;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input, MatchKind};

/// What a mask leaves in place of its match.
const MASKED: &[u8] = b"[masked]";

/// Only for a text of so many bytes is a [`Shortcut`] worth building.
const LONG: usize = 64 << 10;

#[derive(Clone, Debug)]
pub(super) struct Mask(Regex);

impl Mask {
    /// `^` and `$` match at each line.
    pub fn new(pattern: &str) -> Result<Mask, regex::Error> {
        RegexBuilder::new(pattern).multi_line(true).crlf(true).build().map(Mask)
    }

    pub fn apply<'t>(&self, text: Cow<'t, [u8]>) -> Cow<'t, [u8]> {
        let (mut masked, mut end) = (Vec::new(), 0);
        for found in self.matches(&text) {
            masked.extend_from_slice(&text[end..found.start]);
            masked.extend_from_slice(MASKED);
            end = found.end;
        }
        if masked.is_empty() {
            return text;
        }
        masked.extend_from_slice(&text[end..]);
        Cow::Owned(masked)
    }

    /// Whether two texts are the same between their matches. That shows them equal once masked, and copies neither.
    pub fn hides_all_differences(&self, old: &[u8], new: &[u8]) -> bool {
        self.gaps(old).eq(self.gaps(new))
    }

    fn gaps<'t>(&'t self, text: &'t [u8]) -> impl Iterator<Item = &'t [u8]> {
        let matches = self.matches(text).chain(std::iter::once(text.len()..text.len()));
        matches.scan(0, |end, found| Some(&text[std::mem::replace(end, found.end)..found.start]))
    }

    fn matches<'t>(&'t self, text: &'t [u8]) -> Box<dyn Iterator<Item = Range<usize>> + 't> {
        let Some(mut shortcut) = (text.len() >= LONG).then(|| Shortcut::new(self.0.as_str())).flatten() else {
            return Box::new(self.0.find_iter(text).map(|found| found.range()));
        };
        let mut end = 0;
        Box::new(std::iter::from_fn(move || {
            let start = shortcut.starts.find(text, (end..text.len()).into())?.start;
            // Trying one start after another could take quadratic time, so a miss is left to the whole search.
            let found = shortcut.match_at(text, start).or_else(|| Some(self.0.find_at(text, start)?.range()))?;
            end = found.end;
            Some(found)
        }))
    }
}

/// For a pattern whose matches all begin with one of a few texts, and so are never empty.
///
/// [`Regex`] finds a match's end, and then reads backwards for its start, often to the start of the line. This does not.
struct Shortcut {
    starts: Prefilter,
    automaton: DFA,
    cache: Cache,
}

impl Shortcut {
    fn new(pattern: &str) -> Option<Shortcut> {
        let tree = syntax::parse_with(pattern, &syntax::Config::new().utf8(false).multi_line(true).crlf(true)).ok()?;
        let starts = Prefilter::from_hir_prefix(MatchKind::LeftmostFirst, &tree)?;
        let states = thompson::Compiler::new().configure(thompson::Config::new().utf8(false)).build_from_hir(&tree);
        let automaton = DFA::builder().build_from_nfa(states.ok()?).ok()?;
        Some(Shortcut { starts, cache: automaton.create_cache(), automaton })
    }

    fn match_at(&mut self, text: &[u8], start: usize) -> Option<Range<usize>> {
        let input = Input::new(text).range(start..).anchored(Anchored::Yes);
        Some(start..self.automaton.try_search_fwd(&mut self.cache, &input).ok()??.offset())
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::seq::IndexedRandom;

    use super::*;

    #[test]
    fn a_long_text_is_masked_as_the_regex_crate_would() {
        let random = &mut rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
        let pieces: [&[u8]; 9] = [b"a", b"b", b"ab", b"A", b"1", b" ", b"\r\n", b"\xff", "é".as_bytes()];
        let text: Vec<u8> = (0..LONG).flat_map(|_| pieces.choose(random).unwrap().iter().copied()).collect();
        let quick = ["ab.*", "^a.*$", "a|ab", "ab|a", "(?i)a+1?", r"a\s+b", "a.*?1", r"(?-u)a\xff.", "[0-9]+", "a*b"];
        for pattern in quick.into_iter().chain([r"\bab\b", "a*", "", "a|", "$", ".b"]) {
            let mask = Mask::new(pattern).unwrap();
            assert!(Shortcut::new(pattern).is_some() || !quick.contains(&pattern), "{pattern}");
            assert!(mask.apply(Cow::Borrowed(&text)) == mask.0.replace_all(&text, MASKED), "{pattern}");
        }
    }
}
