//! What the conditions of a decision were, one time that it was evaluated.

/// The most conditions that one decision may have.
pub const MOST_CONDITIONS: usize = Bits::BITS as usize;

/// A bit for each condition of a decision.
pub(crate) type Bits = u128;

/// Each condition as true, false or not evaluated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Evaluation {
    pub(crate) known: Bits,
    /// A subset of `known`.
    pub(crate) truths: Bits,
}

impl Evaluation {
    /// Notes the value of a condition, which is below [`MOST_CONDITIONS`].
    #[inline]
    pub fn set(&mut self, condition: usize, truth: bool) {
        self.known |= 1 << condition;
        self.truths = self.truths & !(1 << condition) | Bits::from(truth) << condition;
    }

    /// The value of a condition, if it was evaluated.
    pub fn get(self, condition: usize) -> Option<bool> {
        (self.known >> condition & 1 == 1).then_some(self.truths >> condition & 1 == 1)
    }

    /// All of `count` conditions evaluated.
    pub(crate) fn whole(truths: Bits, count: usize) -> Evaluation {
        Evaluation { known: first(count), truths }
    }

    /// Such as `TF-`.
    pub(crate) fn letters(self, count: usize) -> String {
        (0..count).map(|condition| letter(self.get(condition))).collect()
    }

    pub(crate) fn of_letters(letters: &str, count: usize) -> Option<Evaluation> {
        let value = |own| [Some(true), Some(false), None].into_iter().find(|&value| letter(value) == own);
        (letters.len() == count).then(|| letters.chars().map(value).collect())?
    }
}

impl FromIterator<Option<bool>> for Evaluation {
    fn from_iter<I: IntoIterator<Item = Option<bool>>>(values: I) -> Evaluation {
        let mut evaluation = Evaluation::default();
        for (condition, value) in values.into_iter().enumerate() {
            value.into_iter().for_each(|truth| evaluation.set(condition, truth));
        }
        evaluation
    }
}

pub(crate) fn letter(value: Option<bool>) -> char {
    value.map_or('-', |truth| if truth { 'T' } else { 'F' })
}

/// The first `count` conditions.
pub(crate) fn first(count: usize) -> Bits {
    Bits::MAX.unbounded_shr(Bits::BITS - count as u32)
}

/// The conditions in `bits`, ascending.
pub(crate) fn each(mut bits: Bits) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let condition = (bits != 0).then_some(bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(condition)
    })
}
