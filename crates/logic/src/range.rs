//! Interval arithmetic on whole numbers.

use crate::Arithmetic;

/// The whole numbers from `least` to `most`; none if `least` is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Range {
    pub least: i128,
    pub most: i128,
}

impl Range {
    pub const ALL: Range = Range::new(i128::MIN, i128::MAX);
    /// False and true, as 0 and 1.
    pub const EITHER: Range = Range::new(0, 1);

    pub const fn new(least: i128, most: i128) -> Range {
        Range { least, most }
    }

    pub const fn only(number: i128) -> Range {
        Range::new(number, number)
    }

    /// What fits in so many bits, of which there are 1 to 127, or 128 if signed.
    pub fn of_type(bits: u32, signed: bool) -> Range {
        let most = i128::MAX.checked_shr(127 + u32::from(signed) - bits).unwrap_or(0);
        Range::new(if signed { !most } else { 0 }, most)
    }

    pub fn around(numbers: [i128; 4]) -> Range {
        numbers.into_iter().map(Range::only).fold(Range::only(numbers[0]), Range::joined)
    }

    pub fn is_empty(self) -> bool {
        self.least > self.most
    }

    pub fn single(self) -> Option<i128> {
        (self.least == self.most).then_some(self.least)
    }

    pub fn contains(self, number: i128) -> bool {
        self.least <= number && number <= self.most
    }

    pub fn common(self, other: Range) -> Range {
        Range::new(self.least.max(other.least), self.most.min(other.most))
    }

    pub fn joined(self, other: Range) -> Range {
        Range::new(self.least.min(other.least), self.most.max(other.most))
    }

    /// The greatest distance from 0.
    pub fn size(self) -> Option<i128> {
        Some(self.most.max(self.least.checked_neg()?))
    }

    /// The distances from 0.
    pub fn sizes(self) -> Option<Range> {
        Some(Range::new(self.least.max(self.most.checked_neg()?).max(0), self.size()?))
    }

    /// The bits that two's complement needs.
    pub fn width(self) -> usize {
        (i128::BITS + 1 - self.most.max(!self.least).leading_zeros()) as usize
    }

    /// Bounds on the exact result of an operation, if they fit. A zero divisor gives 0.
    pub fn compute(self, operation: Arithmetic, other: Range) -> Option<Range> {
        let (Range { least: a, most: b }, Range { least: c, most: d }) = (self, other);
        let corners = |apply: fn(i128, i128) -> Option<i128>| {
            Some(Range::around([apply(a, c)?, apply(a, d)?, apply(b, c)?, apply(b, d)?]))
        };
        match operation {
            Arithmetic::Add => Some(Range::new(a.checked_add(c)?, b.checked_add(d)?)),
            Arithmetic::Subtract => Some(Range::new(a.checked_sub(d)?, b.checked_sub(c)?)),
            Arithmetic::Multiply => corners(i128::checked_mul),
            Arithmetic::Divide if c == d && c > 0 => Some(Range::new(a / c, b / c)),
            Arithmetic::Divide if !other.contains(0) => corners(i128::checked_div),
            Arithmetic::Divide if c >= 0 => Some(self.joined(Range::only(0))),
            Arithmetic::Divide => self.size().map(|size| Range::new(-size, size)),
            Arithmetic::Remainder if c == d && c > 0 && a / c == b / c => Some(Range::new(a % c, b % c)),
            Arithmetic::Remainder if self.size().zip(other.sizes()).is_some_and(|(size, by)| size < by.least) => {
                Some(self)
            }
            Arithmetic::Remainder => {
                let most = other.size().map_or(i128::MAX, |size| (size - 1).max(0));
                Some(Range::new(a.clamp(-most, 0), b.clamp(0, most)))
            }
        }
    }

    /// The numbers whose product with `factor`, which is not 0, lies in this range.
    pub fn before_scaling(self, factor: i128) -> Range {
        let negated = Range::new(self.most.saturating_neg(), self.least.saturating_neg());
        let (Range { least, most }, factor) = (if factor < 0 { negated } else { self }, factor.abs());
        if factor == 1 {
            return Range::new(least, most);
        }
        Range::new(least.div_euclid(factor) + i128::from(least.rem_euclid(factor) != 0), most.div_euclid(factor))
    }
}
