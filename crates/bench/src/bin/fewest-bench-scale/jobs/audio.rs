//! `info`, `gen` and `run` for an audio plugin.

use std::fs;

use anyhow::Result;

use super::runs::executions;
use crate::group::{Bench, Group};

pub fn run(bench: &mut Bench) -> Result<()> {
    let Some(plugin) = &bench.arguments.plugin else {
        bench.note("The rows for audio need --plugin.");
        return Ok(());
    };
    bench.job("run plugin", "ms of sound", |group| {
        fs::copy(plugin, "plugin.clap")?;
        let directions = [("tests", 2, 20), ("length", 10, 1000)];
        let case = |group: &mut Group, case: &str, [tests, length]: [usize; 2], flags: &str, builds: usize| {
            let words = format!("run plugin.clap -n {tests} --length {length}ms --json {flags}");
            group.counted(case, &words, || Ok(executions()? * length * builds))
        };
        for (name, sizes) in group.sizes(directions) {
            case(group, &name, sizes, "", 1)?;
        }
        case(group, "--against", group.usual(directions), "--against plugin.clap", 2)?;
        case(group, "-o", group.usual(directions), "-o new", 1)?;
        group.case("tiny, info", "info plugin.clap", 0)?;
        group.case("tiny, gen", "gen plugin.clap -n 10", 0)
    })
}
