//! `check`, `gen` and `cover` for decision tables.

use anyhow::Result;
use fewest_bench::inputs::{Table, workbook};

use crate::group::{Bench, Direction, Group, OUTPUT, file_name, lines, write};

type Maker = fn(u64, usize, usize) -> Table;

const LARGE: [Direction; 2] = [("rules", 6, 1000), ("inputs", 2, 6)];
const SMALL: [Direction; 2] = [("rules", 6, 200), ("inputs", 2, 6)];

pub fn run(bench: &mut Bench) -> Result<()> {
    for (policy, make) in [("unique", Table::tiling as Maker), ("first", Table::cases)] {
        let table = |group: &Group, case: &str, [rules, inputs]: [usize; 2]| {
            write(case, "csv", make(group.seed, rules, inputs).csv())
        };
        for command in ["check", "gen"] {
            bench.job(&format!("{command} table, {policy}"), "cells", |group| {
                for (case, sizes) in group.sizes(LARGE) {
                    group.case(&case, &format!("{command} {}", table(group, &case, sizes)?), sizes[0] * sizes[1])?;
                }
                if (command, policy) == ("gen", "first") { formats(group, make) } else { Ok(()) }
            })?;
        }
        for (flags, directions) in [("--boundaries", SMALL), ("--goal mcdc", SMALL)] {
            bench.job(&format!("gen table {flags}, {policy}"), "cells of rules and tests", |group| {
                for (case, sizes @ [rules, inputs]) in group.sizes(directions) {
                    let words = format!("gen {} {flags}", table(group, &case, sizes)?);
                    group.counted(&case, &words, || Ok((rules + lines(OUTPUT)?) * inputs))?;
                }
                Ok(())
            })?;
        }
        bench.job(&format!("sample and cover table, {policy}"), "cells of rules and tests", |group| {
            for (case, [tests, rules, inputs]) in group.sizes([("tests", 10, 3000), LARGE[0], LARGE[1]]) {
                let (file, suite) = (table(group, &case, [rules, inputs])?, file_name(&case, "tsv"));
                let words = format!("gen {file} --method sobol -n {tests} -o {suite}");
                let cells = || Ok((rules + lines(&suite)?) * inputs);
                group.prepare(&words)?;
                group.counted(&case, &format!("cover {file} {suite}"), cells)?;
                group.counted(&format!("{case}, gen --method sobol"), &words, cells)?;
            }
            Ok(())
        })?;
    }
    Ok(())
}

fn formats(group: &mut Group, make: Maker) -> Result<()> {
    let [rules, inputs] = group.usual(LARGE);
    let table = make(group.seed, rules, inputs);
    let files = [
        ("from DMN", write("t", "dmn", table.dmn())?),
        ("from JDM", write("t", "json", table.jdm())?),
        ("from xlsx", write("t", "xlsx", workbook(&table.csv())?)?),
        ("to JSON", "usual.csv -o out.json".to_owned()),
        ("to TCK", "t.dmn -o out.xml".to_owned()),
        ("--report", "usual.csv --report page.html".to_owned()),
    ];
    files.iter().try_for_each(|(case, words)| group.case(case, &format!("gen {words}"), rules * inputs))
}
