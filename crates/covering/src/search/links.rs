//! Numbers the combinations on some sets of columns, and lists for each column the sets that it is in.

use fewest_logic::Level;

use crate::shape::{Cell, FILLER, Shape};

/// An index of sets. The number of a combination is its *slot*; a set's slots are in the order of `Shape::rank`.
#[derive(Clone, Debug)]
pub struct Links {
    pub arity: usize,
    pub slots: usize,
    /// For each set: its first slot, then `arity` pairs of a column and what one level of it adds to the slot.
    sets: Vec<u32>,
    /// By column, for each of its sets: the first slot, the column's own stride, then pairs as in `sets` for the others.
    by_column: Vec<Vec<u32>>,
}

/// A set of columns: its first slot, and pairs of a column and a stride.
#[derive(Clone, Copy)]
pub struct SetEntry<'a> {
    pub first: usize,
    pub pairs: &'a [u32],
}

impl SetEntry<'_> {
    /// The slot of the combination that a row holds, with any column left out of `pairs` at level 0.
    #[inline(always)]
    pub fn slot(self, levels: &[Level]) -> usize {
        let offsets = self.pairs.chunks_exact(2).map(|pair| usize::from(levels[pair[0] as usize]) * pair[1] as usize);
        self.first + offsets.sum::<usize>()
    }

    #[inline(always)]
    pub fn columns(self) -> impl Iterator<Item = usize> {
        self.pairs.chunks_exact(2).map(|pair| pair[0] as usize)
    }
}

impl Links {
    pub fn new(shape: &Shape, arity: usize) -> Links {
        Links { arity, slots: 0, sets: Vec::new(), by_column: vec![Vec::new(); shape.columns()] }
    }

    pub fn len(&self) -> usize {
        self.sets.len() / (1 + 2 * self.arity)
    }

    /// The memory that one set takes here.
    pub fn bytes_per_set(arity: usize) -> usize {
        size_of::<u32>() * (1 + 2 * arity + 2 * arity * arity)
    }

    pub fn add(&mut self, shape: &Shape, columns: &[usize]) {
        let (record, mut stride) = (self.sets.len(), shape.product(columns));
        let first = self.slots as u32;
        self.slots += stride;
        self.sets.push(first);
        for column in columns.iter().copied().chain(std::iter::repeat(FILLER)).take(self.arity) {
            stride /= shape.size(column);
            self.sets.extend([column as u32, stride as u32]);
        }
        let pairs = &self.sets[record + 1..];
        for (place, &column) in columns.iter().enumerate() {
            let others = pairs[..2 * place].iter().chain(&pairs[2 * place + 2..]);
            self.by_column[column].extend([first, pairs[2 * place + 1]].iter().chain(others));
        }
    }

    #[inline(always)]
    pub fn set(&self, index: usize) -> SetEntry<'_> {
        let record = &self.sets[index * (1 + 2 * self.arity)..][..1 + 2 * self.arity];
        SetEntry { first: record[0] as usize, pairs: &record[1..] }
    }

    pub fn sets(&self) -> impl Iterator<Item = SetEntry<'_>> {
        (0..self.len()).map(|index| self.set(index))
    }

    /// The sets on a column: the column's stride, and the set without it. A constant `arity` unrolls the callers' loops.
    #[inline(always)]
    pub fn on(&self, arity: usize, column: usize) -> impl ExactSizeIterator<Item = (usize, SetEntry<'_>)> + Clone {
        let links = self.by_column[column].chunks_exact(2 * arity);
        links.map(|link| (link[1] as usize, SetEntry { first: link[0] as usize, pairs: &link[2..] }))
    }

    /// The set that `on` gives at `index`.
    #[inline(always)]
    pub fn on_at(&self, arity: usize, column: usize, index: usize) -> SetEntry<'_> {
        let link = &self.by_column[column][index * 2 * arity..][..2 * arity];
        SetEntry { first: link[0] as usize, pairs: &link[2..] }
    }

    /// The cells of a slot's combination, without the filler's.
    pub fn cells(&self, shape: &Shape, slot: usize) -> Vec<Cell> {
        let (mut low, mut high) = (0, self.len());
        while high - low > 1 {
            let middle = low.midpoint(high);
            (low, high) = if self.set(middle).first <= slot { (middle, high) } else { (low, middle) };
        }
        let (set, mut cells) = (self.set(low), Vec::new());
        shape.unrank(
            &set.columns().filter(|&column| column != FILLER).collect::<Vec<_>>(),
            slot - set.first,
            &mut cells,
        );
        cells
    }
}
