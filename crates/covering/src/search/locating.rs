//! Locating arrays (Colbourn and McClary, 2008): no two combinations stand in the same set of rows, so the failing
//! rows name the one combination that fails.
//!
//! Each row has a random key, and a combination's *signature* is the XOR of its rows' keys. Equal signatures are
//! *clashes*, and so is the signature of no rows. Keys that collide by chance can only cost a row, never hide a clash.

use fewest_logic::Level;
use fewest_model::Row;
use itertools::Itertools;
use rand::RngExt;
use rustc_hash::{FxHashMap, FxHashSet};

use super::links::Links;
use crate::allowance::Allowance;
use crate::draft::Draft;
use crate::ipog;
use crate::random::{Random, below, is_tolerated};
use crate::rules::{Mender, Outcome};
use crate::shape::Cell;
use crate::task::Task;

/// The memory that one combination takes here.
pub const BYTES_PER_COMBINATION: f64 = 64.0;

/// A change that adds this many clashes is made about one time in three.
const TEMPERATURE: f64 = 0.35;

/// So many clashes are left to rows that split them one by one. Beside a short array such rows do more than a second
/// array would; beside a long one they do less, and take far longer.
const FEW_CLASHES: usize = 200;
const FEW_CLASHES_OF_A_SHORT_ARRAY: usize = 100_000;
const SHORT_ARRAY: usize = 32;

/// The signatures of the combinations that have to be told apart.
#[derive(Default)]
struct Signatures {
    /// By slot; `None` for a combination that is impossible, or that valid rows hold only together with another.
    by_slot: Vec<Option<u64>>,
    /// How many combinations have each signature; that of no rows counts one more.
    counts: FxHashMap<u64, u32>,
    clashes: usize,
    /// Slots that may clash. Every signature that clashes has one here.
    suspects: Vec<u32>,
}

impl Signatures {
    #[inline]
    fn toggle(&mut self, slot: usize, key: u64) {
        let Some(old) = self.by_slot[slot] else { return };
        self.forget(slot);
        self.by_slot[slot] = Some(old ^ key);
        let count = self.counts.entry(old ^ key).or_insert(0);
        *count += 1;
        if *count > 1 {
            self.clashes += 1;
            self.suspects.push(slot as u32);
        }
    }

    #[inline]
    fn forget(&mut self, slot: usize) {
        if let Some(old) = self.by_slot[slot].take()
            && let std::collections::hash_map::Entry::Occupied(mut count) = self.counts.entry(old)
        {
            if *count.get() > 1 {
                *count.get_mut() -= 1;
                self.clashes -= 1;
            } else {
                count.remove();
            }
        }
    }

    fn recount(&mut self) {
        self.counts.clear();
        let all = self.by_slot.iter().flatten().chain([&0]);
        all.clone().for_each(|&signature| *self.counts.entry(signature).or_insert(0) += 1);
        self.clashes = all.count() - self.counts.len();
    }

    fn is_clashing(&self, slot: usize) -> bool {
        self.by_slot[slot].is_some_and(|signature| self.counts[&signature] > 1)
    }

    fn list_suspects(&mut self) {
        self.suspects =
            (0..self.by_slot.len()).filter(|&slot| self.is_clashing(slot)).map(|slot| slot as u32).collect();
    }
}

struct Locator<'a> {
    task: &'a Task,
    links: Links,
    rows: Vec<Row>,
    keys: Vec<u64>,
    signatures: Signatures,
    mender: Mender<'a>,
    random: &'a mut Random,
    work: u64,
}

/// Turns a covering array into a small locating one. `None` if that was interrupted before there was one.
pub fn locate(
    task: &Task,
    covering: Vec<Row>,
    fewest: usize,
    allowance: &mut Allowance,
    random: &mut Random,
    go_on: &dyn Fn() -> bool,
) -> Option<Vec<Row>> {
    let mut locator = Locator::new(task, random);
    let few = if covering.len() <= SHORT_ARRAY { FEW_CLASHES_OF_A_SHORT_ARRAY } else { FEW_CLASHES };
    locator.extend(covering);
    // What covering again does not soon tell apart, the constraints may tie together.
    let mut before = usize::MAX;
    while (few..before - before / 4).contains(&locator.signatures.clashes) {
        before = locator.signatures.clashes;
        locator.cover_clashes(go_on)?;
    }
    while locator.signatures.clashes > 0 {
        go_on().then_some(())?;
        locator.add_splitting_row();
    }
    let mut best = locator.rows.clone();
    while best.len() > fewest && !allowance.is_spent() {
        let pause = locator.work + 100_000;
        while locator.work < pause && best.len() > fewest {
            if locator.signatures.clashes > 0 {
                locator.try_move();
            } else if locator.rows.len() < best.len() {
                best.clone_from(&locator.rows);
            } else {
                locator.drop_row();
            }
        }
        allowance.spent += std::mem::take(&mut locator.work) + std::mem::take(&mut locator.mender.work);
        allowance.report(best.len());
    }
    Some(best)
}

impl<'a> Locator<'a> {
    fn new(task: &'a Task, random: &'a mut Random) -> Locator<'a> {
        let (shape, owed) = (task.job.shape(), &task.owed);
        let (mut links, mut by_slot) = (Links::new(shape, owed.arity), Vec::new());
        for set in owed.sets(shape) {
            let columns = owed.columns_of(set).collect_vec();
            links.add(shape, &columns);
            by_slot.extend((0..shape.product(&columns)).map(|rank| owed.owes(shape, set, rank).then_some(0)));
        }
        let signatures = Signatures { by_slot, ..Signatures::default() };
        Locator {
            task,
            links,
            rows: Vec::new(),
            keys: Vec::new(),
            signatures,
            mender: Mender::new(&task.job.rules),
            random,
            work: 0,
        }
    }

    fn toggle_row(&mut self, row: usize) {
        self.signatures.suspects.clear();
        self.links.sets().for_each(|set| self.signatures.toggle(set.slot(&self.rows[row]), self.keys[row]));
        self.work += self.links.len() as u64 * self.toggle_work();
    }

    fn toggle_work(&self) -> u64 {
        15 + 8 * u64::from((self.links.slots >> 14).max(1).ilog2())
    }

    fn push(&mut self, row: Row) {
        self.rows.push(row);
        self.keys.push(self.random.random());
        self.toggle_row(self.rows.len() - 1);
    }

    /// Like pushing each row, but counts the signatures only once.
    fn extend(&mut self, rows: Vec<Row>) {
        self.keys.extend(rows.iter().map(|_| self.random.random::<u64>()));
        for set in self.links.sets() {
            for (row, key) in rows.iter().zip(&self.keys[self.rows.len()..]) {
                self.signatures.by_slot[set.slot(row)].iter_mut().for_each(|signature| *signature ^= key);
            }
        }
        self.rows.extend(rows);
        self.signatures.recount();
    }

    /// Adds rows that hold all but one combination of each clash once more, which seldom brings two together again.
    fn cover_clashes(&mut self, go_on: &dyn Fn() -> bool) -> Option<()> {
        let (shape, mut slots, mut seen) = (self.task.job.shape(), 0.., FxHashSet::default());
        let signatures = &self.signatures;
        let is_repeat =
            || slots.next().is_some_and(|slot| signatures.is_clashing(slot) && !seen.insert(signatures.by_slot[slot]));
        let repeats = self.task.owed.filtered(shape, is_repeat);
        let mut draft = Draft::around(&self.task.job, &[]);
        ipog::complete(&mut draft, shape, &repeats, self.random, &|_| go_on())?;
        let rows = ipog::finish(draft, shape, self.random);
        self.extend(rows);
        Some(())
    }

    /// Adds a row that holds one but not the other of as many clashing pairs as it can.
    fn add_splitting_row(&mut self) {
        let shape = self.task.job.shape();
        self.signatures.list_suspects();
        let clashing = self
            .signatures
            .suspects
            .iter()
            .filter_map(|&slot| Some((self.signatures.by_slot[slot as usize]?, slot as usize)));
        let mut draft = Draft::around(&self.task.job, &[]);
        let (row, mut is_empty) = (draft.push(), true);
        for ((left_signature, left), (right_signature, right)) in clashing.sorted().tuple_windows() {
            if left_signature != right_signature {
                continue;
            }
            let (left_cells, right_cells) = (self.links.cells(shape, left), self.links.cells(shape, right));
            let mut ways = splits(self.task, &left_cells, &right_cells)
                .chain(splits(self.task, &right_cells, &left_cells))
                .collect_vec();
            if !ways.iter().any(|cells| draft.oracle.is_possible(cells)) {
                self.signatures.forget(left);
                continue;
            }
            let decided = &draft.rows[row];
            ways.retain(|cells| {
                cells.iter().all(|cell| !decided.is_decided[cell.column()] || cell.is_in(&decided.levels))
            });
            ways.sort_by_key(|cells| cells.iter().filter(|cell| !decided.is_decided[cell.column()]).count());
            is_empty &= !ways.iter().any(|cells| draft.decide(row, cells));
        }
        if !is_empty {
            let row = ipog::finish(draft, shape, self.random).swap_remove(row);
            self.push(row);
        }
    }

    /// Drops the row, of a few that are tried, without which there are the fewest clashes.
    fn drop_row(&mut self) {
        let (kept, count) = (self.task.pins.len(), self.rows.len());
        let tried = (0..4).map(|_| kept + below(count - kept, self.random)).chain([count - 1]).collect_vec();
        let clashes_without = |&row: &usize| {
            self.toggle_row(row);
            let clashes = self.signatures.clashes;
            self.toggle_row(row);
            clashes
        };
        let row = tried.into_iter().min_by_key(clashes_without).unwrap_or(count - 1);
        self.toggle_row(row);
        self.rows.swap_remove(row);
        self.keys.swap_remove(row);
    }

    fn set(&mut self, row: usize, cell: Cell) {
        let old = std::mem::replace(&mut self.rows[row][cell.column()], cell.level);
        let links = self.links.on(self.links.arity, cell.column());
        self.work += 2 * links.len() as u64 * self.toggle_work();
        for (stride, others) in links {
            let base = others.slot(&self.rows[row]);
            [old, cell.level]
                .into_iter()
                .for_each(|level| self.signatures.toggle(base + usize::from(level) * stride, self.keys[row]));
        }
    }

    fn clashing_slot(&mut self) -> usize {
        loop {
            if self.signatures.suspects.is_empty() || self.signatures.suspects.len() > self.links.slots {
                self.signatures.list_suspects();
                self.work += self.links.slots as u64 * self.toggle_work() / 2;
            }
            let at = below(self.signatures.suspects.len(), self.random);
            let slot = self.signatures.suspects[at] as usize;
            if self.signatures.is_clashing(slot) {
                return slot;
            }
            self.signatures.suspects.swap_remove(at);
        }
    }

    /// Puts a clashing combination into one more row, or takes it out of one; and undoes that if it harms too much.
    fn try_move(&mut self) {
        let (shape, slot) = (self.task.job.shape(), self.clashing_slot());
        let mut wanted = self.links.cells(shape, slot);
        let lacking = |&row: &usize| wanted.iter().filter(|cell| !cell.is_in(&self.rows[row])).count();
        let near = (0..self.rows.len()).filter(|row| lacking(row) <= 1).collect_vec();
        let is_anywhere = near.is_empty() || below(16, self.random) == 0;
        let row = if is_anywhere { below(self.rows.len(), self.random) } else { near[below(near.len(), self.random)] };
        if lacking(&row) == 0 {
            let column = wanted[below(wanted.len(), self.random)].column();
            wanted = vec![Cell::new(column, below(shape.size(column), self.random) as Level)];
        }
        self.work += 200 + 2 * self.rows.len() as u64;
        let (task, before, mut levels) = (self.task, self.signatures.clashes, self.rows[row].clone());
        let is_open = wanted.iter().all(|cell| cell.is_in(&levels) || !task.is_pinned(row, cell.column()));
        if !is_open
            || self.mender.mend(&mut levels, &wanted, &|cell| (!task.is_pinned(row, cell.column())).then_some(0))
                != Outcome::Mended
        {
            return;
        }
        let (replaced, suspects) = (self.mender.replaced().to_vec(), self.signatures.suspects.len());
        replaced.iter().for_each(|old| self.set(row, Cell::new(old.column(), levels[old.column()])));
        let after = self.signatures.clashes;
        if after > before && !is_tolerated((after - before) as f64 / TEMPERATURE, self.random) {
            replaced.iter().rev().for_each(|&old| self.set(row, old));
            self.signatures.suspects.truncate(suspects);
        }
    }
}

/// The least that a row needs in order to hold `held` but not `avoided`, in every way there is.
fn splits(task: &Task, held: &[Cell], avoided: &[Cell]) -> impl Iterator<Item = Vec<Cell>> {
    let is_held_column = |cell: &&Cell| held.iter().any(|other| other.column() == cell.column());
    if avoided.iter().filter(is_held_column).any(|cell| !held.contains(cell)) {
        return vec![held.to_vec()].into_iter();
    }
    let others = avoided.iter().filter(|cell| !is_held_column(cell)).flat_map(|&cell| {
        let levels = (0..task.job.shape().size(cell.column()) as Level).filter(move |&level| level != cell.level);
        levels.map(move |level| [held, &[Cell::new(cell.column(), level)]].concat())
    });
    others.collect_vec().into_iter()
}
