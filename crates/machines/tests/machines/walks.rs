//! Walks are as short as a brute-force search over a separate simulation finds.

use std::collections::{BTreeSet, BinaryHeap, HashSet};

use fewest_machines::goal::Goal;
use fewest_machines::machine::Machine;
use fewest_machines::survey::{Options, Survey};
use itertools::Itertools;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::json;

use crate::support::{capsule, parsed};

/// An edge may need a counter that runs from 0 to 2 to have some value, and may add to it.
struct Edge {
    from: usize,
    to: usize,
    needs: Option<usize>,
    adds: usize,
}

fn random_edges(random: &mut Xoshiro256PlusPlus, vertices: usize, count: usize, guarded: f64) -> Vec<Edge> {
    let edge = |at: usize| Edge {
        from: if at < vertices { at } else { random.random_range(0..vertices) },
        to: if at < vertices && (vertices > 9 || random.random_bool(0.7)) {
            (at + 1) % vertices
        } else {
            random.random_range(0..vertices)
        },
        needs: random.random_bool(guarded).then(|| random.random_range(0..3)),
        adds: usize::from(random.random_bool(guarded)),
    };
    (0..count).map(edge).collect()
}

fn machine(vertices: usize, edges: &[Edge]) -> Machine {
    let edge = |(at, edge): (usize, &Edge)| {
        json!({
            "id": at.to_string(),
            "name": format!("e{}", at % 5),
            "sourceVertexId": format!("v{}", edge.from),
            "targetVertexId": format!("v{}", edge.to),
            "guard": edge.needs.map(|value| format!("n == {value}")),
            "actions": (edge.adds > 0).then_some(["n = (n + 1) % 3;"]),
        })
    };
    let vertices = (0..vertices).map(|at| json!({"id": format!("v{at}")})).collect_vec();
    let edges = edges.iter().enumerate().map(edge).collect_vec();
    let model = json!({"startElementId": "v0", "actions": ["n = 0;"], "vertices": vertices, "edges": edges});
    parsed("g.json", &json!({"models": [model]}).to_string()).unwrap()
}

type Met = BTreeSet<(usize, usize)>;

/// The vertex, the counter and the last edge.
type Place = (usize, usize, Option<usize>);

const START: Place = (0, 0, None);

fn take(
    edges: &[Edge],
    goal: Goal,
    (vertex, counter, last): Place,
    at: usize,
) -> Option<(Place, Option<(usize, usize)>)> {
    let edge = &edges[at];
    let met = match goal {
        Goal::Transitions => Some((at, 0)),
        Goal::States => Some((edge.to, 0)).filter(|_| edge.to != 0),
        Goal::Pairs => last.map(|last| (last, at)),
    };
    let next = (edge.to, (counter + edge.adds) % 3, Some(at).filter(|_| goal == Goal::Pairs));
    (edge.from == vertex && edge.needs.is_none_or(|value| value == counter)).then_some((next, met))
}

fn reachable(edges: &[Edge], goal: Goal) -> Met {
    let (mut open, mut seen, mut all) = (vec![START], HashSet::new(), Met::new());
    while let Some(place) = open.pop() {
        for (next, met) in (0..edges.len()).filter_map(|at| take(edges, goal, place, at)) {
            all.extend(met);
            open.extend(seen.insert(next).then_some(next));
        }
    }
    all
}

/// The fewest tests, and then steps.
fn brute_force(edges: &[Edge], goal: Goal) -> (usize, usize) {
    let all = reachable(edges, goal).into_iter().collect_vec();
    let (mut open, mut seen) = (BinaryHeap::from([(std::cmp::Reverse((1, 0)), START, 0_u32)]), HashSet::new());
    loop {
        let (std::cmp::Reverse((tests, steps)), place, met) = open.pop().unwrap();
        if met.count_ones() as usize == all.len() {
            return (tests, steps);
        } else if seen.insert((place, met)) {
            open.push((std::cmp::Reverse((tests + 1, steps)), START, met));
            for (next, new) in (0..edges.len()).filter_map(|at| take(edges, goal, place, at)) {
                let bit = new.map_or(0, |new| 1 << all.binary_search(&new).unwrap());
                open.push((std::cmp::Reverse((tests, steps + 1)), next, met | bit));
            }
        }
    }
}

/// The tests and steps that are generated, once the simulation has found them valid and complete.
fn generated(vertices: usize, edges: &[Edge], goal: Goal) -> ((usize, usize), bool) {
    let machine = machine(vertices, edges);
    let generated = Survey::new(&machine, Options { goal, ..Options::default() }).generate();
    let mut all = Met::new();
    for test in &generated.tests {
        test.moves[1..].iter().fold(START, |place, (_, step)| {
            let (next, met) =
                take(edges, goal, place, machine.transitions[step.transitions[0]].name.parse().unwrap()).unwrap();
            all.extend(met);
            next
        });
    }
    assert_eq!(all, reachable(edges, goal));
    ((generated.tests.len(), generated.tests.iter().map(|test| test.steps()).sum()), generated.is_shortest)
}

#[test]
fn small_walks_are_exactly_the_shortest() {
    for seed in 0..450 {
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        let (goal, vertices, count) =
            [(Goal::Transitions, 5, 9), (Goal::States, 8, 15), (Goal::Pairs, 3, 5)][seed as usize % 3];
        let edges = random_edges(random, vertices, count, [0.0, 0.2, 0.4][seed as usize / 3 % 3]);
        // A transition that is in no pair is owed too, which the simulation does not know.
        let paired: BTreeSet<_> = reachable(&edges, Goal::Pairs).into_iter().flat_map(<[usize; 2]>::from).collect();
        if goal != Goal::Pairs || paired.len() == reachable(&edges, Goal::Transitions).len() {
            assert_eq!(generated(vertices, &edges, goal), (brute_force(&edges, goal), true), "seed {seed}");
        }
    }
}

#[test]
fn large_walks_are_proved_shortest_without_guards_and_stay_near_that_with_them() {
    let random = &mut Xoshiro256PlusPlus::seed_from_u64(1);
    let mut edges = random_edges(random, 200, 600, 0.05);
    edges[..200].iter_mut().for_each(|on_ring| on_ring.needs = None);
    let ((tests, guarded), _) = generated(200, &edges, Goal::Transitions);
    edges.iter_mut().for_each(|edge| edge.needs = None);
    let ((_, free), is_shortest) = generated(200, &edges, Goal::Transitions);
    assert!(is_shortest && tests == 1 && guarded * 100 <= free * 115, "{tests} tests, {guarded} steps against {free}");
}

#[test]
fn one_test_gets_through_states_that_lie_too_deep_for_a_search_from_the_start() {
    const STAGES: usize = 12;
    let stage = |at: usize| {
        let (next, limit) = (at + 1, 100 + 7 * at);
        format!(
            "state S{next};
             add{at}: S{at} -> S{at} on p.v when `*rtdata > 0 && *rtdata < 50 && sum < {limit}` `sum += *rtdata; count++;`;
             undo{at}: S{at} -> S{at} on p.a `count++;`;
             skip{at}: S{at} -> S{at} on p.b `spare++;`;
             pass{at}: S{at} -> S{next} on p.c when `sum == {limit} && spare < count` `sum = 0;`;"
        )
    };
    let states = format!("state S0; initial -> S0; {}", (0..STAGES).map(stage).join(""));
    let machine = capsule("int sum = 0, count = 0, spare = 0;", &states);
    let tests = Survey::new(&machine, Options { most_configurations: 20_000, ..Options::default() }).generate().tests;
    assert_eq!(tests.len(), 1);
    assert!(tests[0].covered().is_superset(&machine.obligations().collect()));
}
