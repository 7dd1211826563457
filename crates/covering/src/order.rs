//! t-way coverage for ordering, computed from the rows instead of stored as a matrix.

use fewest_model::{Coverage, Row};
use multiversion::multiversion;

use crate::bits;
use crate::shape::{Cell, Holders};
use crate::task::Task;

/// What each row of one array would add.
struct Gains<'a> {
    task: &'a Task,
    rows: &'a [Row],
    /// The rows' literals, `width` words each.
    literal_sets: Vec<u64>,
    width: usize,
    /// Of the rows not yet taken.
    holders: Holders,
    /// Like the task's table.
    missing: Vec<u64>,
    /// The stems that still miss something, with how much.
    stems: Vec<(usize, u64)>,
    gains: Vec<u64>,
    work: u64,
}

impl<'a> Gains<'a> {
    fn new(task: &'a Task, rows: &'a [Row]) -> Gains<'a> {
        let (shape, owed) = (task.job.shape(), &task.owed);
        let literal_sets: Vec<_> = rows.iter().flat_map(|row| shape.literal_set(row)).collect();
        // A valid row holds one combination on each set, so all rows start equal.
        let sets = rows.first().map_or(0, |row| {
            let lines = owed.stems.iter().map(|stem| &owed.bits[stem.line(shape.rank(owed.columns(stem), row))]);
            lines.map(|line| bits::count_shared(line, &literal_sets)).sum()
        });
        Gains {
            task,
            rows,
            literal_sets,
            width: bits::words_for(shape.literals()),
            holders: Holders::new(shape, rows),
            missing: owed.bits.clone(),
            stems: owed.stems.iter().map(|stem| bits::count(&owed.bits[stem.span.clone()])).enumerate().collect(),
            gains: vec![sets; rows.len()],
            work: 0,
        }
    }
}

/// Only the rows that agree with the taken one on a stem can lose any of that stem's combinations.
#[multiversion(targets("x86_64+popcnt"))]
fn take(state: &mut Gains, row: usize) {
    let (shape, owed, levels) = (state.task.job.shape(), &state.task.owed, &state.rows[row]);
    crate::shape::cells_of(levels).for_each(|cell| state.holders.toggle(shape.literal(cell), row));
    let literals = &state.literal_sets[row * state.width..];
    let (mut new, mut cells, mut agreeing) = (Vec::new(), Vec::new(), Vec::new());
    for (stem, left) in &mut state.stems {
        let (stem, columns) = (&owed.stems[*stem], owed.columns(&owed.stems[*stem]));
        let line = &mut state.missing[stem.line(shape.rank(columns, levels))];
        let count = bits::count_shared(line, literals);
        state.work += (4 + columns.len() + line.len()) as u64;
        if count == 0 {
            continue;
        }
        *left -= count;
        new.clear();
        new.extend(line.iter().zip(literals).map(|(missing, held)| missing & held));
        line.iter_mut().zip(&new).for_each(|(missing, new)| *missing &= !new);
        new.truncate(new.iter().rposition(|&word| word != 0).map_or(0, |last| last + 1));
        cells.clear();
        cells.extend(columns.iter().map(|&column| Cell::new(column, levels[column])));
        if count == 1 {
            cells.extend(bits::members(&new).map(|literal| shape.cell(literal)));
        }
        state.holders.of_all(shape, &cells, &mut agreeing);
        let others = (&agreeing[..], &state.literal_sets[..], state.width);
        state.work += match new[..] {
            [a] => lower(&[a], others, &mut state.gains),
            [a, b] => lower(&[a, b], others, &mut state.gains),
            [a, b, c] => lower(&[a, b, c], others, &mut state.gains),
            _ => lower(&new, others, &mut state.gains),
        };
        state.work += (30 + agreeing.len() * (8 + cells.len()) / 4) as u64;
    }
    state.stems.retain(|&(_, left)| left > 0);
}

/// Takes from the gain of each of `rows` how many of `new` it has among its literals. Returns the steps taken.
#[inline(always)]
fn lower(new: &[u64], (rows, literal_sets, width): (&[u64], &[u64], usize), gains: &mut [u64]) -> u64 {
    for (index, &word) in rows.iter().enumerate() {
        for row in bits::in_word(index, word) {
            gains[row] -= bits::count_shared(new, &literal_sets[row * width..][..new.len()]);
        }
    }
    bits::count(rows) * (2 + new.len() as u64) / 3
}

/// The rows of all arrays as one suite.
///
/// Keeping every gain exact takes time that grows with the square of the rows. Once `steps` are spent, the remaining
/// rows are ranked by their gains at that point.
pub struct SuiteCoverage<'a> {
    arrays: Vec<Gains<'a>>,
    /// For each test: its array, and its row there.
    tests: &'a [(usize, usize)],
    steps: u64,
    /// How many more tests are of use.
    wanted: usize,
}

impl<'a> SuiteCoverage<'a> {
    pub fn new(
        arrays: impl Iterator<Item = (&'a Task, &'a [Row])>,
        tests: &'a [(usize, usize)],
        steps: u64,
        wanted: usize,
    ) -> SuiteCoverage<'a> {
        SuiteCoverage { arrays: arrays.map(|(task, rows)| Gains::new(task, rows)).collect(), tests, steps, wanted }
    }
}

impl Coverage for SuiteCoverage<'_> {
    fn tests(&self) -> usize {
        self.tests.len()
    }

    fn gain(&self, test: usize) -> u64 {
        let (array, row) = self.tests[test];
        self.arrays[array].gains[row]
    }

    fn take(&mut self, test: usize) {
        let (array, row) = self.tests[test];
        self.wanted = self.wanted.saturating_sub(1);
        if self.steps > 0 && self.wanted > 0 {
            take(&mut self.arrays[array], row);
            self.steps = self.steps.saturating_sub(std::mem::take(&mut self.arrays[array].work));
        }
    }
}
