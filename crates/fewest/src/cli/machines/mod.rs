//! What `gen`, `check`, `cover` and `run` do with state machines.

pub mod check;
pub mod cover;
mod cover_leaves;
pub mod generate;
pub mod leaves;

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::Path;

use fewest::machines::drawing::Drawing;
use fewest::machines::goal::{Goal, Obligation};
use fewest::machines::read::Model;
use fewest::machines::suite::{self, Recorded, Refusal, Test};
use fewest::machines::survey::{Options, Reach, Survey};
use fewest::machines::tree::{Bounds, Tree};
use fewest::report::Page;
use itertools::Itertools;

use super::flags::values::count;
use super::outcome::{Failure, diagnosed};
use super::pages::{self, Pages};
use super::terminal;
use super::wording::{counted, printable, some_of};

/// How many tests `--keep` names as it drops them.
const MOST_DROPPED_SHOWN: usize = 20;

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "State machines")]
pub struct MachineFlags {
    /// Take only this capsule or chart of the model [default: each in turn]
    #[arg(long, value_name = "NAME")]
    pub capsule: Option<String>,
    /// Explore at most N configurations or symbolic states of a machine [default: 100,000]
    #[arg(long, value_name = "N", value_parser = count::<NonZeroUsize>)]
    max_states: Option<NonZeroUsize>,
    /// End each path of the symbolic execution tree after N steps
    #[arg(long, value_name = "N")]
    max_steps: Option<usize>,
}

/// A language of diagrams.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Diagram {
    /// For Graphviz
    #[value(alias = "graphviz")]
    Dot,
    /// A Mermaid flowchart
    Mermaid,
}

impl MachineFlags {
    /// The flags that only a machine has a use for.
    pub fn given(&self) -> [(&str, bool); 3] {
        [("--capsule", self.capsule.is_some()), ("--max-states", self.max_states.is_some()), self.for_leaves()]
    }

    /// The flag that only the symbolic execution tree has a use for.
    pub fn for_leaves(&self) -> (&str, bool) {
        ("--max-steps", self.max_steps.is_some())
    }

    fn bounds(&self) -> Bounds {
        let states = self.max_states.map_or(Options::default().most_configurations, usize::from);
        Bounds { states, steps: self.max_steps.unwrap_or(usize::MAX) }
    }

    /// Explores each machine.
    pub fn survey<'m>(&self, model: &'m Model, options: Options) -> Vec<Survey<'m>> {
        let most_configurations = self.bounds().states;
        model.machines.iter().map(|machine| Survey::new(machine, Options { most_configurations, ..options })).collect()
    }

    /// The symbolic execution tree of each machine, if they are `wanted`.
    pub fn trees<'m>(&self, model: &'m Model, wanted: bool) -> Vec<Tree<'m>> {
        model.machines.iter().filter(|_| wanted).map(|machine| Tree::new(machine, self.bounds())).collect()
    }

    /// Explores each machine, as far as its tree leaves a need, if there are `trees`.
    pub fn survey_beside<'m>(&self, model: &'m Model, trees: &mut [Tree<'m>], options: Options) -> Vec<Survey<'m>> {
        if trees.is_empty() {
            return self.survey(model, options);
        }
        let options = Options { most_configurations: self.bounds().states, ..options };
        trees.iter_mut().map(|tree| Survey::beside(tree, options)).collect()
    }
}

impl Diagram {
    pub fn of_ending(path: &Path) -> Option<Diagram> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "dot" | "gv" => Some(Diagram::Dot),
            "mmd" | "mermaid" => Some(Diagram::Mermaid),
            _ => None,
        }
    }

    fn draw_trees(self, trees: &[Tree]) -> String {
        match self {
            Diagram::Dot => Tree::graphviz(trees),
            Diagram::Mermaid => Tree::mermaid(trees),
        }
    }

    fn draw(self, drawings: &[Drawing]) -> String {
        match self {
            Diagram::Dot => Drawing::graphviz(drawings),
            Diagram::Mermaid => Drawing::mermaid(drawings),
        }
    }
}

/// For each machine, what the tests cover of it.
fn coverage<'t>(surveys: &[Survey], tests: impl Iterator<Item = &'t Test<'t>> + Clone) -> Vec<BTreeSet<Obligation>> {
    let own = |survey: &Survey| {
        tests.clone().filter(|test| test.machine.name == survey.machine().name).flat_map(Test::covered).collect()
    };
    surveys.iter().map(own).collect()
}

fn drawings<'a>(surveys: &'a [Survey], covered: Option<&'a [BTreeSet<Obligation>]>) -> Vec<Drawing<'a>> {
    surveys.iter().enumerate().map(|(at, survey)| Drawing { survey, covered: covered.map(|all| &all[at]) }).collect()
}

/// Writes the reports that are wanted, from the command's JSON.
pub fn report(pages: Pages, mut page: Page, json: impl FnOnce() -> Result<Vec<u8>, Failure>) -> Result<(), Failure> {
    pages.write(|| page.add_json(&json()?).map_err(pages::unfinished).map(|()| page))
}

/// What a line about one of the machines starts with.
fn prefix(surveys: &[Survey], survey: &Survey) -> String {
    if surveys.len() > 1 { printable(&format!("{}: ", survey.machine().name)) } else { String::new() }
}

/// Says what the goal leaves out because no test can meet it, or none was found that does.
///
/// Unless the suite `is_whole`, it was not meant to cover all that can be.
fn warn_about_rest(surveys: &[Survey], covered: &[BTreeSet<Obligation>], is_whole: bool) {
    for (survey, covered) in surveys.iter().zip(covered) {
        let (goal, prefix) = (survey.options.goal, prefix(surveys, survey));
        let goals = (goal == Goal::Pairs).then_some(Goal::Transitions).into_iter().chain([goal]);
        let rest = survey
            .reach
            .iter()
            .filter(|(own, reach)| !covered.contains(own) && (is_whole || **reach != Reach::Certain));
        for (goal, reach) in goals.cartesian_product(rest.clone().map(|own| own.1).unique().collect_vec()) {
            let such = rest.clone().filter(|own| goal.owes(*own.0) && own.1 == reach);
            let names = such.map(|own| survey.machine().name_of(*own.0)).collect_vec();
            if names.is_empty() {
                continue;
            }
            let what = format!(
                "{} ({})",
                counted(names.len() as u64, goal.noun()),
                some_of(&names.iter().map(String::as_str).collect_vec())
            );
            terminal::say(&match reach {
                Reach::Undecided(doubt) => {
                    format!("warning: {prefix}no test covers {what}: {}", printable(&survey.explain(doubt)))
                }
                Reach::Certain => format!(
                    "warning: {prefix}no test covers {what}: each way there that was tried ends in a fault; see `fewest check`"
                ),
                Reach::Never => format!("warning: {prefix}{what} cannot be reached"),
            });
        }
        if let Some(doubt) = survey.doubt_about_pairs() {
            terminal::say(&format!("warning: {prefix}there may be more pairs: {}", printable(&survey.explain(&doubt))));
        }
    }
}

/// The tests of an earlier suite that the model still allows, with what they expected then.
pub fn still_valid<'m>(
    model: &Model,
    surveys: &[Survey<'m>],
    path: &Path,
    output: Option<&Path>,
) -> Result<Vec<Test<'m>>, Failure> {
    let stored = suite::Stored::read(path).map_err(diagnosed)?;
    let tested = stored.machines();
    let is_surveyed = |name: &&String| surveys.iter().any(|survey| survey.machine().name == **name);
    let (left_out, gone): (Vec<_>, Vec<_>) =
        tested.iter().filter(|name| !is_surveyed(name)).cloned().partition(|name| model.left_out.contains(name));
    if !left_out.is_empty() && output.is_some_and(|output| super::destination::is_same_file(output, path)) {
        let lost = format!("{} also holds tests of {}, which would be lost", path.display(), left_out.join(", "));
        return Err(Failure::BadInput(printable(&lost) + "; leave out --capsule, or write to another file"));
    }
    // If the file knows none of the machines, it is rather that of a renamed one or of another model.
    let gone = if gone.len() == tested.len() { Vec::new() } else { gone };
    gone.iter()
        .for_each(|name| terminal::say(&printable(&format!("dropped the tests of {name}, which the model lacks"))));
    let interpreters = surveys.iter().map(|survey| &survey.interpreter).collect_vec();
    let recorded = suite::play_suite(stored, &interpreters, &[left_out, gone].concat(), true).map_err(diagnosed)?;
    let (mut kept, mut dropped) = (Vec::new(), 0);
    for (Recorded { test, refusal }, number) in recorded.into_iter().zip(1..) {
        let Some((step, Refusal::Invalid(why) | Refusal::Guess(why))) = refusal else {
            kept.push(test);
            continue;
        };
        dropped += 1;
        if dropped <= MOST_DROPPED_SHOWN {
            terminal::say(&printable(&format!("dropped test {number}: at step {step}, {why}")));
        }
    }
    terminal::say(&format!("kept {}, and dropped {dropped}", counted(kept.len() as u64, "test")));
    Ok(kept)
}

/// Reads a suite or a trace, and plays it on the machines.
pub fn read_tests<'m>(
    model: &Model,
    surveys: &[Survey<'m>],
    path: &Path,
    is_strict: bool,
) -> Result<Vec<Recorded<'m>>, Failure> {
    let interpreters = surveys.iter().map(|survey| &survey.interpreter).collect_vec();
    suite::read_suite(path, &interpreters, &model.left_out, is_strict).map_err(diagnosed)
}
