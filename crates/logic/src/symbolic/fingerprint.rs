//! Names for terms that mean the same in every store.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::terms::{Term, Terms};

/// The fingerprints of the terms of one store, worked out when they are first asked for.
#[derive(Debug, Default)]
pub struct Fingerprints(Vec<u128>);

impl Fingerprints {
    /// A hash of how the term is built. Terms with the same one are the same, whichever stores they are in.
    pub fn of(&mut self, terms: &Terms, term: Term) -> u128 {
        for next in self.0.len() as u32..=term.0 {
            let mut hasher = DefaultHasher::new();
            let shape = terms.node(next).map_operands(|operand| {
                self.0[operand as usize].hash(&mut hasher);
                0
            });
            shape.hash(&mut hasher);
            let low = hasher.finish();
            hasher.write_u8(1);
            self.0.push(u128::from(hasher.finish()) << 64 | u128::from(low));
        }
        self.0[term.0 as usize]
    }
}

impl Terms {
    /// A bit for each variable of the term, at its number modulo 64.
    pub fn variable_bits(&self, term: Term) -> u64 {
        self.facts(term.0).variables
    }
}
