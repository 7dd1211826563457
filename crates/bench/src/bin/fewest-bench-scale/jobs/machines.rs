//! `gen`, `check` and `cover` for state machines.

use std::fs;

use anyhow::{Context, Result};
use fewest_bench::inputs::{Controller, Graph};

use crate::group::{Bench, Direction, Group, OUTPUT, file_name, lines, write};

const GRAPH: [Direction; 2] = [("states", 3, 1000), ("transitions a state", 2, 3)];
const SMALL_GRAPH: [Direction; 2] = [("states", 3, 100), ("transitions a state", 2, 3)];
const MODES: [Direction; 1] = [("states", 1, 3)];

/// The share of transitions that have a guard.
const GUARDED: f64 = 0.05;

const EXAMPLES: [(&str, &str); 4] = [
    ("meter", include_str!("../../../../../../examples/uml-rt/meter.art")),
    ("lift", include_str!("../../../../../../examples/uml-rt/lift.art")),
    ("infusion_pump", include_str!("../../../../../../examples/uml-rt/infusion_pump.art")),
    ("cash_machine", include_str!("../../../../../../examples/uml-rt/cash_machine.art")),
];

pub fn run(bench: &mut Bench) -> Result<()> {
    for (name, share) in [("machine", 0.0), ("guarded machine", GUARDED)] {
        bench.job(&format!("gen {name}"), "transitions", |group| {
            graphs(group, "gen", GRAPH, share)?;
            formats(group, share)
        })?;
    }
    bench
        .job("gen machine --goal states", "transitions", |group| graphs(group, "gen --goal states", GRAPH, GUARDED))?;
    bench.job("gen machine --goal mcdc", "transitions", |group| graphs(group, "gen --goal mcdc", GRAPH, GUARDED))?;
    bench.job("check machine", "transitions", |group| graphs(group, "check", GRAPH, GUARDED))?;
    bench.job("gen machine --goal pairs", "pairs", |group| {
        for (case, sizes) in group.sizes(SMALL_GRAPH) {
            let (graph, file) = graph(group, &case, sizes, GUARDED)?;
            group.case(&case, &format!("gen {file} --goal pairs"), graph.pairs())?;
        }
        Ok(())
    })?;
    bench.job("cover machine", "transitions and steps", |group| {
        for (case, sizes) in group.sizes(GRAPH) {
            let (file, suite) = (graph(group, &case, sizes, GUARDED)?.1, file_name(&case, "tsv"));
            group.prepare(&format!("gen {file} -o {suite}"))?;
            group.case(&case, &format!("cover {file} {suite}"), sizes[0] * sizes[1] + lines(&suite)?)?;
        }
        Ok(())
    })?;
    bench.job("gen machine with payloads", "transitions", controllers)?;
    bench.job("check machine with payloads", "configurations", faults)?;
    bench.job("gen machine --goal leaves", "symbolic states", leaves)
}

/// A graph, and the name of its GraphWalker file.
fn graph(group: &Group, case: &str, [states, each]: [usize; 2], share: f64) -> Result<(Graph, String)> {
    // Even a tiny graph gets its guards.
    let share = if share > 0.0 && states * each < 10 { 1.0 } else { share };
    let graph = Graph::new(group.seed, states, states * each, share);
    let file = write(case, "json", graph.graphwalker())?;
    Ok((graph, file))
}

fn graphs(group: &mut Group, words: &str, directions: [Direction; 2], share: f64) -> Result<()> {
    for (case, sizes) in group.sizes(directions) {
        group.case(&case, &format!("{words} {}", graph(group, &case, sizes, share)?.1), sizes[0] * sizes[1])?;
    }
    Ok(())
}

fn formats(group: &mut Group, share: f64) -> Result<()> {
    let sizes = group.grown(GRAPH, 0);
    let graph = graph(group, "large", sizes, share)?.0;
    for (format, file) in
        [("SCXML", write("large", "scxml", graph.scxml())?), ("Art", write("large", "art", graph.art())?)]
    {
        group.case(&format!("from {format}, 10x states"), &format!("gen {file}"), sizes[0] * sizes[1])?;
    }
    let outputs = [("to JSON", "-o out.json"), ("to dot", "-o out.dot"), ("--report", "--report page.html")];
    let units = group.usual(GRAPH).into_iter().product();
    outputs
        .iter()
        .filter(|_| share == 0.0)
        .try_for_each(|(case, flags)| group.case(case, &format!("gen usual.json {flags}"), units))
}

fn controllers(group: &mut Group) -> Result<()> {
    for (case, [modes]) in group.sizes(MODES) {
        let machine = Controller::new(group.seed, modes);
        group.case(&case, &format!("gen {}", write(&case, "art", machine.art())?), machine.size())?;
    }
    let machine = Controller::new(group.seed, group.usual(MODES)[0]);
    group.case("from SCXML", &format!("gen {}", write("usual", "scxml", machine.scxml())?), machine.size())
}

/// These machines have no end of configurations, so `check` explores as many as it may. Ten times the usual is its default.
fn faults(group: &mut Group) -> Result<()> {
    let directions = [("configurations", 100, 10_000), MODES[0]];
    for (case, [most, modes]) in group.sizes(directions) {
        let file = write(&case, "art", Controller::new(group.seed, modes).art())?;
        group.case(&case, &format!("check {file} --max-states {most}"), most)?;
    }
    let most = group.usual(directions)[0];
    let check = |file: String| format!("check {file} --max-states {most}");
    EXAMPLES
        .iter()
        .try_for_each(|(name, text)| group.case(&format!("{name}.art"), &check(write(name, "art", text)?), most))
}

fn leaves(group: &mut Group) -> Result<()> {
    let directions = [("symbolic states", 20, 10_000), MODES[0]];
    let states = || {
        let suite: serde_json::Value = serde_json::from_slice(&fs::read(OUTPUT)?)?;
        Ok(suite["trees"][0]["states"].as_u64().context("no tree")? as usize)
    };
    let case = |group: &mut Group, case: &str, file: String, most: usize| {
        group.counted(case, &format!("gen {file} --goal leaves -n 10 --format json --max-states {most}"), states)
    };
    for (name, [most, modes]) in group.sizes(directions) {
        case(group, &name, write(&name, "art", Controller::new(group.seed, modes).art())?, most)?;
    }
    let [most, modes] = group.usual(directions);
    case(group, "from SCXML", write("usual", "scxml", Controller::new(group.seed, modes).scxml())?, most)?;
    case(group, "--technique fuzzy", "usual.art --technique fuzzy".to_owned(), most)?;
    EXAMPLES.iter().try_for_each(|(name, text)| case(group, &format!("{name}.art"), write(name, "art", text)?, most))
}
