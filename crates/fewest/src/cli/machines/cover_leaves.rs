//! `fewest cover --goal leaves`.

use std::collections::HashSet;

use fewest::machines::suite::Recorded;
use fewest::machines::survey::Survey;
use fewest::machines::tree::Tree;
use serde_json::{Value as Json, json};

use super::leaves;

/// What a suite covers of each machine's tree.
pub struct Measured<'m> {
    pub trees: Vec<Tree<'m>>,
    /// The leaves that no test reaches, each with the position of its tree.
    pub missing: Vec<(usize, usize)>,
    /// A line for each machine.
    pub account: String,
}

impl<'m> Measured<'m> {
    pub fn new(surveys: &[Survey<'m>], mut trees: Vec<Tree<'m>>, tests: &[Recorded]) -> Measured<'m> {
        let (mut missing, mut lines) = (Vec::new(), Vec::new());
        for (at, tree) in trees.iter_mut().enumerate() {
            let own = tests.iter().map(|own| &own.test).filter(|own| own.machine.name == tree.machine().name);
            let ends = leaves::ends(tree, own);
            tree.mark_covered(&ends);
            lines.push(super::prefix(surveys, &surveys[at]) + &leaves::measure(tree, ends.len(), &ends));
            let ends: HashSet<_> = ends.into_iter().collect();
            missing.extend(tree.leaves().filter(|leaf| !ends.contains(leaf)).map(|leaf| (at, leaf)));
        }
        Measured { trees, missing, account: lines.join("\n") }
    }

    /// The machine and the path of each missing leaf.
    pub fn paths(&self) -> impl Iterator<Item = (&str, String)> {
        self.missing.iter().map(|&(at, leaf)| (&*self.trees[at].machine().name, self.trees[at].describe(leaf)))
    }

    /// Puts leaves in the place of transitions in the JSON of `cover`.
    pub fn fill(&self, json: &mut Json, most_listed: usize) {
        let required: usize = self.trees.iter().map(|tree| tree.leaves().count()).sum();
        (json["goal"], json["required"], json["covered"]) =
            (json!("leaves"), json!(required), json!(required - self.missing.len()));
        json["missing"] =
            self.paths().take(most_listed).map(|(machine, path)| json!({"machine": machine, "id": path})).collect();
        json["trees"] = self.trees.iter().map(leaves::tree_json).collect();
    }
}
