//! `--goal leaves`: a test for each path of the symbolic execution tree, best first.

use std::collections::HashSet;

use fewest::machines::suite::Test;
use fewest::machines::tree::Tree;
use fewest::rank::{Selection, Technique};
use itertools::Itertools;
use serde_json::{Value as Json, json};

use super::MachineFlags;
use crate::cli::flags::goal::{Goal, GoalFlags};
use crate::cli::flags::refuse;
use crate::cli::flags::selection::SelectionFlags;
use crate::cli::outcome::{Failure, diagnosed};
use crate::cli::ranking;
use crate::cli::wording::{self, counted, number, printable};

#[derive(Default, clap::Args)]
#[command(next_help_heading = "State machines")]
pub struct LeafFlags {
    /// How to rank the leaves: fuzzy, another technique, or a TOML file [default: the most new symbolic states first]
    #[arg(long, value_name = "NAME|FILE")]
    technique: Option<String>,
    #[command(flatten)]
    selection: SelectionFlags,
    /// Say for each leaf its fuzzy priority and the rules that fired
    #[arg(long)]
    explain: bool,
}

/// How the leaves are chosen.
pub struct Plan {
    technique: Option<Technique>,
    selection: Selection,
    seed: u64,
    pub explains: bool,
}

/// The tests of one tree.
pub struct Leaves<'m> {
    pub tests: Vec<Test<'m>>,
    /// With a fuzzy technique, each test's priority and its reasons.
    pub priorities: Vec<Option<(f64, String)>>,
    /// What they cover, as a line.
    pub account: String,
}

impl LeafFlags {
    pub fn given(&self) -> [(&str, bool); 4] {
        let Self { technique, selection, explain } = self;
        let [top, threshold] = selection.given();
        [("--technique", technique.is_some()), top, threshold, ("--explain", *explain)]
    }

    /// The plan, if leaves are the goal. They are when no other is named and a flag is about them.
    pub fn plan(&self, goal: &GoalFlags, flags: &MachineFlags, seed: u64) -> Result<Option<Plan>, Failure> {
        let given = [&self.given()[..], &[flags.for_leaves()]].concat();
        if goal.goal.map_or(given.iter().all(|flag| !flag.1), |goal| !matches!(goal, Goal::Leaves)) {
            return refuse(&given, "is for --goal leaves").map(|()| None);
        }
        let named =
            self.technique.as_deref().filter(|name| !["default", "additional"].contains(&&*name.to_lowercase()));
        let technique = named.map(ranking::technique).transpose()?;
        let is_fuzzy = technique.as_ref().is_some_and(|own| own.controller().is_some());
        refuse(&[("--explain", self.explain && !is_fuzzy)], "needs --technique fuzzy, or a file of fuzzy rules")?;
        let selection = self.selection.selection(is_fuzzy)?;
        Ok(Some(Plan { technique, selection, seed, explains: self.explain }))
    }
}

impl Plan {
    /// Ranks the leaves, and makes at most `most` tests for the chosen ones that the `kept` tests do not reach.
    pub fn generate<'m>(&self, tree: &mut Tree<'m>, kept: &[Test], most: usize) -> Result<Leaves<'m>, Failure> {
        let ranked = self.technique.as_ref().map_or_else(|| Ok(tree.rank_by_gain()), |own| tree.rank(own, self.seed));
        let ranked = ranked.map_err(diagnosed)?;
        let selected =
            self.selection.count(ranked.leaves.len(), |place| ranked.priority(place).map_or(0.0, |own| own.0));
        let mut reached = ends(tree, kept);
        let by_kept: HashSet<_> = reached.iter().copied().collect();
        let (mut tests, mut priorities, mut unsolved) = (Vec::new(), Vec::new(), 0);
        for (place, &leaf) in
            ranked.leaves[..selected].iter().enumerate().filter(|own| !by_kept.contains(own.1)).take(most)
        {
            let Some(test) = tree.test(leaf) else {
                unsolved += 1;
                continue;
            };
            tests.push(test);
            reached.push(leaf);
            priorities.push(ranked.priority(place).map(|(priority, why)| (priority, why.to_owned())));
        }
        tree.mark_covered(&reached);
        let mut account = measure(tree, kept.len() + tests.len(), &reached);
        if unsolved > 0 {
            account += &format!("; the solver found no payloads for {}", counted(unsolved, "path"));
        }
        Ok(Leaves { tests, priorities, account })
    }
}

/// The last node of the tree that each test comes to.
pub fn ends<'t>(tree: &Tree, tests: impl IntoIterator<Item = &'t Test<'t>>) -> Vec<usize> {
    tests.into_iter().filter_map(|test| tree.follow(test).pop()).collect()
}

/// What so many tests cover, which end at these nodes, and whether the tree is complete.
pub fn measure(tree: &Tree, tests: usize, ends: &[usize]) -> String {
    let (ends, leaves) = (ends.iter().copied().unique().collect_vec(), tree.leaves().collect::<HashSet<_>>());
    let covered = tree.coverage(&ends).pop().unwrap_or(0);
    let states = wording::coverage(tests, covered as u64, tree.size() as u64, "symbolic state");
    let met = number(ends.iter().filter(|end| leaves.contains(end)).count() as u64);
    let gaps = printable(&tree.gaps().join("; "));
    let whole =
        if gaps.is_empty() { "the tree is complete".to_owned() } else { format!("the tree is not complete: {gaps}") };
    format!("{states}, and {met} of {} leaves; {whole}", number(leaves.len() as u64))
}

pub fn tree_json(tree: &Tree) -> Json {
    json!({
        "machine": tree.machine().name,
        "states": tree.size(),
        "leaves": tree.leaves().count(),
        "complete": tree.gaps().next().is_none(),
        "gaps": tree.gaps().map(ToString::to_string).collect_vec(),
    })
}
