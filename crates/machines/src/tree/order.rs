//! Ranks the leaves by what the tree holds, before any test is made.

use std::cmp::Reverse;

use fewest_model::Diagnostic;
use fewest_rank::{Evidence, Matrix, Technique};
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use super::Tree;

/// The names of the paper's four inputs.
pub const INPUTS: [&str; 4] = ["suite_size", "tree_size", "relative_size", "output_significance"];

/// The leaves of a tree, best first.
pub struct Ranked {
    /// The nodes.
    pub leaves: Vec<usize>,
    /// With a fuzzy technique, for each place the position of its reasons.
    places: Vec<u32>,
    reasons: Vec<(f64, String)>,
}

impl Ranked {
    /// The fuzzy priority of the leaf at a place, and the rules that gave it.
    pub fn priority(&self, place: usize) -> Option<(f64, &str)> {
        self.places.get(place).map(|&at| &self.reasons[at as usize]).map(|own| (own.0, own.1.as_str()))
    }
}

impl Tree<'_> {
    /// Each leaf adds as many symbolic states as any could, so every start of the order covers the most that it can.
    ///
    /// Such an order splits the tree into chains, each of which follows the deepest child, and takes the longest first.
    pub fn rank_by_gain(&self) -> Ranked {
        let mut chains = (0..self.nodes.len() as u32).map(|node| (1_u32, node)).collect_vec();
        let mut gains = Vec::new();
        for node in (0..self.nodes.len()).rev() {
            if let Some(deepest) = self.children(node).min_by_key(|&child| Reverse(chains[child].0)) {
                gains.extend(self.children(node).filter(|&child| child != deepest).map(|child| chains[child]));
                chains[node] = (chains[deepest].0 + 1, chains[deepest].1);
            }
        }
        gains.extend((self.nodes.len() > 1).then_some(chains[0]));
        gains.sort_unstable_by_key(|&(gain, leaf)| (Reverse(gain), leaf));
        Ranked {
            leaves: gains.into_iter().map(|own| own.1 as usize).collect(),
            places: Vec::new(),
            reasons: Vec::new(),
        }
    }

    /// The order of any technique. It may use the paper's [`INPUTS`]; unless it is fuzzy, also the symbolic states as
    /// `covered`, a test's inputs as `cost`, and `random`.
    pub fn rank(&self, technique: &Technique, seed: u64) -> Result<Ranked, Diagnostic> {
        let leaves = self.leaves().collect_vec();
        let measures = leaves.iter().map(|&leaf| (self.nodes[leaf].inputs, self.nodes[leaf].loud_inputs));
        if technique.controller().is_none() {
            let mut evidence = self.evidence(leaves.len(), &measures.collect_vec());
            let row = |&leaf: &usize| self.lineage(leaf).map(|node| node as u32).sorted_unstable().collect_vec();
            evidence.set_matrix(fewest_rank::COVERED, Matrix::of_rows(leaves.iter().map(row)));
            evidence.set_random(seed);
            let order = fewest_rank::order(technique, &evidence)?.into_iter().map(|test| leaves[test]);
            return Ok(Ranked { leaves: order.collect(), places: Vec::new(), reasons: Vec::new() });
        }
        // Leaves differ in two small numbers only, so the controller runs once for each pair of them.
        let mut distinct = IndexSet::<_, FxBuildHasher>::default();
        let kinds = measures.map(|measure| distinct.insert_full(measure).0 as u32).collect_vec();
        let explained =
            fewest_rank::explain(technique, &self.evidence(leaves.len(), &distinct.into_iter().collect_vec()))?;
        let reasons = explained
            .into_iter()
            .sorted_by_key(|own| own.test)
            .map(|own| (own.award.map_or(0.0, |own| own[0]), own.why));
        let reasons = reasons.collect_vec();
        let priority = |at: u32| reasons[at as usize].0;
        let order = leaves.into_iter().zip(kinds).sorted_by(|one, other| priority(other.1).total_cmp(&priority(one.1)));
        let (leaves, places) = order.unzip();
        Ok(Ranked { leaves, places, reasons })
    }

    /// The paper's inputs for tests with so many inputs, and so many of those with an output.
    fn evidence(&self, suite_size: usize, measures: &[(u32, u32)]) -> Evidence {
        let mut evidence = Evidence::new(measures.len());
        let column = |of: &dyn Fn(f64, f64) -> f64| measures.iter().map(|own| of(own.0.into(), own.1.into())).collect();
        // The paper counts a test's length in symbolic states.
        let longest = f64::from(measures.iter().map(|own| own.0).max().unwrap_or(0) + 1);
        evidence.set_constant(INPUTS[0], suite_size as f64);
        evidence.set_constant(INPUTS[1], self.size() as f64);
        evidence.set_per_test(INPUTS[2], column(&|inputs, _| 100.0 * (inputs + 1.0) / longest));
        evidence.set_per_test(INPUTS[3], column(&|inputs, loud| 100.0 * loud / inputs));
        evidence.set_per_test("cost", column(&|inputs, _| inputs));
        evidence
    }

    /// How many symbolic states are covered after each of these nodes in turn.
    pub fn coverage(&self, order: &[usize]) -> Vec<usize> {
        let (mut is_covered, mut covered) = (vec![false; self.size()], 0);
        let add = |&leaf: &usize| {
            covered += self.lineage(leaf).take_while(|&node| !std::mem::replace(&mut is_covered[node], true)).count();
            covered
        };
        order.iter().map(add).collect()
    }
}
