//! A state machine, with each state and transition in the colour of its coverage.

mod layout;
mod picture;

use itertools::Itertools;
use maud::{Markup, html};
use serde::{Deserialize, Serialize};

use super::Drawing;
use crate::Reach;
use crate::frame::scrolling;
use crate::markdown::{self, code};
use crate::wording::{counted, number, printable};

/// More transitions or states make a picture that nobody can read.
const MOST_DRAWN: usize = 120;

const MOST_LISTED: usize = 1000;

/// One machine.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Machine {
    /// Its name.
    pub name: String,
    /// Its states and pseudostates.
    pub states: Vec<State>,
    /// Its transitions.
    pub transitions: Vec<Transition>,
}

/// A state or a pseudostate.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// Its name.
    pub name: String,
    /// The index of the state that it lies in.
    pub parent: Option<usize>,
    /// How it is drawn.
    pub shape: Shape,
    /// Whether a test enters it.
    pub reach: Reach,
}

/// The kinds of state, as UML has them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum Shape {
    Parallel,
    Final,
    Start,
    Choice,
    Junction,
    EntryPoint,
    ExitPoint,
    ShallowHistory,
    DeepHistory,
    #[default]
    #[serde(other)]
    State,
}

/// A transition.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Transition {
    /// What messages call it.
    pub id: String,
    /// The index of its source.
    pub source: usize,
    /// Those of its targets; none if it leaves no state.
    pub targets: Vec<usize>,
    /// Its trigger, guard and effect.
    pub label: String,
    /// Its file and line.
    pub place: String,
    /// Whether a test takes it.
    pub reach: Reach,
}

impl Transition {
    fn ends(&self) -> impl Iterator<Item = usize> {
        [self.source].into_iter().chain(self.targets.iter().copied())
    }
}

impl Machine {
    fn name_of(&self, state: usize) -> String {
        self.states.get(state).map(|own| printable(&own.name)).unwrap_or_default()
    }

    /// "Idle → Busy".
    fn course(&self, transition: &Transition) -> String {
        let targets = transition.targets.iter().map(|&target| self.name_of(target)).join(", ");
        format!("{}{}{targets}", self.name_of(transition.source), if targets.is_empty() { "" } else { " → " })
    }

    /// The transitions that are not covered, and then those nearest to them or else to the start.
    fn drawn(&self) -> Vec<&Transition> {
        let all = self.transitions.iter().filter(|own| own.ends().all(|end| end < self.states.len())).collect_vec();
        let touching =
            all.iter().enumerate().flat_map(|(at, own)| own.ends().map(move |end| (end, at))).into_group_map();
        let mut chosen: indexmap::IndexSet<usize> = all.iter().positions(|own| own.reach.is_wanting()).collect();
        let mut starts = (0..all.len()).sorted_by_key(|&at| self.states[all[at].source].shape != Shape::Start);
        for next in 0..MOST_DRAWN.min(all.len()) {
            while chosen.len() <= next {
                chosen.extend(starts.next());
            }
            chosen.extend(all[chosen[next]].ends().flat_map(|end| &touching[&end]));
        }
        chosen.into_iter().take(MOST_DRAWN).sorted().map(|at| all[at]).collect()
    }

    fn listing(&self) -> Markup {
        let listed = self.transitions.iter().sorted_by_key(|own| !own.reach.is_wanting()).take(MOST_LISTED);
        html! {
            table.list {
                thead {
                    tr {
                        @for heading in ["Transition", "Coverage", "From and to", "On", "Where"] {
                            th scope="col" { (heading) }
                        }
                    }
                }
                tbody {
                    @for own in listed {
                        tr data-after=[own.reach.after()] {
                            td { (printable(&own.id)) } td { (own.reach.tag()) } td { (self.course(own)) }
                            td { code { (printable(&own.label)) } } td { (printable(&own.place)) }
                        }
                    }
                }
            }
        }
    }
}

impl Drawing for Machine {
    fn title(&self) -> String {
        format!("Machine {}", printable(&self.name))
    }

    fn is_empty(&self) -> bool {
        self.states.is_empty()
    }

    fn html(&self) -> Markup {
        let drawn = self.drawn();
        let is_whole = drawn.len() == self.transitions.len();
        let wanting = self.states.iter().positions(|own| own.reach.is_wanting());
        let loose = wanting.chain((0..self.states.len()).filter(|_| is_whole)).unique().take(MOST_DRAWN);
        let layout = layout::arrange(&self.states, &drawn, loose);
        let reaches = self.transitions.iter().map(|own| own.reach).chain(self.states.iter().map(|own| own.reach));
        let kinds = reaches.map(Reach::without_test).filter(|&own| own != Reach::Unmeasured).unique().sorted();
        html! {
            @if !is_whole || layout.figures.len() < self.states.len() {
                p.note {
                    "The picture has " (layout.figures.len()) " of " (counted(self.states.len() as u64, "state")) " and "
                    (drawn.len()) " of " (counted(self.transitions.len() as u64, "transition"))
                    ": those that lack coverage, and their surroundings or those of the start."
                }
            }
            .machine {
                (scrolling(&self.title(), picture::picture(&self.title(), &layout)))
                ul.legend {
                    @for reach in kinds {
                        li .(reach.tone().class()) {
                            svg.stroke aria-hidden="true" { path d="M0 5h28" {} } (reach.words())
                        }
                    }
                    li { label { input type="checkbox" autocomplete="off"; " Full size" } }
                }
            }
            details {
                summary {
                    "The transitions as a list"
                    @if self.transitions.len() > MOST_LISTED { ", the first " (number(MOST_LISTED as u64)) }
                }
                (scrolling("Transitions", self.listing()))
            }
        }
    }

    fn markdown(&self) -> Vec<String> {
        let missing = self.transitions.iter().filter(|own| own.reach == Reach::Missing).collect_vec();
        let items = missing.iter().map(|own| code(format!("{} {}", self.course(own), own.label).trim()));
        let heading = format!("Transitions of {} that are not covered", self.name);
        Vec::from_iter((!missing.is_empty()).then(|| markdown::list(&heading, items, missing.len())))
    }
}
