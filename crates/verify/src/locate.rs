//! Checks that the results of a suite would tell which one combination fails.

use std::collections::{BTreeMap, HashMap};
use std::hash::BuildHasher;

use fewest_model::{Block, PartialRow, Space};
use fixedbitset::FixedBitSet;
use foldhash::quality::FixedState;
use itertools::Itertools;

use crate::owed::for_each_batch;
use crate::possible::Possible;
use crate::rows::{Numbering, Rows};
use crate::rules::{Class, Rules};
use crate::validity::sort_rows;
use crate::{Combination, TooLarge, size};

const MOST_COMBINATIONS: f64 = 5e7;

/// The required combinations that a suite cannot tell apart although some valid row could.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LocatingReport {
    /// How many combinations stand in the same rows as such another one. The suite is locating if there are none.
    pub ambiguous: u64,
    /// Such pairs, as many as were asked for. Of several combinations in the same rows, the first is paired with each.
    pub confused: Vec<[Combination; 2]>,
}

/// The rows in which a combination stands. Rows are numbered within their class, so that is part of it.
type Signature = Vec<(Class, usize)>;

/// The combinations that have one signature.
struct Lookalikes {
    first: Vec<usize>,
    class: Class,
    count: u64,
    is_ambiguous: bool,
}

/// Finds the required combinations that stand in the same `rows`, and lists at most `most_pairs` pairs.
///
/// Combinations that are in no row are confused with each other; [`cover`](crate::cover) lists them.
pub fn indistinguishable(
    space: &Space,
    rows: &[PartialRow],
    strength: usize,
    most_pairs: usize,
) -> Result<LocatingReport, TooLarge> {
    let blocks = space.blocks(strength);
    size::admit(space, &blocks, rows.len(), MOST_COMBINATIONS)?;
    let (rules, numbering) = (Rules::new(space), Numbering::new(space));
    let mut solver = rules.solver();
    let (valid, _) = sort_rows(&rules, &numbering, &mut solver, rows);
    let possible = Possible::new(&rules, &numbering, solver);
    let mut walk = Walk { rules: &rules, numbering: &numbering, blocks, valid, possible };

    // Most signatures are unique, and a first pass over their hashes spares keeping those.
    let hash = |rows: &FixedBitSet| {
        // Equal sets may differ in how many empty words end them.
        let words = rows.maximum().map_or(0, |last| last / usize::BITS as usize + 1);
        FixedState::default().hash_one(&rows.as_slice()[..words])
    };
    let mut hashes = Vec::new();
    walk.for_each_required(|_, _, _, rows| hashes.push(hash(&rows)));
    hashes.sort_unstable();
    let shared = hashes.into_iter().dedup_with_count().filter(|run| run.0 > 1).map(|run| run.1).collect_vec();
    if shared.is_empty() {
        return Ok(LocatingReport::default());
    }

    let mut groups: HashMap<Signature, Lookalikes> = HashMap::new();
    let mut confused = Vec::new();
    walk.for_each_required(|possible, class, values, rows| {
        if shared.binary_search(&hash(&rows)).is_err() {
            return;
        }
        let alone = || Lookalikes { first: values.to_vec(), class, count: 0, is_ambiguous: false };
        let group = groups.entry(rows.ones().map(|row| (class, row)).collect()).or_insert_with(alone);
        group.count += 1;
        let has_room = confused.len() < most_pairs;
        let mut implies = |cause, effect| implies(possible, &numbering, cause, effect);
        if (has_room || !group.is_ambiguous)
            && !(group.class == class && implies(&group.first, values) && implies(values, &group.first))
        {
            group.is_ambiguous = true;
            confused.extend(has_room.then(|| [&group.first, values].map(|one| numbering.combination(one.to_vec()))));
        }
    });
    let ambiguous = groups.values().filter(|group| group.is_ambiguous).map(|group| group.count).sum();
    Ok(LocatingReport { ambiguous, confused })
}

/// Whether every valid row that holds `cause` holds `effect` too.
fn implies(possible: &mut Possible, numbering: &Numbering, cause: &[usize], effect: &[usize]) -> bool {
    let parameter = |value: usize| numbering.cell(value).0;
    effect.iter().all(|&value| match cause.iter().find(|&&stated| parameter(stated) == parameter(value)) {
        Some(&stated) => stated == value,
        None => {
            let others = numbering.values_of(parameter(value)).filter(|&other| other != value && possible.live[other]);
            let mut others = numbering.set(others);
            possible.keep_beside(cause, &mut others);
            others.is_clear()
        }
    })
}

struct Walk<'a> {
    rules: &'a Rules<'a>,
    numbering: &'a Numbering,
    blocks: Vec<Block>,
    valid: BTreeMap<Class, Rows>,
    possible: Possible<'a>,
}

impl Walk<'_> {
    fn for_each_required(&mut self, mut visit: impl FnMut(&mut Possible, Class, &[usize], FixedBitSet)) {
        for &class in &self.rules.classes {
            self.possible.assume(vec![self.rules.class_cell(class)]);
            let suite = self.valid.get(&class);
            for_each_batch(self.numbering, &self.blocks, class, &self.possible.live.clone(), |head, lasts| {
                let mut required = lasts.clone();
                self.possible.keep_beside(head, &mut required);
                let mut values = [head, &[0]].concat();
                for last in required.ones() {
                    values[head.len()] = last;
                    let rows = suite.map(|suite| suite.holding(&values)).unwrap_or_default();
                    visit(&mut self.possible, class, &values, rows);
                }
            });
        }
    }
}
