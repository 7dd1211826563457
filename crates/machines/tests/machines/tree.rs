//! Symbolic execution, against a search that tries every payload.

use std::collections::{BTreeSet, HashSet};

use fewest_machines::goal::{Goal, Obligation};
use fewest_machines::interpreter::{Guesses, Input, Interpreter};
use fewest_machines::machine::{Machine, payload};
use fewest_machines::read::Model;
use fewest_machines::suite::Test;
use fewest_machines::survey::{Doubt, Options, Reach, Survey};
use fewest_machines::tree::{Bounds, Gap, Tree};
use fewest_machines::value::Value;
use fewest_rank::Technique;
use itertools::Itertools;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus as Random;

use crate::support::{chart, findings, parsed};

const BOUNDS: Bounds = Bounds { states: 3000, steps: usize::MAX };
const MEMBERS: [i128; 6] = [-2, 0, 1, 2, 3, 7];
const IS_MEMBER: &str = "(*rtdata == -2 || *rtdata == 7 || *rtdata >= 0 && *rtdata <= 3)";

fn capsule(kind: &str, members: &str, machine: &str) -> Machine {
    let text = format!(
        "[[rt::decl]] `enum K {{ K0 = -2, K1 = 0, K2, K3, K4, K5 = 7 }};`
         protocol P {{ in a(`{kind}`); in b(`{kind}`); out o(`int`); }};
         capsule C {{ [[rt::decl]] `{members}` service behavior port p : P; statemachine {{ {machine} }}; }};"
    );
    parsed("c.art", &text).unwrap()
}

/// Guards and assignments over a payload and two variables, which stay within a few values.
fn random_capsule(random: &mut Random) -> Machine {
    let kind = *["K", "int"].choose(random).unwrap();
    let operand = |random: &mut Random| *["*rtdata", "*rtdata", "x", "x", "y", "1", "2", "7"].choose(random).unwrap();
    let number = |random: &mut Random| match random.random_range(0..5) {
        at @ 0..3 => format!("({} {} {})", operand(random), ["+", "-", "*"][at], operand(random)),
        _ => operand(random).to_owned(),
    };
    let test = |random: &mut Random| {
        format!("{} {} {}", number(random), ["<", "==", "==", ">", "!="].choose(random).unwrap(), number(random))
    };
    let transitions = (0..random.random_range(4..9)).map(|at| {
        let guard = if random.random() { test(random) } else { format!("{} && {}", test(random), test(random)) };
        let guard = if kind == "K" { guard } else { format!("{IS_MEMBER} && {guard}") };
        let action = match random.random_range(0..6) {
            0 => "x = *rtdata;".to_owned(),
            1 => format!("if (x < 9 && *rtdata > 0) x += *rtdata; else p.o({}).send();", number(random)),
            2 => format!("y = {} % 3;", number(random)),
            3 => format!("if ({}) y = x;", test(random)),
            4 => format!("x = {} / 2 % 5; y = (y + *rtdata) % 4;", number(random)),
            _ => "p.o(x).send();".to_owned(),
        };
        let (from, to, event) =
            (random.random_range(0..=at.min(2)), random.random_range(0..3), ["a", "b"].choose(random).unwrap());
        format!("t{at}: S{from} -> S{to} on p.{event} when `{guard}` `{action}`;")
    });
    capsule(kind, "int x = 0, y = 1;", &format!("state S0, S1, S2; initial -> S0; {}", transitions.collect::<String>()))
}

/// All that the machine can cover, and every path of up to three steps.
fn by_every_payload(machine: &Machine) -> (BTreeSet<Obligation>, Vec<Test<'_>>) {
    let interpreter = Interpreter::new(machine);
    let start = Test::of(&interpreter, [Default::default()]);
    let (mut covered, mut seen, mut tests) = (start.covered(), HashSet::new(), vec![start]);
    let mut next = 0;
    while let Some(test) = tests.get(next).cloned() {
        let last = test.moves.iter().flat_map(|own| &own.1.transitions).last().copied();
        let from = &test.moves.last().unwrap().1.configuration;
        for (offer, member) in interpreter.offers(from).into_iter().cartesian_product(MEMBERS) {
            let mut input = offer.input;
            input.message.payload = payload(&offer.event.unwrap().parameters, [Value::Int(member)]);
            let step = interpreter.step(from, &input, &mut Guesses::default());
            covered.extend(machine.covered_by(last, &step.transitions, &step.entered));
            if seen.insert((step.configuration.clone(), step.transitions.last().copied().or(last))) {
                tests.push(Test { machine, moves: [test.moves.clone(), vec![(input, step)]].concat() });
            }
        }
        next += 1;
    }
    (covered, tests)
}

#[test]
fn random_capsules_agree_with_trying_every_payload() {
    let (mut random, mut complete, mut unreachable, mut open) = (Random::seed_from_u64(1), 0, 0, 0);
    for _ in 0..150 {
        let machine = random_capsule(&mut random);
        let (reachable, runs) = by_every_payload(&machine);
        let mut tree = Tree::new(&machine, Bounds { states: 200, ..BOUNDS });
        let mut covered = BTreeSet::new();
        for leaf in tree.leaves().collect_vec() {
            let test = tree.test(leaf).unwrap();
            assert_eq!(tree.follow(&test).last(), Some(&leaf), "{machine:?}");
            covered.extend(test.covered().into_iter().filter(|own| !Goal::Pairs.owes(*own)));
        }
        if tree.gaps().next().is_none() {
            complete += 1;
            assert_eq!(covered, machine.obligations().filter(|own| reachable.contains(own)).collect(), "{machine:?}");
            // Every run stays in the tree until it comes to a leaf.
            let leaves: HashSet<_> = tree.leaves().collect();
            for (run, path) in runs.iter().map(|run| (run, tree.follow(run))) {
                assert!(path.len() == run.moves.len() + 1 || leaves.contains(path.last().unwrap()), "{machine:?}");
            }
        }
        let options = Options { most_configurations: 2000, ..Options::default() };
        let survey = Survey::new(&machine, options);
        let hasty = Survey::beside(&mut Tree::new(&machine, Bounds { states: 6, ..BOUNDS }), options);
        for obligation in machine.obligations() {
            let wrong = if reachable.contains(&obligation) { Reach::Never } else { Reach::Certain };
            assert_ne!(hasty.reach[&obligation], wrong, "{machine:?}");
            match &survey.reach[&obligation] {
                Reach::Never => unreachable += 1,
                Reach::Undecided(_) => open += 1,
                Reach::Certain => {}
            }
            assert_eq!(survey.reach[&obligation] == Reach::Certain, reachable.contains(&obligation), "{machine:?}");
        }
    }
    assert!(complete > 100 && unreachable > 100 && open * 50 < unreachable, "{complete}, {unreachable}, {open}");
}

/// No constant of this machine opens it, and the second payload depends on the first.
fn safe() -> Machine {
    capsule(
        "int",
        "int key = 0;",
        "state Shut, Armed, Open, Never; initial -> Shut;
         arm: Shut -> Armed on p.a when `*rtdata > 1000 && *rtdata < 9000 && *rtdata % 97 == 13` `key = *rtdata;`;
         open: Armed -> Open on p.b when `*rtdata > 0 && *rtdata < 100000 && *rtdata * 3 == key * 7 + 2` `p.o(key).send();`;
         never: Armed -> Never on p.a when `key == 2000`;
         shut: Open -> Shut on p.a;",
    )
}

#[test]
fn payloads_are_solved_for_every_goal_and_impossible_guards_are_proved() {
    let machine = safe();
    for goal in [Goal::Transitions, Goal::States, Goal::Pairs] {
        let survey = Survey::new(&machine, Options { goal, ..Options::default() });
        let covered: BTreeSet<_> = survey.generate().tests.iter().flat_map(Test::covered).collect();
        let names = covered.iter().map(|&own| machine.name_of(own)).collect_vec();
        assert!(
            names.contains(&"Open".to_owned()) && (goal != Goal::Pairs || names.contains(&"shut then arm".to_owned())),
            "{names:?}"
        );
    }
    let unreachable = findings(&machine).into_iter().filter(|own| own.starts_with("unreachable")).collect_vec();
    assert_eq!(
        unreachable,
        ["unreachable: transition never can never be taken", "unreachable: state Never can never be entered"]
    );
}

#[test]
fn check_solves_for_overflows_and_overlaps() {
    let machine = capsule(
        "int",
        "int total = 0;",
        "state S, T; initial -> S;
         one: S -> T on p.a when `*rtdata % 1000 == 437 && *rtdata > 5000` `total = *rtdata * 3;`;
         two: S -> T on p.a when `*rtdata % 7 == 2 && *rtdata > 9000`; back: T -> S on p.b;",
    );
    assert_eq!(findings(&machine), ["fault: an integer overflows", "overlap: the guards of one and two hold together"]);
}

#[test]
fn a_sum_of_payloads_is_subsumed_and_a_counter_meets_the_bound() {
    let sum = "state S; initial -> S; S -> S on p.a when `*rtdata >= 0 && *rtdata <= 100 - total` `total += *rtdata;`;";
    let machine = capsule("int", "int total = 0;", sum);
    let tree = Tree::new(&machine, BOUNDS);
    assert_eq!(
        (tree.size(), tree.leaves().count(), tree.gaps().count()),
        (6, 3, 0),
        "{}",
        Tree::mermaid(&[Tree::new(&machine, BOUNDS)])
    );

    let machine = capsule(
        "int",
        "long count = 0;",
        "state S, T; initial -> S; S -> S on p.a `count++;`; S -> T on p.b when `count > 50000`;",
    );
    let gaps = |bounds| Tree::new(&machine, bounds).gaps().cloned().collect_vec();
    assert_eq!([gaps(BOUNDS), gaps(Bounds { steps: 4, ..BOUNDS })], [[Gap::States(3000)], [Gap::Steps(4)]]);
    assert!(findings(&machine).iter().all(|own| !own.starts_with("unreachable")));
}

#[test]
fn stored_remainders_stay_symbolic_and_so_do_not_multiply_the_paths() {
    let store = |at: usize| format!("S{at} -> S{} on p.a `r{at} = *rtdata % 8;`;", at + 1);
    let sum = |total| format!("is{total}: S4 -> T on p.b[`r0 + r1 + r2 + r3 == {total}`];");
    let transitions = (0..4).map(store).chain([27, 99].map(sum)).join(" ");
    let states = format!("state S0, S1, S2, S3, S4, T; initial -> S0; {transitions}");
    let machine = capsule("int", "int r0 = 0, r1 = 0, r2 = 0, r3 = 0;", &states);
    let (tree, survey) = (Tree::new(&machine, BOUNDS), Survey::new(&machine, Options::default()));
    assert_eq!((tree.leaves().count(), tree.gaps().count()), (2, 0));
    let reach = |name| survey.reach.iter().find(|own| machine.name_of(*own.0) == name).unwrap().1.clone();
    assert_eq!(["is27", "is99"].map(reach), [Reach::Certain, Reach::Never]);
}

#[test]
fn beside_a_tree_that_stopped_at_its_bound_the_rest_is_ruled_out_or_put_down_to_that() {
    let states = "state S, T; initial -> S; up: S -> S on p.a `count++;`; far: S -> T on p.b[`count > 50000`];
                  never: S -> T on p.b[`*rtdata > 5 && *rtdata < 3`];";
    let machine = capsule("int", "long count = 0;", states);
    let survey = Survey::beside(&mut Tree::new(&machine, BOUNDS), Options::default());
    let reach = |name| survey.reach.iter().find(|own| machine.name_of(*own.0) == name).unwrap().1.clone();
    let beyond = Reach::Undecided(Doubt::Tree(Gap::States(3000)));
    assert_eq!(["up", "far", "never"].map(reach), [Reach::Certain, beyond, Reach::Never]);
}

#[test]
fn a_guard_on_a_deep_counter_is_met_among_many_that_distract() {
    // No one event that is repeated gets there, as each step must name the count.
    let count = |at| format!("S -> S on p.a[`*rtdata == 10 * n{at} + {at}`] `n{at}++;`;");
    let states = format!(
        "state S, T; initial -> S; {} S -> T on p.b[`n0 == 9 && n1 + n2 + n3 + n4 < 99`];",
        (0..5).map(count).join(" ")
    );
    let machine = capsule("int", "int n0 = 0, n1 = 0, n2 = 0, n3 = 0, n4 = 0;", &states);
    let survey = Survey::new(&machine, Options { most_configurations: 2500, ..Options::default() });
    assert!(survey.reach.values().all(|reach| *reach == Reach::Certain), "{:?}", survey.reach);
}

#[test]
fn a_charts_sum_of_small_payloads_is_whole_and_so_its_tree_ends() {
    let machine = chart(
        "<datamodel><data id='stock' expr='0'/></datamodel><state id='a'>
         <transition event='add' cond='_event.data.n > 0 &amp;&amp; _event.data.n &lt; 9 &amp;&amp; stock &lt; 20'>
         <assign location='stock' expr='stock + _event.data.n'/></transition></state>",
    );
    let mut tree = Tree::new(&machine, BOUNDS);
    assert!(tree.size() < 30 && tree.gaps().next().is_none(), "{}", Tree::mermaid(&[tree]));
    assert!(tree.leaves().collect_vec().into_iter().all(|leaf| tree.test(leaf).is_some()));
}

#[test]
fn a_delay_from_a_payload_is_waited_for_and_loses_to_a_shorter_one() {
    let timed = |other: &str| {
        crate::support::capsule(
            "",
            &format!(
                "state A, B, D, E; initial -> A; late: B -> D on t.timeout; soon: B -> E on u.timeout;
                 A -> B on p.v when `*rtdata >= 3 && *rtdata <= 9` `t.informIn(RTTimespec(*rtdata, 0)); {other}`;"
            ),
        )
    };
    let (alone, raced) = (timed(""), timed("u.informIn(RTTimespec(1, 0));"));
    let mut tree = Tree::new(&alone, BOUNDS);
    let leaf = tree.rank_by_gain().leaves[0];
    let mut test = tree.test(leaf).unwrap();
    assert_eq!((test.moves[2].0.after, tree.follow(&test).pop()), (3000, Some(leaf)));
    test.moves.pop();
    assert!(test.push(tree.interpreter(), Input { after: 3001, ..Input::new("p.a", Value::Undefined) }).is_err());

    assert_eq!(Tree::new(&raced, BOUNDS).gaps().collect_vec(), [&Gap::Times]);
    assert!(crate::support::generated(&raced).iter().all(|test| !test.contains("t.timeout")));
}

#[test]
fn an_event_that_is_recalled_before_one_of_the_capsules_own_is_not_ruled_out() {
    let text = "protocol P { in job(); in go(); in more(); }; protocol Q { in done(); };
        capsule C { service behavior port p : P; behavior port a : Q; behavior port b~ : Q; connect a with b;
        [[rt::decl]] `int n = 0;` statemachine { state B, J, Z; initial -> A;
        state A { on p.more when `n < 50` `n++;`; on p.job `msg->defer();`; };
        A -> B on p.go when `n == 50` `p.recall(); b.done().send();`; B -> J on p.job; B -> A on a.done; J -> Z on a.done; }; };";
    let machine = parsed("c.art", text).unwrap();
    let survey = Survey::new(&machine, Options { most_configurations: 300, ..Options::default() });
    assert!(survey.reach.values().all(|reach| *reach != Reach::Never), "{:?}", survey.reach);
}

#[test]
fn opaque_code_and_texts_keep_a_tree_from_being_called_complete() {
    let machine = capsule("int", "", "state S, T; initial -> S; S -> T on p.a when `lookUp(*rtdata)`;");
    assert_eq!(Tree::new(&machine, BOUNDS).gaps().collect_vec(), [&Gap::Opaque]);
    let machine = chart(
        "<state id='a'><transition event='go' cond=\"_event.data.word == 'open'\" target='b'/></state><state id='b'/>",
    );
    let tree = Tree::new(&machine, BOUNDS);
    assert_eq!((tree.leaves().count(), tree.gaps().collect_vec()), (2, vec![&Gap::Texts]));
    let leaves_and_gaps = |transition: &str| {
        let machine =
            capsule("std::string", "std::string pin = \"1234\";", &format!("state S, T; initial -> S; {transition}"));
        let tree = Tree::new(&machine, BOUNDS);
        (tree.leaves().count(), tree.gaps().count())
    };
    assert_eq!(leaves_and_gaps("S -> T on p.a when `*rtdata == pin`;"), (3, 1));
    assert_eq!(leaves_and_gaps("S -> T on p.a when `rtdata->size() > 8`;"), (1, 1));
    assert_eq!(leaves_and_gaps("S -> T on p.a;"), (1, 0));
}

#[test]
fn the_default_order_covers_the_most_at_every_budget() {
    let mut random = Random::seed_from_u64(2);
    for _ in 0..40 {
        let machine = random_capsule(&mut random);
        let tree = Tree::new(&machine, Bounds { states: 100, ..BOUNDS });
        let best = tree.coverage(&tree.rank_by_gain().leaves);
        let of = |name| tree.coverage(&tree.rank(&Technique::built_in(name).unwrap(), 1).unwrap().leaves);
        assert_eq!((best.last(), &best), (Some(&tree.size()), &of("additional")));
        for other in [of("fuzzy"), of("random")] {
            assert!(other.len() == best.len() && other.iter().zip(&best).all(|(other, best)| other <= best));
        }
    }
}

#[test]
fn a_tree_like_the_papers_has_its_inputs_and_priority() {
    let machine = capsule(
        "int",
        "",
        "state S, L, R, M, E, F, G; initial -> S;
         S -> L on p.a when `*rtdata > 0`; S -> R on p.a when `*rtdata <= 0`; S -> M on p.b;
         L -> E on p.a; R -> F on p.a; M -> G on p.b;",
    );
    let tree = Tree::new(&machine, BOUNDS);
    let ranked = tree.rank(&Technique::built_in("fuzzy").unwrap(), 0).unwrap();
    assert_eq!((ranked.leaves.len(), tree.size(), ranked.priority(0).unwrap().0), (3, 8, 0.747));
}

#[test]
#[ignore = "reads ../shared/data"]
fn every_published_transition_is_covered_unreachable_or_explained() {
    let mut counts = std::collections::BTreeMap::<&str, usize>::new();
    for path in crate::published_models() {
        for machine in &Model::read(&path, None).unwrap().machines {
            let survey = Survey::new(machine, Options { most_configurations: 2000, ..Options::default() });
            let covered: BTreeSet<_> = survey.generate().tests.iter().flat_map(Test::covered).collect();
            for obligation in survey.owed(|_| true) {
                use fewest_machines::survey::Doubt;
                let kind = match &survey.reach[&obligation] {
                    _ if covered.contains(&obligation) => "covered",
                    Reach::Never => "unreachable",
                    Reach::Undecided(Doubt::Opaque(snippet)) if *snippet < machine.opaque.len() => "opaque",
                    Reach::Undecided(Doubt::Bound | Doubt::Tree(Gap::States(_) | Gap::Work(_))) => "bound",
                    Reach::Undecided(Doubt::Fault(_)) => "fault or bound of a step",
                    other => panic!("{path:?}: {} is {other:?}", machine.name_of(obligation)),
                };
                *counts.entry(kind).or_default() += 1;
            }
            let mut tree = Tree::new(machine, Bounds { states: 300, ..BOUNDS });
            for leaf in tree.leaves().collect_vec() {
                let test = tree.test(leaf).unwrap_or_else(|| panic!("{path:?}: {}", tree.describe(leaf)));
                assert_eq!(tree.follow(&test).last(), Some(&leaf), "{path:?}: {}", tree.describe(leaf));
            }
        }
    }
    println!("{counts:?}");
}
