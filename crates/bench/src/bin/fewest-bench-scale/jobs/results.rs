//! The commands for folders of results.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;
use fewest_bench::measure::Cost;
use fewest_bench::server::{Server, TOKEN};

use super::parameters;
use crate::group::{Bench, Direction, Group, file_name, remove};

const RESULTS: [Direction; 2] = [("tests", 4, 300), ("parameters", 4, 20)];

pub fn run(bench: &mut Bench) -> Result<()> {
    // Recording takes far longer than any of these commands, so they share the folders.
    bench.job("results", "cells", |group| {
        let sizes = group.sizes(RESULTS);
        for (case, [tests, size]) in &sizes {
            let file = parameters::model(group, case, [*size, 8, 0])?.1;
            for shard in 1..=2 {
                let flags =
                    format!("--method random -n {tests} --shard {shard}/2 -o {}", file_name(case, &shard.to_string()));
                group.prepare(&format!("run {file} {flags} -- echo {{p0}} {{p1}} {{p2}} {{p3}}"))?;
            }
            group.prepare(&format!("merge {0}1 {0}2 -o {0}all", file_name(case, "")))?;
            group.prepare(&format!("push {0}all {0}shared", file_name(case, "")))?;
        }
        let commands = [
            ("merge", "merge %1 %2 -o new"),
            ("compare", "compare %all %all"),
            ("accept", "accept %all new"),
            ("report", "report %all -o page.html"),
            ("push to a folder", "push %all new"),
            ("pull from a folder", "pull %shared new"),
            ("versions", "versions %shared"),
        ];
        for (name, words) in commands {
            group.begin(&format!("results: {name}"));
            for (case, [tests, size]) in &sizes {
                group.case(case, &words.replace('%', &file_name(case, "")), tests * size)?;
            }
        }
        group.begin("results: serve, push and pull");
        for (case, [tests, size]) in &sizes {
            group.custom(case, |group| round_trip(group, &file_name(case, "all")), || Ok(tests * size))?;
        }
        Ok(())
    })
}

/// The cost of the two clients and the server together.
fn round_trip(group: &mut Group, results: &str) -> Result<Cost> {
    remove(Path::new("served"))?;
    let (server, url) = Server::start(&group.bench.arguments.fewest)?;
    let mut client = |words: String| {
        let command = [["env", TOKEN].map(OsString::from).to_vec(), group.command(&words)].concat();
        group.measure(&command)
    };
    let (push, pull) = (client(format!("push {results} {url}"))?, client(format!("pull {url} new"))?);
    Ok(Cost {
        cpu: push.cpu + pull.cpu + server.cpu()?,
        peak_megabytes: push.peak_megabytes.max(pull.peak_megabytes).max(server.peak_megabytes()?),
        exit_code: push.exit_code.and(pull.exit_code),
        ..pull
    })
}
