//! The books of the search: who holds each combination, and what changing each cell would lose.
//!
//! Only *tracked* sets of columns are on the books. A change costs two visits to each tracked set on its column.

use fewest_logic::Level;
use fewest_model::Row;
use rustc_hash::FxHashSet;

use super::gaps::Gaps;
use super::links::{Links, SetEntry};
use crate::combinations::{Combinations, Set};
use crate::shape::{Cell, Holders, Shape, cells_of};

/// Row numbers and counts must fit the halves of `Slot::holders`.
pub const MOST_ROWS: usize = u16::MAX as usize;

/// One combination.
#[derive(Clone, Copy, Debug)]
struct Slot {
    /// Low half: how many rows hold it. High half: the sum of their numbers, which names a lone holder.
    holders: u32,
    /// Its weight, or 0 if it is not owed. While it is missing: one more than its gap's number.
    weight: u32,
}

impl Slot {
    fn count(self) -> u32 {
        self.holders & 0xFFFF
    }

    fn lone_holder(self) -> usize {
        (self.holders >> 16) as usize
    }

    fn join(&mut self, row: usize) {
        self.holders = self.holders.wrapping_add((row as u32) << 16 | 1);
    }

    fn leave(&mut self, row: usize) {
        self.holders = self.holders.wrapping_sub((row as u32) << 16 | 1);
    }
}

/// What changes when a row joins or leaves a combination.
#[derive(Clone, Debug)]
struct Books<'a> {
    shape: &'a Shape,
    slots: Vec<Slot>,
    /// For each cell, row after row: the weight of the combinations that only this row holds, through this cell.
    losses: Vec<i64>,
    gaps: Gaps,
}

impl Books<'_> {
    #[inline(always)]
    fn add_loss(&mut self, row: usize, own: usize, others: SetEntry, weight: i64) {
        let losses = &mut self.losses[row * self.shape.columns()..];
        losses[own] += weight;
        others.columns().for_each(|column| losses[column] += weight);
    }

    fn open_gap(&mut self, slot: usize, cells: impl Iterator<Item = Cell>) {
        let literals = cells.map(|cell| self.shape.literal(cell));
        self.slots[slot].weight = 1 + self.gaps.open(self.slots[slot].weight, literals);
    }

    /// Books what follows from `row` having left a slot, whose cells are `own` and the row's on `others`.
    #[inline(always)]
    fn after_leaving(&mut self, slot: usize, row: usize, levels: &[Level], own: Cell, others: SetEntry) {
        let left = self.slots[slot];
        if left.count() == 1 {
            self.add_loss(left.lone_holder(), own.column(), others, left.weight.into());
        } else if left.count() == 0 && left.weight > 0 {
            self.add_loss(row, own.column(), others, -i64::from(left.weight));
            self.open_gap(
                slot,
                std::iter::once(own).chain(others.columns().map(|column| Cell::new(column, levels[column]))),
            );
        }
    }

    /// Books what follows from `row` having joined a slot.
    #[inline(always)]
    fn after_joining(&mut self, slot: usize, row: usize, own: usize, others: SetEntry) {
        let mut before = self.slots[slot];
        before.leave(row);
        if before.count() == 1 {
            self.add_loss(before.lone_holder(), own, others, -i64::from(before.weight));
        } else if before.count() == 0 && before.weight > 0 {
            self.slots[slot].weight = self.gaps.close(before.weight - 1);
            self.add_loss(row, own, others, self.slots[slot].weight.into());
        }
    }
}

/// Rows, and their books.
#[derive(Clone, Debug)]
pub struct Tally<'a> {
    shape: &'a Shape,
    owed: &'a Combinations,
    /// Row after row.
    levels: Vec<Level>,
    pub holders: Holders,
    /// The tracked sets, in the order of `links`.
    tracked: Vec<Set>,
    is_tracked: FxHashSet<Set>,
    links: Links,
    books: Books<'a>,
    /// Scratch: the links, with their slots, whose combination had or has at most one holder.
    events: Vec<[u32; 2]>,
    pub work: u64,
}

impl<'a> Tally<'a> {
    /// Books with no set tracked yet, on at most `MOST_ROWS` rows.
    pub fn new(shape: &'a Shape, owed: &'a Combinations, rows: &[Row], gaps: Gaps) -> Tally<'a> {
        let cells = rows.len() * shape.columns();
        Tally {
            shape,
            owed,
            levels: rows.concat(),
            holders: Holders::new(shape, rows),
            tracked: Vec::new(),
            is_tracked: FxHashSet::default(),
            links: Links::new(shape, owed.arity),
            books: Books { shape, slots: Vec::new(), losses: vec![0; cells], gaps },
            events: Vec::new(),
            work: 5 * cells as u64,
        }
    }

    pub fn len(&self) -> usize {
        self.levels.len() / self.shape.columns()
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[Level] {
        &self.levels[row * self.shape.columns()..][..self.shape.columns()]
    }

    pub fn rows(&self) -> Vec<Row> {
        self.levels.chunks(self.shape.columns()).map(<[Level]>::to_vec).collect()
    }

    /// By column: the weight of the tracked combinations that would go missing if the row's cell changed.
    #[inline]
    pub fn losses(&self, row: usize) -> &[i64] {
        &self.books.losses[row * self.shape.columns()..][..self.shape.columns()]
    }

    /// The tracked combinations that are missing.
    #[inline]
    pub fn gaps(&self) -> &Gaps {
        &self.books.gaps
    }

    pub fn gaps_mut(&mut self) -> &mut Gaps {
        &mut self.books.gaps
    }

    pub fn bytes(&self) -> u64 {
        let per_set = Links::bytes_per_set(self.links.arity) + 3 * size_of::<Set>();
        (size_of_val(&self.books.slots[..]) + self.links.len() * per_set) as u64 + self.books.gaps.bytes()
    }

    /// Puts a set of columns on the books, unless it is.
    pub fn track(&mut self, set: Set) {
        if !self.is_tracked.contains(&set) {
            let (shape, owed) = (self.shape, self.owed);
            self.enter(set, (0..).map(|rank| owed.owes(shape, set, rank).into()));
        }
    }

    pub fn tracked_sets(&self) -> usize {
        self.tracked.len()
    }

    /// The weights of the combinations on the tracked set at `index`.
    fn weights(&self, index: usize) -> impl Iterator<Item = u32> {
        let end = if index + 1 < self.links.len() { self.links.set(index + 1).first } else { self.links.slots };
        self.books.slots[self.links.set(index).first..end].iter().map(|slot| match slot.count() {
            0 if slot.weight > 0 => self.gaps().weights[slot.weight as usize - 1],
            _ => slot.weight,
        })
    }

    /// Takes the sets off the books whose weights have risen far less than those of the hardest.
    pub fn forget_easy_sets(&mut self) {
        let rise = |index| self.weights(index).map(|weight| u64::from(weight.saturating_sub(1))).sum::<u64>();
        let rises: Vec<u64> = (0..self.tracked.len()).map(rise).collect();
        let least = rises.iter().max().map_or(0, |most| most / 7);
        let mut fresh = Tally::new(self.shape, self.owed, &self.rows(), Gaps::indexed(self.shape, self.links.arity));
        // These have room for the rows that were dropped and may come back.
        fresh.holders.clone_from(&self.holders);
        for (index, &set) in self.tracked.iter().enumerate().filter(|&(index, _)| rises[index] >= least) {
            fresh.enter(set, self.weights(index));
        }
        fresh.work += self.work + 3 * self.links.slots as u64;
        *self = fresh;
    }

    fn enter(&mut self, set: Set, weights: impl Iterator<Item = u32>) {
        self.tracked.push(set);
        self.is_tracked.insert(set);
        let (shape, books) = (self.shape, &mut self.books);
        let columns: Vec<usize> = self.owed.columns_of(set).collect();
        let size = shape.product(&columns);
        self.links.add(shape, &columns);
        books.slots.extend(weights.take(size).map(|weight| Slot { holders: 0, weight }));
        let entry = self.links.set(self.links.len() - 1);
        for (row, levels) in self.levels.chunks_exact(shape.columns()).enumerate() {
            books.slots[entry.slot(levels)].join(row);
        }
        let mut cells = Vec::new();
        for rank in 0..size {
            let slot = books.slots[entry.first + rank];
            if slot.count() == 1 {
                books.add_loss(
                    slot.lone_holder(),
                    columns[0],
                    SetEntry { pairs: &entry.pairs[2..], ..entry },
                    slot.weight.into(),
                );
            } else if slot.count() == 0 && slot.weight > 0 {
                cells.clear();
                shape.unrank(&columns, rank, &mut cells);
                books.open_gap(entry.first + rank, cells.iter().copied());
            }
        }
        self.work += (150 + 6 * size + self.len() * self.links.arity) as u64;
    }

    /// Changes one cell to another level.
    pub fn set(&mut self, row: usize, cell: Cell) {
        match self.links.arity {
            2 => self.set_with(2, row, cell),
            3 => self.set_with(3, row, cell),
            4 => self.set_with(4, row, cell),
            arity => self.set_with(arity, row, cell),
        }
    }

    /// The hot loop. Whether a slot has few holders cannot be predicted, so the first pass only counts and notes such
    /// slots, without a branch, and the second books them.
    #[inline(always)]
    fn set_with(&mut self, arity: usize, row: usize, new: Cell) {
        let (column, width) = (new.column(), self.shape.columns());
        let old = Cell::new(column, std::mem::replace(&mut self.levels[row * width + column], new.level));
        self.holders.toggle(self.shape.literal(old), row);
        self.holders.toggle(self.shape.literal(new), row);
        let (levels, links) = (&self.levels[row * width..][..width], self.links.on(arity, column));
        let count = links.len();
        if self.events.len() < 2 * count {
            self.events.resize(2 * count, [0; 2]);
        }
        let (leavings, joinings) = self.events.split_at_mut(count);
        let (mut left, mut joined, slots) = (0, 0, &mut self.books.slots[..]);
        for (index, (stride, others)) in links.enumerate() {
            let base = others.slot(levels);
            let (from, to) = (base + usize::from(old.level) * stride, base + usize::from(new.level) * stride);
            slots[from].leave(row);
            leavings[left] = [index as u32, from as u32];
            left += usize::from(slots[from].count() <= 1);
            joinings[joined] = [index as u32, to as u32];
            joined += usize::from(slots[to].count() <= 1);
            slots[to].join(row);
        }
        let others = |index: u32| self.links.on_at(arity, column, index as usize);
        for &[index, slot] in &joinings[..joined] {
            self.books.after_joining(slot as usize, row, column, others(index));
        }
        for &[index, slot] in &leavings[..left] {
            self.books.after_leaving(slot as usize, row, levels, old, others(index));
        }
        self.work += 30 + count as u64 * self.visit_work() + (3 + arity as u64) * (left + joined) as u64;
    }

    /// A visit takes longer once the slots outgrow the caches.
    fn visit_work(&self) -> u64 {
        self.links.arity as u64 + u64::from((self.links.slots >> 16).max(1).ilog2())
    }

    /// Enters a whole row into every set, or takes it out.
    fn book_row(&mut self, row: usize, levels: &[Level], is_joining: bool) {
        for set in self.links.sets() {
            let (slot, own, others) =
                (set.slot(levels), set.pairs[0] as usize, SetEntry { pairs: &set.pairs[2..], ..set });
            if is_joining {
                self.books.slots[slot].join(row);
                self.books.after_joining(slot, row, own, others);
            } else {
                self.books.slots[slot].leave(row);
                self.books.after_leaving(slot, row, levels, Cell::new(own, levels[own]), others);
            }
        }
        cells_of(levels).for_each(|cell| self.holders.toggle(self.shape.literal(cell), row));
        self.work += self.links.len() as u64 * (4 + self.visit_work());
    }

    /// Adds a row; there may never be more than at the start.
    pub fn push(&mut self, levels: &[Level]) {
        self.levels.extend(levels);
        self.books.losses.resize(self.levels.len(), 0);
        self.book_row(self.len() - 1, levels, true);
    }

    /// Removes a row; the last one takes its number.
    pub fn swap_remove(&mut self, row: usize) -> Row {
        let (last, width) = (self.len() - 1, self.shape.columns());
        let (gone, moved) = (self.row(row).to_vec(), self.row(last).to_vec());
        self.book_row(row, &gone, false);
        if row != last {
            self.book_row(row, &moved, true);
            self.book_row(last, &moved, false);
            self.levels[row * width..][..width].copy_from_slice(&moved);
        }
        self.levels.truncate(last * width);
        self.books.losses.truncate(last * width);
        gone
    }

    /// Whether the books are what a count from the rows gives.
    pub fn is_consistent(&self) -> bool {
        let mut losses = vec![0; self.levels.len()];
        let mut counts = vec![0; self.links.slots];
        for (row, levels) in self.levels.chunks(self.shape.columns()).enumerate() {
            for set in self.links.sets() {
                let slot = self.books.slots[set.slot(levels)];
                counts[set.slot(levels)] += 1;
                let lost = if slot.count() == 1 { slot.weight.into() } else { 0 };
                set.columns().for_each(|column| losses[row * self.shape.columns() + column] += lost);
            }
        }
        let missing = self.books.slots.iter().filter(|slot| slot.count() == 0 && slot.weight > 0).count();
        losses == self.books.losses
            && self.books.slots.iter().map(|slot| slot.count()).eq(counts)
            && missing == self.gaps().all().len()
    }
}
