//! The owed combinations that no row holds.

use crate::shape::{Cell, Shape};

/// The number of a gap, which stays the same while the gap is open.
pub type Gap = u32;

/// The missing combinations, with their weights, in a list and by literal.
#[derive(Clone, Debug, Default)]
pub struct Gaps {
    arity: usize,
    /// The open gaps, then the numbers that are free to be used again.
    order: Vec<Gap>,
    open: usize,
    /// By gap: its place in `order`.
    places: Vec<u32>,
    /// By gap.
    pub weights: Vec<u32>,
    /// By gap, `arity` each, padded with the filler's.
    literals: Vec<u32>,
    /// By literal, except for the filler's; empty without an index.
    with_literal: Vec<Vec<Gap>>,
}

impl Gaps {
    /// Gaps that can be looked up by literal, which is cheap only while they are few.
    pub fn indexed(shape: &Shape, arity: usize) -> Gaps {
        Gaps { with_literal: vec![Vec::new(); shape.literals()], ..Gaps::plain(arity) }
    }

    pub fn plain(arity: usize) -> Gaps {
        Gaps { arity, ..Gaps::default() }
    }

    pub fn bytes(&self) -> u64 {
        (size_of::<u32>() * self.order.len() * (3 + self.arity)) as u64
    }

    #[inline]
    pub fn all(&self) -> &[Gap] {
        &self.order[..self.open]
    }

    #[inline]
    pub fn with_literal(&self, literal: usize) -> &[Gap] {
        &self.with_literal[literal]
    }

    #[inline]
    pub fn literals(&self, gap: Gap) -> &[u32] {
        &self.literals[gap as usize * self.arity..][..self.arity]
    }

    /// The cells of a gap, without the filler's.
    #[inline]
    pub fn cells(&self, shape: &Shape, gap: Gap) -> impl Iterator<Item = Cell> {
        self.literals(gap).iter().filter(|&&literal| literal != 0).map(|&literal| shape.cell(literal as usize))
    }

    pub fn open(&mut self, weight: u32, literals: impl Iterator<Item = usize>) -> Gap {
        if self.open == self.order.len() {
            self.order.push(self.open as Gap);
            self.places.push(self.open as u32);
            self.weights.push(0);
            self.literals.resize(self.order.len() * self.arity, 0);
        }
        let gap = self.order[self.open];
        self.open += 1;
        self.weights[gap as usize] = weight;
        let padded = literals.chain(std::iter::repeat(0));
        for (stored, literal) in self.literals[gap as usize * self.arity..][..self.arity].iter_mut().zip(padded) {
            *stored = literal as u32;
            if let Some(gaps) = self.with_literal.get_mut(literal).filter(|_| literal != 0) {
                gaps.push(gap);
            }
        }
        gap
    }

    /// Returns the gap's weight.
    pub fn close(&mut self, gap: Gap) -> u32 {
        for &literal in &self.literals[gap as usize * self.arity..][..self.arity] {
            if let Some(gaps) = self.with_literal.get_mut(literal as usize)
                && let Some(place) = gaps.iter().rposition(|&other| other == gap)
            {
                gaps.swap_remove(place);
            }
        }
        self.open -= 1;
        let (place, last) = (self.places[gap as usize], self.order[self.open]);
        self.order.swap(place as usize, self.open);
        self.places.swap(gap as usize, last as usize);
        self.weights[gap as usize]
    }
}
