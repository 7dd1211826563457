//! Completes an array column by column (IPOG: Lei, Kacker, Kuhn, Okun and Lawrence, 2007).
//!
//! Each row first takes the level of the new column that holds the most missing combinations; what is still missing
//! then goes into open cells or new rows. Only these leftovers are tested for being possible at all, so implied
//! exclusions are never derived up front. The rows it starts from may have any cells decided, or none.

use fewest_logic::Level;
use fewest_model::Row;
use multiversion::multiversion;
use rand::RngExt;

use crate::bits;
use crate::combinations::{Combinations, Stem};
use crate::draft::Draft;
use crate::random::Random;
use crate::shape::{Cell, Shape};

/// The combinations whose last column is being added, and that no row holds yet.
struct Missing<'a> {
    shape: &'a Shape,
    owed: &'a Combinations,
    /// The stems that may still miss something.
    stems: Vec<OpenStem>,
    /// The word of row numbers that `ranks` is about.
    ranked_word: Option<usize>,
    /// The ranks of those rows on the earlier columns of each stem, which are quickest to find together.
    ranks: Vec<[u32; bits::WORD]>,
    /// The lines of the column's stems.
    bits: Vec<u64>,
    /// Where `bits` starts in the table.
    offset: usize,
    /// For the row at hand: each usable entry of `stems`, with where its lines for the new column start and their width.
    lines: Vec<(usize, usize, usize)>,
    work: u64,
}

struct OpenStem {
    index: usize,
    missing: u64,
    /// Where its lines start in `Missing::bits`, and their width.
    start: usize,
    words: usize,
    /// Its place in `Missing::ranks`, and the rows there that have its earlier columns decided.
    ranks: usize,
    usable: u64,
}

/// What completing an array showed.
pub struct Completion {
    /// The bits of the combinations that no valid row can hold, word by word.
    pub impossible: Vec<(usize, u64)>,
    pub work: u64,
}

/// Adds cells and rows until `draft` holds every possible combination, or as many as it can if it is closed.
///
/// `go_on` hears the share that is done, and ends the work by returning false.
pub fn complete(
    draft: &mut Draft,
    shape: &Shape,
    owed: &Combinations,
    random: &mut Random,
    go_on: &dyn Fn(f64) -> bool,
) -> Option<Completion> {
    let mut completion = Completion { impossible: Vec::new(), work: 0 };
    for column in 0..shape.columns() {
        let Some(mut missing) = Missing::new(shape, owed, column) else { continue };
        let share = missing.offset as f64 / owed.bits.len() as f64;
        let go_on = &|| go_on(share);
        missing.extend_rows(draft, column, random, go_on)?;
        missing.place_leftovers(draft, column, &mut completion.impossible, go_on)?;
        completion.work += missing.work;
    }
    completion.work += std::mem::take(&mut draft.oracle.mender.work);
    Some(completion)
}

/// The finished rows. Open cells take random levels, which hold more combinations twice than any one level would.
pub fn finish(mut draft: Draft, shape: &Shape, random: &mut Random) -> Vec<Row> {
    for row in 0..draft.rows.len() {
        for column in 0..shape.columns() {
            if !draft.rows[row].is_decided[column] {
                draft.try_decide(row, &[Cell::new(column, random.random_range(0..shape.size(column) as Level))]);
            }
        }
    }
    draft.rows.into_iter().map(|row| row.levels).collect()
}

/// How many rows or leftovers are dealt with between two calls of `go_on`.
const BETWEEN_CALLS: usize = 512;

impl<'a> Missing<'a> {
    fn new(shape: &'a Shape, owed: &'a Combinations, column: usize) -> Option<Missing<'a>> {
        let indexes = owed.ending_with(column);
        let stems = &owed.stems[indexes.clone()];
        let span = stems.first()?.span.start..stems.last()?.span.end;
        let open_stem = |(place, stem): (usize, &Stem)| OpenStem {
            index: indexes.start + place,
            missing: bits::count(&owed.bits[stem.span.clone()]),
            start: stem.span.start - span.start,
            words: stem.words,
            ranks: 0,
            usable: 0,
        };
        Some(Missing {
            shape,
            owed,
            stems: stems.iter().enumerate().map(open_stem).collect(),
            ranked_word: None,
            ranks: Vec::new(),
            offset: span.start,
            work: 2 * span.len() as u64,
            bits: owed.bits[span].to_vec(),
            lines: Vec::new(),
        })
    }

    fn extend_rows(
        &mut self,
        draft: &mut Draft,
        column: usize,
        random: &mut Random,
        go_on: &dyn Fn() -> bool,
    ) -> Option<()> {
        let size = self.shape.size(column);
        let (mut uses, mut gains) = (vec![0_u64; size], vec![0_u64; size]);
        let (decided, open): (Vec<usize>, Vec<usize>) =
            (0..draft.rows.len()).partition(|&row| draft.rows[row].is_decided[column]);
        for (done, row) in decided.into_iter().chain(open).enumerate() {
            if self.stems.is_empty() {
                break;
            }
            (done % BETWEEN_CALLS != 0 || go_on()).then_some(())?;
            self.find_lines(draft, row, size);
            if !draft.rows[row].is_decided[column] {
                count_gains(&self.lines, &self.bits, &draft.rows[row].literals, &mut gains);
                self.work += 20 + size as u64 * self.lines.iter().map(|line| 1 + line.2 as u64 / 2).sum::<u64>();
                let first = random.random_range(0..size as u32) as usize;
                while let Some(level) = (first..size)
                    .chain(0..first)
                    .filter(|&level| gains[level] > 0)
                    .max_by_key(|&level| (gains[level], std::cmp::Reverse(uses[level])))
                    && !draft.try_decide(row, &[Cell::new(column, level as Level)])
                {
                    gains[level] = 0;
                }
            }
            if draft.rows[row].is_decided[column] {
                let level = usize::from(draft.rows[row].levels[column]);
                uses[level] += 1;
                strike(&self.lines, &mut self.bits, &mut self.stems, &draft.rows[row].literals, level);
            }
        }
        Some(())
    }

    fn find_lines(&mut self, draft: &Draft, row: usize, size: usize) {
        let (word, place) = (row / bits::WORD, row % bits::WORD);
        if self.ranked_word.replace(word) != Some(word) {
            self.ranks.resize(self.stems.len(), [0; bits::WORD]);
            rank_rows(draft, word, self.owed, &mut self.stems, &mut self.ranks);
        }
        self.lines.clear();
        for (entry, stem) in self.stems.iter().enumerate().filter(|(_, stem)| stem.usable >> place & 1 == 1) {
            let rank = self.ranks[stem.ranks][place] as usize;
            self.lines.push((entry, stem.start + rank * size * stem.words, stem.words));
        }
        self.work += (4 + 2 * self.owed.arity as u64) * self.stems.len() as u64;
    }

    fn place_leftovers(
        &mut self,
        draft: &mut Draft,
        column: usize,
        impossible: &mut Vec<(usize, u64)>,
        go_on: &dyn Fn() -> bool,
    ) -> Option<()> {
        let mut words = draft.words_with_open_cells(column + 1);
        let (mut cells, mut done) = (Vec::new(), 0);
        for &OpenStem { index, .. } in &self.stems {
            let stem = &self.owed.stems[index];
            let leftovers = &mut self.bits[stem.span.start - self.offset..stem.span.end - self.offset];
            if draft.is_closed && words.is_empty() {
                // There is no room, so all that is left is to find the impossible ones.
                draft.oracle.keep_doubtful(self.owed.columns(stem), leftovers, stem.words);
            }
            for bit in bits::members(leftovers) {
                done += 1;
                (done % BETWEEN_CALLS != 0 || go_on()).then_some(())?;
                self.owed.cells(self.shape, stem, bit, &mut cells);
                self.work += 50 + (words.len() * cells.len()) as u64;
                if draft.oracle.is_possible(&cells) {
                    place(draft, &mut words, &cells, column);
                    continue;
                }
                let (word, mask) = (stem.span.start + bit / bits::WORD, 1 << (bit % bits::WORD));
                match impossible.last_mut() {
                    Some(last) if last.0 == word => last.1 |= mask,
                    _ => impossible.push((word, mask)),
                }
            }
        }
        Some(())
    }
}

/// Makes some row hold a possible combination. `words` has the words of row numbers in which cells may be open.
fn place(draft: &mut Draft, words: &mut Vec<usize>, cells: &[Cell], column: usize) {
    let mut first_fit = words.len();
    for (at, &word) in words.iter().enumerate().rev() {
        match draft.holding_and_fitting(word, cells) {
            (0, 0) => {}
            (0, _) => first_fit = at,
            _ => return,
        }
    }
    for &word in &words[first_fit..] {
        if bits::in_word(word, draft.holding_and_fitting(word, cells).1).any(|row| draft.try_decide(row, cells)) {
            return;
        }
    }
    if draft.is_closed {
        return;
    }
    let row = draft.push();
    let is_placed = draft.decide(row, cells);
    assert!(is_placed, "a possible combination fits into an empty row");
    // A row that is full up to this column serves no other leftover, and looking through such rows is quadratic.
    if draft.rows[row].is_decided[..=column].contains(&false) && words.last() != Some(&(row / bits::WORD)) {
        words.push(row / bits::WORD);
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn rank_rows(draft: &Draft, word: usize, owed: &Combinations, stems: &mut [OpenStem], ranks: &mut [[u32; bits::WORD]]) {
    for (place, (stem, ranks)) in stems.iter_mut().zip(ranks).enumerate() {
        let columns = owed.columns(&owed.stems[stem.index]);
        (stem.ranks, stem.usable) = (place, draft.rank(word, &columns[..columns.len() - 1], ranks));
    }
}

/// For each level of the new column, how many missing combinations the row with these `literals` would hold.
#[multiversion(targets("x86_64+popcnt+avx512vl+avx512vpopcntdq", "x86_64+popcnt+avx2", "x86_64+popcnt"))]
fn count_gains(lines: &[(usize, usize, usize)], missing: &[u64], literals: &[u64], gains: &mut [u64]) {
    gains.fill(0);
    for &(_, start, words) in lines {
        let lines = &missing[start..start + words * gains.len()];
        if words == 1 {
            gains.iter_mut().zip(lines).for_each(|(gain, line)| *gain += u64::from((line & literals[0]).count_ones()));
            continue;
        }
        for (level, gain) in gains.iter_mut().enumerate() {
            *gain += bits::count_shared(&lines[level * words..][..words], literals);
        }
    }
}

/// Takes what a row holds with `level` out of `missing`, and drops the stems that then miss nothing.
#[multiversion(targets("x86_64+popcnt"))]
fn strike(
    lines: &[(usize, usize, usize)],
    missing: &mut [u64],
    stems: &mut Vec<OpenStem>,
    literals: &[u64],
    level: usize,
) {
    let mut has_finished_stem = false;
    for &(entry, start, words) in lines {
        let line = &mut missing[start + level * words..][..words];
        stems[entry].missing -= bits::count_shared(line, literals);
        has_finished_stem |= stems[entry].missing == 0;
        line.iter_mut().zip(literals).for_each(|(missing, held)| *missing &= !held);
    }
    if has_finished_stem {
        stems.retain(|stem| stem.missing > 0);
    }
}
