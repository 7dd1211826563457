//! Compares texts whose numbers may differ a little.

use std::ops::Range;

use bstr::ByteSlice;
use itertools::{EitherOrBoth, Itertools};

/// How far numbers may be apart. The larger of the two counts.
#[derive(Clone, Copy)]
pub(super) struct Tolerance {
    pub absolute: f64,
    pub relative: f64,
}

impl Tolerance {
    /// `new`, with each line that is near enough replaced by the old one, so that a diff shows only the others.
    /// `None` if that gives `old`.
    pub fn settled(self, old: &[u8], new: &[u8]) -> Option<Vec<u8>> {
        let pairs = old.lines_with_terminator().zip_longest(new.lines_with_terminator());
        let mut lines = pairs.map(|pair| match pair {
            EitherOrBoth::Both(old, new) if self.is_near(old, new) => Ok(old),
            pair => Err(pair.right().unwrap_or_default()),
        });
        let mut agreed = 0;
        let first = lines.find_map(|line| line.map(|old| agreed += old.len()).err())?;
        let mut settled = [&old[..agreed], first].concat();
        lines.for_each(|(Ok(line) | Err(line))| settled.extend_from_slice(line));
        Some(settled)
    }

    /// Whether two lines are the same but for numbers within the tolerance.
    fn is_near(self, mut old: &[u8], mut new: &[u8]) -> bool {
        loop {
            let shared = shared_length(old, new);
            if shared == old.len().max(new.len()) {
                return true;
            }
            // Tokens are slow beside a comparison of bytes, so they start at the word that differs.
            let word = old[..shared].iter().rposition(|&byte| !is_in_token(byte)).map_or(0, |at| at + 1);
            let start = padding_start(old, word);
            (old, new) = (&old[start..], &new[start..]);
            let unshared = old.len() + start - shared;
            while old.len() >= unshared {
                let Some((one, other)) = token(old).zip(token(new)) else { return old == new };
                let is_near = self.are_near(&old[one.clone()], &new[other.clone()]) == Some(true);
                if !is_near || !old[..one.start].iter().eq(&new[..other.start]) {
                    return false;
                }
                (old, new) = (&old[one.end..], &new[other.end..]);
            }
        }
    }

    fn are_near(self, old: &[u8], new: &[u8]) -> Option<bool> {
        let (old, new) = (old.trim_ascii_start(), new.trim_ascii_start());
        if old == new {
            return Some(true);
        }
        let (one, other) = (value(old)?, value(new)?);
        let size = one.abs().max(other.abs());
        // Long whole numbers would round to the same float. Others get the slack of that rounding: 1.1 - 1.0 > 0.1.
        let whole = |text: &[u8]| (!text.contains(&b'.')).then(|| text.to_str().ok()?.parse().ok())?;
        let distance = whole(old).and_then(|old| Some(i128::abs_diff(old, whole(new)?) as f64));
        let distance = distance.unwrap_or((one - other).abs() - size * f64::EPSILON);
        Some(size.is_finite() && distance <= self.absolute.max(self.relative * size))
    }
}

fn value(token: &[u8]) -> Option<f64> {
    token.to_str().ok()?.parse().ok()
}

/// How many bytes two texts share at their start.
fn shared_length(one: &[u8], other: &[u8]) -> usize {
    let words = one.as_chunks::<8>().0.iter().zip(other.as_chunks::<8>().0);
    let start = 8 * words.take_while(|(one, other)| one == other).count();
    start + one[start..].iter().zip(&other[start..]).take_while(|(one, other)| one == other).count()
}

/// Whether a byte can stand in a token after its padding.
fn is_in_token(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'+' | b'-')
}

fn padding_start(text: &[u8], end: usize) -> usize {
    text[..end].iter().rposition(|&byte| byte != b' ').map_or(0, |at| at + 1)
}

/// The first name or version, whose digits are text; or number, with the padding that aligns it.
fn token(text: &[u8]) -> Option<Range<usize>> {
    let after = |at: usize, one: u8, other: u8| text.get(at).filter(|&&own| own == one || own == other).map(|_| at + 1);
    let signed = |at: usize| after(at, b'-', b'+').unwrap_or(at);
    let digits =
        |at: usize| Some(at + text[at..].iter().take_while(|own| own.is_ascii_digit()).count()).filter(|&end| end > at);
    let fraction = |at: usize| digits(after(at, b'.', b'.')?);
    let fractions = |at: usize| std::iter::successors(Some(at), |&at| fraction(at)).last().unwrap_or(at);
    (0..text.len()).filter(|&start| is_in_token(text[start])).find_map(|start| {
        if text[start].is_ascii_alphabetic() || text[start] == b'_' {
            let name = text[start..].iter().take_while(|&&own| own.is_ascii_alphanumeric() || own == b'_');
            return Some(start..fractions(start + name.count()));
        }
        let whole = digits(signed(start));
        let end = fraction(whole.unwrap_or(signed(start))).or(whole)?;
        let version = fraction(end).filter(|_| text[start].is_ascii_digit()).map(fractions);
        let end = version.or_else(|| digits(signed(after(end, b'e', b'E')?))).unwrap_or(end);
        Some(padding_start(text, start)..end)
    })
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand::seq::IndexedRandom;

    use super::*;

    #[test]
    fn tokens_are_those_of_their_regular_expression() {
        let pattern =
            r"(?-u)[A-Za-z_]\w*(?:\.\d+)*| *(?:\d+(?:\.\d+){2,}|[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][-+]?\d+)?)";
        let pattern = regex::bytes::Regex::new(pattern).unwrap();
        let random = &mut rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(1);
        for length in (0..12).cycle().take(60_000) {
            let text = (0..length).map(|_| *b"011279....  -+eEx_,\xff".choose(random).unwrap()).collect_vec();
            assert_eq!(token(&text), pattern.find(&text).map(|own| own.range()), "{:?}", text.as_bstr());
        }
    }
}
