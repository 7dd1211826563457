//! Boolean gates as clauses. Constants fold, and a gate that is asked for twice is built once.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::sat::{Lit, Sat};

/// Up to this many alternatives exclude each other pair by pair.
const MOST_PAIRWISE: usize = 12;

pub(crate) struct Circuit {
    pub sat: Sat,
    conjunctions: FxHashMap<Vec<Lit>, Lit>,
}

impl Circuit {
    pub fn new() -> Circuit {
        Circuit { sat: Sat::new(), conjunctions: FxHashMap::default() }
    }

    pub fn constant(&self, truth: bool) -> Lit {
        self.sat.truth.apply_sign(truth)
    }

    /// `count` literals of which exactly one holds.
    pub fn one_of(&mut self, count: usize) -> Vec<Lit> {
        if count == 1 {
            return vec![self.constant(true)];
        }
        if count == 2 {
            let second = self.sat.fresh();
            return vec![!second, second];
        }
        let literals = (0..count).map(|_| self.sat.fresh()).collect_vec();
        self.sat.add(literals.iter().copied());
        if count <= MOST_PAIRWISE {
            literals.iter().tuple_combinations().for_each(|(&one, &other)| self.sat.add([!one, !other]));
        } else {
            let mut earlier = self.constant(false);
            for &literal in &literals {
                self.sat.add([!earlier, !literal]);
                earlier = self.any([earlier, literal]);
            }
        }
        literals
    }

    pub fn all(&mut self, inputs: impl IntoIterator<Item = Lit>) -> Lit {
        let truth = self.constant(true);
        let inputs = inputs.into_iter().filter(|&input| input != truth).sorted_unstable().dedup().collect_vec();
        if inputs.contains(&!truth) || inputs.windows(2).any(|pair| pair[0] == !pair[1]) {
            return !truth;
        }
        if inputs.len() <= 1 {
            return inputs.first().copied().unwrap_or(truth);
        }
        *self.conjunctions.entry(inputs).or_insert_with_key(|inputs| {
            let output = self.sat.fresh();
            inputs.iter().for_each(|&input| self.sat.add([!output, input]));
            self.sat.add(inputs.iter().map(|&input| !input).chain([output]));
            output
        })
    }

    pub fn any(&mut self, inputs: impl IntoIterator<Item = Lit>) -> Lit {
        !self.all(inputs.into_iter().map(|input| !input))
    }

    /// `then` if `test` holds, else `otherwise`.
    pub fn choose(&mut self, test: Lit, then: Lit, otherwise: Lit) -> Lit {
        if then == otherwise {
            return then;
        }
        if [test, then, otherwise].iter().any(|input| input.var() == self.sat.truth.var()) {
            let cases = [self.all([test, then]), self.all([!test, otherwise])];
            return self.any(cases);
        }
        let output = self.sat.fresh();
        for sign in [false, true] {
            let [then, otherwise, output] = [then, otherwise, !output].map(|literal| literal.apply_sign(sign));
            self.sat.add([!test, then, output]);
            self.sat.add([test, otherwise, output]);
            self.sat.add([then, otherwise, output]);
        }
        output
    }

    pub fn differ(&mut self, left: Lit, right: Lit) -> Lit {
        self.choose(left, !right, right)
    }
}
