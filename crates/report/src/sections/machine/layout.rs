//! Places states and transitions in layers, with dagre.
//!
//! The members of each composite state are laid out on their own, innermost first, and the whole then takes part in the
//! next level as one node. A transition is routed on the level where its ends part, and finds its way in from there.

use std::collections::{BTreeMap, BTreeSet};

use dagre::graph::{Graph, GraphOptions};
use dagre::layout::types::LabelPos;
use dagre::{EdgeLabel, LayoutOptions, NodeLabel};
use itertools::Itertools;

use super::{Shape, State, Transition};
use crate::wording::{cut, printable};

/// The size of a character of the monospaced font that the picture is set in.
const CHARACTER: f64 = 7.3;
pub(super) const LINE: f64 = 16.0;

const PADDING: f64 = 16.0;

const MOST_CHARACTERS: usize = 30;
const MOST_LABEL_LINES: usize = 3;

/// States that lie deeper are drawn at the top level.
const MOST_DEPTH: usize = 12;

pub(super) type Point = [f64; 2];

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Frame {
    pub centre: Point,
    pub size: Point,
}

pub(super) struct Figure<'m> {
    pub state: &'m State,
    pub name: String,
    /// The transitions that do not leave it, which stand below its name.
    pub loops: Vec<(&'m Transition, String)>,
    /// Where those lines stand.
    pub head: Frame,
    /// For a composite state, the box around its members.
    pub around: Option<Frame>,
    pub ancestors: Vec<usize>,
}

pub(super) struct Arrow<'m> {
    pub transition: &'m Transition,
    ends: [usize; 2],
    /// The innermost state that holds both ends, or is one of them.
    level: Option<usize>,
    pub points: Vec<Point>,
    pub lines: Vec<String>,
    pub label: Frame,
}

pub(super) struct Layout<'m> {
    pub figures: BTreeMap<usize, Figure<'m>>,
    pub arrows: Vec<Arrow<'m>>,
}

impl Frame {
    pub fn corners(&self) -> [Point; 2] {
        [-0.5, 0.5].map(|side| [0, 1].map(|axis| self.centre[axis] + side * self.size[axis]))
    }

    /// Whether a straight stretch runs through it.
    fn meets(&self, from: Point, to: Point) -> bool {
        let shares = |axis: usize| self.corners().map(|corner| (corner[axis] - from[axis]) / (to[axis] - from[axis]));
        let [start, end] = [0, 1]
            .map(shares)
            .iter()
            .fold([0.0_f64, 1.0], |[start, end], [one, other]| [start.max(one.min(*other)), end.min(one.max(*other))]);
        start < end
    }

    /// Where the line from the centre to `point` crosses the outline.
    fn toward(&self, point: Point) -> Point {
        let share = |axis: usize| self.size[axis] / 2.0 / (point[axis] - self.centre[axis]).abs();
        [0, 1].map(|axis| self.centre[axis] + share(0).min(share(1)).min(1.0) * (point[axis] - self.centre[axis]))
    }
}

impl Arrow<'_> {
    fn places(&mut self) -> impl Iterator<Item = &mut Point> {
        self.points.iter_mut().chain([&mut self.label.centre])
    }
}

fn shift<'p>(points: impl IntoIterator<Item = &'p mut Point>, by: Point) {
    points.into_iter().for_each(|point| *point = [point[0] + by[0], point[1] + by[1]]);
}

/// The least and the greatest corner of the box around `points`.
pub(super) fn bounds(points: &[Point]) -> [Point; 2] {
    let [across, down] =
        [0, 1].map(|axis| points.iter().map(|own| own[axis]).minmax().into_option().unwrap_or_default());
    [[across.0, down.0], [across.1, down.1]]
}

fn size_of<'t>(lines: impl Iterator<Item = &'t String>) -> Point {
    let columns = |line: &String| line.chars().map(|c| if c < '\u{2e80}' { 1.0 } else { 2.0 }).sum::<f64>();
    lines.fold([0.0, 0.0], |[width, height], line| [width.max(columns(line) * CHARACTER), height + LINE])
}

/// A long label does without its effect, which the list and the hint have.
fn brief(label: &str) -> &str {
    let is_outside_guard = |at: &usize| label[..*at].matches('[').count() == label[..*at].matches(']').count();
    let effect = label.match_indices(" / ").map(|found| found.0).find(is_outside_guard);
    effect.filter(|_| label.chars().count() > MOST_CHARACTERS).map_or(label, |at| &label[..at])
}

fn wrapped(label: &str) -> Vec<String> {
    let join = |line: String, word: String| match line.chars().count() + word.chars().count() < MOST_CHARACTERS {
        true => Ok(format!("{line} {word}")),
        false => Err((line, word)),
    };
    let mut lines = brief(label).split_whitespace().map(printable).coalesce(join).collect_vec();
    if lines.len() > MOST_LABEL_LINES {
        let rest = lines.drain(MOST_LABEL_LINES - 1..).join(" ");
        lines.push(rest);
    }
    lines.iter().map(|line| cut(line, MOST_CHARACTERS)).collect()
}

/// From the parent outward. The chain of a damaged page need not end.
fn ancestors(states: &[State], state: usize) -> Vec<usize> {
    let parent = |&at: &usize| states[at].parent.filter(|&parent| parent < states.len());
    let chain = std::iter::successors(parent(&state), parent).take(MOST_DEPTH + 1).collect_vec();
    if chain.len() > MOST_DEPTH { Vec::new() } else { chain }
}

impl<'m> Figure<'m> {
    fn new(states: &'m [State], at: usize, transitions: &[&'m Transition]) -> Figure<'m> {
        let (state, ancestors) = (&states[at], ancestors(states, at));
        // A name need not repeat those of the boxes around it.
        let outer = ancestors.first().and_then(|&parent| state.name.strip_prefix(&states[parent].name));
        let own =
            outer.and_then(|rest| rest.strip_prefix(['.', '/']).or(rest.strip_prefix("::"))).unwrap_or(&state.name);
        let name = match state.shape {
            Shape::Start | Shape::Junction => String::new(),
            Shape::ShallowHistory => "H".to_owned(),
            Shape::DeepHistory => "H*".to_owned(),
            _ => cut(&printable(own), MOST_CHARACTERS),
        };
        let line = |own: &Transition| {
            let label = if own.label.is_empty() { &own.id } else { &own.label };
            format!(
                "{} {}",
                if own.targets.is_empty() { "·" } else { "↻" },
                cut(&printable(brief(label)), MOST_CHARACTERS)
            )
        };
        let loops =
            transitions.iter().filter(|own| own.ends().all(|end| end == at)).map(|&own| (own, line(own))).collect_vec();
        let [width, height] = size_of([&name].into_iter().chain(loops.iter().map(|own| &own.1)));
        let size = if width == 0.0 { [14.0, 14.0] } else { [width + 24.0, height + 14.0] };
        Figure { state, name, loops, head: Frame { size, ..Frame::default() }, around: None, ancestors }
    }

    pub fn outline(&self) -> Frame {
        self.around.unwrap_or(self.head)
    }

    /// Moves it, but not its members.
    fn shift(&mut self, by: Point) {
        shift([&mut self.head].into_iter().chain(&mut self.around).map(|frame| &mut frame.centre), by);
    }
}

/// Arranges `transitions`, their states and the `loose` ones.
pub(super) fn arrange<'m>(
    states: &'m [State],
    transitions: &[&'m Transition],
    loose: impl Iterator<Item = usize>,
) -> Layout<'m> {
    let named = transitions.iter().flat_map(|own| own.ends()).chain(loose);
    let drawn: BTreeSet<usize> = named.flat_map(|at| ancestors(states, at).into_iter().chain([at])).collect();
    let figures: BTreeMap<_, _> = drawn.into_iter().map(|at| (at, Figure::new(states, at, transitions))).collect();
    let lineage = |at: usize| [at].into_iter().chain(figures[&at].ancestors.iter().copied());
    let arrow = |transition: &'m Transition, target: usize| {
        let (lines, ends) = (wrapped(&transition.label), [transition.source, target]);
        let level = lineage(ends[0]).find(|&own| lineage(ends[1]).contains(&own));
        let [width, height] = size_of(lines.iter());
        let label = Frame { size: [width + 6.0, height.max(1.0)], ..Frame::default() };
        Arrow { transition, ends, level, points: Vec::new(), lines, label }
    };
    let ends =
        |&own: &&'m Transition| own.targets.iter().filter(move |&&end| end != own.source).map(move |&end| (own, end));
    let arrows = transitions.iter().flat_map(ends).map(|(transition, target)| arrow(transition, target)).collect();
    let levels = figures.values().map(|own| (own.ancestors.len(), own.ancestors.first().copied()));
    let levels = levels.sorted().rev().dedup().collect_vec();
    let mut layout = Layout { figures, arrows };
    for (_, level) in levels {
        layout.arrange_level(level);
        level.into_iter().for_each(|composite| layout.enclose(composite));
    }
    for at in 0..layout.arrows.len() {
        for end in layout.arrows[at].ends {
            let start = layout.approach(&layout.arrows[at], end);
            layout.arrows[at].points.splice(..1, start);
            layout.arrows[at].points.reverse();
        }
    }
    layout
}

impl Layout<'_> {
    /// The points from the state `end` to where the arrow's level has begun it, which they replace.
    fn approach(&self, arrow: &Arrow, end: usize) -> Vec<Point> {
        let (figure, first) = (&self.figures[&end], arrow.points[0]);
        let own = figure.outline();
        if arrow.level == Some(end) {
            let [[_, top], [_, bottom]] = own.corners();
            return vec![[first[0], if first[1] < arrow.points[1][1] { top } else { bottom }], first];
        }
        let Some(outer) = figure.ancestors.iter().take_while(|&&at| Some(at) != arrow.level).last() else {
            return vec![first];
        };
        // The padding at the sides of a box is always free.
        let [[left, _], [right, _]] = self.figures[outer].outline().corners();
        let along = |x: f64| vec![own.toward([x, own.centre[1]]), [x, own.centre[1]], [x, first[1]]];
        let others = self.figures.iter().filter(|(at, other)| **at != end && other.ancestors.contains(outer));
        let obstacles =
            others.filter(|(at, _)| !figure.ancestors.contains(at)).map(|(_, other)| other.outline()).collect_vec();
        let cost = |way: &Vec<Point>| {
            let crossed = obstacles.iter().filter(|frame| way.windows(2).any(|ends| frame.meets(ends[0], ends[1])));
            (crossed.count(), way.len(), (way[1][0] - first[0]).abs() as u64)
        };
        let ways = [vec![own.toward(first), first], along(left + PADDING / 2.0), along(right - PADDING / 2.0)];
        ways.into_iter().min_by_key(cost).expect("there are three")
    }

    /// Moves all that lies in a composite state.
    fn shift_inside(&mut self, composite: usize, by: Point) {
        let is_inside = |level: usize| level == composite || self.figures[&level].ancestors.contains(&composite);
        shift(self.arrows.iter_mut().filter(|own| own.level.is_some_and(is_inside)).flat_map(Arrow::places), by);
        self.figures.values_mut().filter(|own| own.ancestors.contains(&composite)).for_each(|own| own.shift(by));
    }

    /// Places the members of a composite state, or those of the top level.
    fn arrange_level(&mut self, level: Option<usize>) {
        let is_member = |at: &usize| self.figures[at].ancestors.first().copied() == level;
        // dagre turns those edges round that lead back to where its search began, so that must be at the start.
        let is_entry = |at: &usize| matches!(self.figures[at].state.shape, Shape::Start | Shape::EntryPoint);
        let members = self.figures.keys().copied().filter(is_member).sorted_by_key(|at| !is_entry(at)).collect_vec();
        let mut graph = Graph::with_options(GraphOptions { directed: true, multigraph: true, compound: false });
        let node = |[width, height]: Point| Some(NodeLabel { width, height, ..NodeLabel::default() });
        members.iter().for_each(|at| _ = graph.set_node(at.to_string(), node(self.figures[at].outline().size)));
        let mut edges = Vec::new();
        for (number, arrow) in self.arrows.iter().enumerate().filter(|(_, own)| own.level == level) {
            let [from, to] = arrow.ends.map(|end| {
                match [end].iter().chain(&self.figures[&end].ancestors).copied().find(is_member) {
                    Some(member) => member.to_string(),
                    None => {
                        // This end is the composite state itself.
                        graph.set_node(format!("border {number}"), node([1.0, 1.0]));
                        format!("border {number}")
                    }
                }
            });
            let [width, height] = arrow.label.size;
            let label = EdgeLabel { width, height, labelpos: LabelPos::Center, ..EdgeLabel::default() };
            graph.set_edge(&from, &to, Some(label), Some(&number.to_string()));
            edges.push((number, from, to));
        }
        dagre::layout(
            &mut graph,
            Some(LayoutOptions { nodesep: 26.0, edgesep: 12.0, ranksep: 36.0, ..LayoutOptions::default() }),
        );

        for at in members {
            let node = graph.node(&at.to_string()).expect("dagre keeps its nodes");
            let ([x, y], [from_x, from_y]) =
                ([node.x, node.y].map(Option::unwrap_or_default), self.figures[&at].outline().centre);
            self.figures.entry(at).and_modify(|figure| figure.shift([x - from_x, y - from_y]));
            self.shift_inside(at, [x - from_x, y - from_y]);
        }
        for (number, from, to) in edges {
            let edge = graph.edge(&from, &to, Some(&number.to_string())).expect("dagre keeps its edges");
            self.arrows[number].points = edge.points.iter().map(|point| [point.x, point.y]).collect();
            self.arrows[number].label.centre = [edge.x, edge.y].map(Option::unwrap_or_default);
        }
    }

    /// Puts a box around the members of a composite state, with its name above them.
    fn enclose(&mut self, composite: usize) {
        let members = self.figures.values().filter(|own| own.ancestors.first() == Some(&composite));
        let arrows = self.arrows.iter().filter(|own| own.level == Some(composite));
        let lines = arrows.flat_map(|own| own.points.iter().copied().chain(own.label.corners()));
        let [[left, top], [right, bottom]] =
            bounds(&members.flat_map(|own| own.outline().corners()).chain(lines).collect_vec());
        self.figures.entry(composite).and_modify(|Figure { head, around, .. }| {
            let size = [head.size[0].max(right - left + 2.0 * PADDING), head.size[1] + bottom - top + PADDING];
            let frame = Frame { centre: [f64::midpoint(left, right), bottom + PADDING - size[1] / 2.0], size };
            head.centre = [0, 1].map(|axis| frame.corners()[0][axis] + head.size[axis] / 2.0);
            *around = Some(frame);
        });
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    impl Frame {
        fn holds(&self, point: Point) -> bool {
            (0..2).all(|axis| (point[axis] - self.centre[axis]).abs() <= self.size[axis] / 2.0 + 1e-6)
        }
    }

    #[test]
    fn states_keep_apart_within_their_parents_and_every_transition_shows() {
        for seed in 0..150 {
            let mut random = rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(seed);
            let count = random.random_range(1..10);
            let parent = |at| (at > 0 && random.random_bool(0.5)).then(|| random.random_range(0..at));
            let states =
                (0..count).map(parent).map(|parent| State { name: "state".to_owned(), parent, ..State::default() });
            let states = states.collect_vec();
            let transition = |_| {
                let [source, target] = [(); 2].map(|()| random.random_range(0..count));
                Transition { source, targets: vec![target], label: "go ".repeat(target), ..Transition::default() }
            };
            let transitions = (0..seed % 14).map(transition).collect_vec();
            let Layout { figures, arrows } = arrange(&states, &transitions.iter().collect_vec(), 0..count);
            let outline = |at: usize| figures[&at].outline();
            for (outer, inner) in (0..count).tuple_combinations() {
                let (one, other) = (outline(outer), outline(inner));
                let apart = |axis: usize| {
                    (one.centre[axis] - other.centre[axis]).abs() * 2.0 >= one.size[axis] + other.size[axis]
                };
                match figures[&inner].ancestors.contains(&outer) {
                    true => assert!(other.corners().iter().all(|&corner| one.holds(corner)), "seed {seed}"),
                    false => assert!(apart(0) || apart(1), "seed {seed}"),
                }
            }
            let loops: usize = figures.values().map(|own| own.loops.len()).sum();
            assert_eq!(arrows.len() + loops, transitions.len(), "seed {seed}");
            for Arrow { transition, points, .. } in &arrows {
                let touches = |at: usize, point| {
                    Frame { size: outline(at).size.map(|side| side + 1.0), ..outline(at) }.holds(point)
                };
                assert!(
                    touches(transition.source, points[0]) && touches(transition.targets[0], points[points.len() - 1]),
                    "seed {seed}"
                );
            }
        }
    }
}
