//! One bit for each combination that an array owes.
//!
//! A set of columns is split into its lowest column, the *tail*, and the others, its *stem*. Each way to fill a stem
//! has a *line*: a set of literals, one for each combination that adds a tail. A row is a set of literals too, so one
//! word operation deals with up to 64 combinations.

use std::ops::Range;

use fewest_logic::Level;
use fewest_model::{Block, Row};
use itertools::Itertools;

use crate::bits;
use crate::rules::Conflicts;
use crate::shape::{Cell, FILLER, Shape};

/// Some columns, and where their lines are.
#[derive(Clone, Debug)]
pub struct Stem {
    columns: Range<u32>,
    /// The words in each line.
    pub words: usize,
    /// The words of all lines, which are in the order of `Shape::rank`.
    pub span: Range<usize>,
}

/// One set of columns: the index of its stem, and its tail.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Set {
    pub stem: u32,
    pub tail: u32,
}

impl Stem {
    pub fn line(&self, rank: usize) -> Range<usize> {
        let start = self.span.start + rank * self.words;
        start..start + self.words
    }
}

/// The combinations of some blocks, less those that were struck out.
#[derive(Clone, Debug)]
pub struct Combinations {
    /// In the order of their last columns.
    pub stems: Vec<Stem>,
    columns: Vec<usize>,
    pub bits: Vec<u64>,
    /// The most cells in a combination.
    pub arity: usize,
}

impl Combinations {
    /// All combinations on the sets of `blocks`, possible or not.
    pub fn new(shape: &Shape, blocks: &[Block]) -> Combinations {
        let arity = blocks.iter().map(|block| block.strength).fold(2, usize::max);
        let mut all = Combinations { stems: Vec::new(), columns: Vec::new(), bits: Vec::new(), arity };
        all.bits.reserve_exact(Size::of(shape, blocks).words as usize);
        let literal_sets =
            blocks.iter().map(|block| shape.literal_set_of(block.parameters.iter().copied())).collect_vec();
        for last in 0..shape.columns() {
            for (index, block) in blocks.iter().enumerate() {
                let Ok(place) = block.parameters.binary_search(&last) else { continue };
                let earlier = blocks[..index].iter().filter(|other| other.strength == block.strength).collect_vec();
                let owes = |set: &[usize]| block.contains(set) && !earlier.iter().any(|other| other.contains(set));
                if block.strength == 1 {
                    all.push(shape, &[last], &shape.literal_set_of(owes(&[last]).then_some(FILLER)));
                    continue;
                }
                for mut stem in block.parameters[..place].iter().copied().combinations(block.strength - 2) {
                    stem.push(last);
                    let tails = if block.quotas.is_empty() && earlier.is_empty() {
                        below(&literal_sets[index], shape.literals_of(stem[0]).start)
                    } else {
                        let lower = block.parameters.iter().copied().take_while(|&tail| tail < stem[0]);
                        shape.literal_set_of(lower.filter(|&tail| owes(&[&[tail], &stem[..]].concat())))
                    };
                    all.push(shape, &stem, &tails);
                }
            }
        }
        all
    }

    fn push(&mut self, shape: &Shape, columns: &[usize], tails: &[u64]) {
        let Some(last_word) = tails.iter().rposition(|&word| word != 0) else { return };
        let (first_column, first_word) = (self.columns.len() as u32, self.bits.len());
        self.columns.extend(columns);
        self.bits.extend(tails[..=last_word].iter().cycle().take((last_word + 1) * shape.product(columns)));
        self.stems.push(Stem {
            columns: first_column..self.columns.len() as u32,
            words: last_word + 1,
            span: first_word..self.bits.len(),
        });
    }

    /// Strikes out the combinations that hold a conflict.
    pub fn strike(&mut self, shape: &Shape, conflicts: &Conflicts) {
        let mut cells = Vec::new();
        for stem in self.stems.iter().filter(|_| !conflicts.is_empty()) {
            for rank in 0..stem.span.len() / stem.words {
                cells.clear();
                shape.unrank(self.columns(stem), rank, &mut cells);
                let line = &mut self.bits[stem.line(rank)];
                if cells.iter().tuple_combinations().any(|(&left, &right)| conflicts.has(shape, left, right)) {
                    line.fill(0);
                }
                for &cell in &cells {
                    line.iter_mut()
                        .zip(conflicts.of(shape.literal(cell)))
                        .for_each(|(owed, excluded)| *owed &= !excluded);
                }
            }
        }
    }

    /// The columns of a stem, in ascending order.
    #[inline(always)]
    pub fn columns(&self, stem: &Stem) -> &[usize] {
        &self.columns[stem.columns.start as usize..stem.columns.end as usize]
    }

    /// The sets that some of `bits` belong to, which are in the layout of a stem's lines.
    fn sets_among(&self, shape: &Shape, stem: usize, bits: &[u64]) -> Vec<Set> {
        let mut literals = vec![0; self.stems[stem].words];
        bits.iter().zip((0..literals.len()).cycle()).for_each(|(word, place)| literals[place] |= word);
        let tails = bits::members(&literals).map(|literal| shape.cell(literal).column()).dedup();
        tails.map(|tail| Set { stem: stem as u32, tail: tail as u32 }).collect()
    }

    /// The indexes of the stems that end with `column`.
    pub fn ending_with(&self, column: usize) -> Range<usize> {
        let before = |end: usize| self.stems.partition_point(|stem| self.columns[stem.columns.end as usize - 1] < end);
        before(column)..before(column + 1)
    }

    pub fn count(&self) -> u64 {
        bits::count(&self.bits)
    }

    /// Replaces `cells` with the combination of a bit, counted from the start of its stem's lines.
    pub fn cells(&self, shape: &Shape, stem: &Stem, bit: usize, cells: &mut Vec<Cell>) {
        let line_bits = stem.words * bits::WORD;
        cells.clear();
        shape.unrank(self.columns(stem), bit / line_bits, cells);
        cells.push(shape.cell(bit % line_bits));
    }

    /// Shows `visit` each stem with combinations that fewer than `TIMES` rows hold, as bits in the layout of its lines.
    /// Returns the steps that it took.
    pub fn survey<const TIMES: usize>(&self, shape: &Shape, rows: &[Row], mut visit: impl FnMut(usize, &[u64])) -> u64 {
        let width = bits::words_for(shape.literals());
        let literal_sets = rows.iter().flat_map(|row| shape.literal_set(row)).collect_vec();
        let by_column: Vec<Vec<Level>> =
            (0..shape.columns()).map(|column| rows.iter().map(|row| row[column]).collect()).collect();
        let (mut missing, mut ranks, mut work) = (Vec::new(), Vec::new(), 6 * rows.len() * shape.columns());
        for (index, stem) in self.stems.iter().enumerate() {
            missing.clear();
            missing.extend(self.bits[stem.span.clone()].iter().map(|&word| [word; TIMES]));
            // Small stems are complete after a few rows, so the rows come in batches.
            let batch = 16 + 8 * TIMES * stem.span.len() / stem.words;
            let is_complete = (0..rows.len()).step_by(batch).any(|first| {
                ranks.clear();
                ranks.resize(batch.min(rows.len() - first), 0);
                for &column in self.columns(stem) {
                    let (size, levels) = (shape.size(column) as u32, &by_column[column][first..]);
                    ranks.iter_mut().zip(levels).for_each(|(rank, &level)| *rank = *rank * size + u32::from(level));
                }
                strike_rows(&mut missing, stem.words, &ranks, &literal_sets[first * width..], width);
                work += 30 + ranks.len() * (2 + stem.words * TIMES + stem.columns.len()) / 8 + missing.len() / 2;
                missing.iter().all(|word| word[TIMES - 1] == 0)
            });
            if !is_complete {
                visit(index, &missing.iter().map(|word| word[TIMES - 1]).collect_vec());
            }
        }
        work as u64
    }

    /// The sets with a combination that fewer than `TIMES` rows hold, and the steps that it took to find them.
    pub fn sets_held_less_than<const TIMES: usize>(&self, shape: &Shape, rows: &[Row]) -> (Vec<Set>, u64) {
        let mut sets = Vec::new();
        let work = self.survey::<TIMES>(shape, rows, |stem, rare| sets.extend(self.sets_among(shape, stem, rare)));
        (sets, work)
    }

    /// All sets that owe anything.
    pub fn sets(&self, shape: &Shape) -> impl Iterator<Item = Set> {
        (0..self.stems.len()).flat_map(|stem| self.sets_among(shape, stem, &self.bits[self.stems[stem].span.clone()]))
    }

    /// The columns of a set, tail last.
    pub fn columns_of(&self, set: Set) -> impl Iterator<Item = usize> {
        self.columns(&self.stems[set.stem as usize]).iter().copied().chain([set.tail as usize])
    }

    /// Whether the combination with this `Shape::rank` on the columns of a set is owed.
    pub fn owes(&self, shape: &Shape, set: Set, rank: usize) -> bool {
        bits::has(&self.bits, self.bit(shape, set, rank))
    }

    /// Those combinations that are `wanted`, which is asked about each rank of each of `sets` in turn.
    pub fn filtered(&self, shape: &Shape, mut wanted: impl FnMut() -> bool) -> Combinations {
        let mut chosen = Combinations { bits: vec![0; self.bits.len()], ..self.clone() };
        for set in self.sets(shape) {
            let ranks = 0..self.columns_of(set).map(|column| shape.size(column)).product();
            ranks.filter(|_| wanted()).for_each(|rank| bits::insert(&mut chosen.bits, self.bit(shape, set, rank)));
        }
        chosen
    }

    fn bit(&self, shape: &Shape, set: Set, rank: usize) -> usize {
        let (stem, tails) = (&self.stems[set.stem as usize], shape.literals_of(set.tail as usize));
        stem.line(rank / tails.len()).start * bits::WORD + tails.start + rank % tails.len()
    }

    /// How many of the combinations `rows` miss.
    pub fn count_missing(&self, shape: &Shape, rows: &[Row]) -> u64 {
        let mut count = 0;
        self.survey::<1>(shape, rows, |_, missing| count += bits::count(missing));
        count
    }
}

/// Takes each row's literals, which are `width` words apart, out of the line with that row's rank. Entry i of a line's
/// word has the combinations that at most i rows held so far.
fn strike_rows<const TIMES: usize>(
    lines: &mut [[u64; TIMES]],
    words: usize,
    ranks: &[u32],
    literal_sets: &[u64],
    width: usize,
) {
    #[inline(always)]
    fn strike<const TIMES: usize>(
        lines: &mut [[u64; TIMES]],
        words: usize,
        ranks: &[u32],
        literal_sets: &[u64],
        width: usize,
    ) {
        for (&rank, literals) in ranks.iter().zip(literal_sets.chunks_exact(width)) {
            let line = &mut lines[rank as usize * words..][..words];
            for (rare, held) in line.iter_mut().zip(&literals[..words]) {
                (1..TIMES).rev().for_each(|times| rare[times] &= !held | rare[times - 1]);
                rare[0] &= !held;
            }
        }
    }
    // Most lines are short, and a constant length unrolls the inner loop.
    match words {
        1 => strike(lines, 1, ranks, literal_sets, width),
        2 => strike(lines, 2, ranks, literal_sets, width),
        3 => strike(lines, 3, ranks, literal_sets, width),
        4 => strike(lines, 4, ranks, literal_sets, width),
        _ => strike(lines, words, ranks, literal_sets, width),
    }
}

fn below(set: &[u64], end: usize) -> Vec<u64> {
    let mut lower = set[..=end / bits::WORD].to_vec();
    lower[end / bits::WORD] &= (1 << (end % bits::WORD)) - 1;
    lower
}

/// Upper estimates of how large the table for some blocks is, found without building it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Size {
    pub combinations: f64,
    pub sets: f64,
    pub stems: f64,
    pub words: f64,
    /// The most combinations on one set of columns.
    pub largest_set: f64,
}

impl Size {
    pub fn of(shape: &Shape, blocks: &[Block]) -> Size {
        let mut size = Size::default();
        for block in blocks {
            let stem_length = block.strength.max(2) - 1;
            // Over the columns seen so far, which are the higher ones: the sets of each length, and the ways to fill them.
            let (mut sets, mut fillings) = (vec![0.0; block.strength + 1], vec![0.0; block.strength + 1]);
            (sets[0], fillings[0]) = (1.0, 1.0);
            for &column in block.parameters.iter().rev() {
                let levels = shape.size(column) as f64;
                if column > block.parameters[0] || block.strength == 1 {
                    let words = if block.strength == 1 { 1 } else { bits::words_for(shape.literals_of(column).start) };
                    size.stems += sets[stem_length - 1];
                    size.words += fillings[stem_length - 1] * levels * words as f64;
                }
                for length in (1..=block.strength).rev() {
                    sets[length] += sets[length - 1];
                    fillings[length] += fillings[length - 1] * levels;
                }
            }
            size.sets += sets[block.strength];
            size.combinations += fillings[block.strength];
            let sizes = block.parameters.iter().map(|&column| shape.size(column));
            size.largest_set = size.largest_set.max(sizes.k_largest(block.strength).map(|size| size as f64).product());
        }
        size
    }
}
