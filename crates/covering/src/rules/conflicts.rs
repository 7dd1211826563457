//! Pairs of cells that plainly exclude each other, found in bulk.
//!
//! In a feature model, one option switches off a whole subtree, which makes millions of pairs impossible. Propagating
//! each cell once finds nearly all of them; mending would walk the subtree again for each pair.

use itertools::Itertools;

use super::{Oracle, Rules};
use crate::bits;
use crate::shape::{Cell, Shape};

/// In a smaller component, mending is quicker than building a solver.
const FEWEST_COLUMNS: usize = 48;

/// By literal: the set of literals that no valid row has beside it, as far as is known. Empty if none are.
#[derive(Debug, Default)]
pub struct Conflicts(Vec<Vec<u64>>);

impl Conflicts {
    pub fn new(rules: &Rules, oracle: &mut Oracle) -> Conflicts {
        let shape = &rules.shape;
        let sizes = rules.components.iter().counts();
        let is_large = |literal: &usize| sizes[&rules.component(shape.cell(*literal).column())] >= FEWEST_COLUMNS;
        let large = (0..shape.literals()).filter(is_large).collect_vec();
        if large.is_empty() {
            return Conflicts::default();
        }
        let mut sets = vec![Vec::new(); shape.literals()];
        large.iter().for_each(|&literal| sets[literal] = vec![0; bits::words_for(shape.literals())]);
        for &literal in &large {
            for other in oracle.ruled_out(shape.cell(literal)).map(|cell| shape.literal(cell)) {
                bits::insert(&mut sets[literal], other);
                bits::insert(&mut sets[other], literal);
            }
        }
        Conflicts(sets)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn of(&self, literal: usize) -> &[u64] {
        self.0.get(literal).map_or(&[], Vec::as_slice)
    }

    /// Whether a cell conflicts with any of a set of literals.
    #[inline]
    pub fn excludes(&self, shape: &Shape, cell: Cell, literals: &[u64]) -> bool {
        self.of(shape.literal(cell)).iter().zip(literals).any(|(excluded, held)| excluded & held != 0)
    }

    pub fn has(&self, shape: &Shape, left: Cell, right: Cell) -> bool {
        let excluded = self.of(shape.literal(left));
        !excluded.is_empty() && bits::has(excluded, shape.literal(right))
    }
}
