//! MC/DC for formulas.

use anyhow::Result;
use fewest_bench::inputs::formulas;

use crate::group::{Bench, Group, OUTPUT, file_name, lines, write};

pub fn run(bench: &mut Bench) -> Result<()> {
    for (name, flags, repeats) in
        [("", "", 0), (" --goal masking-mcdc", "--goal masking-mcdc", 0), (", repeated variables", "", 2)]
    {
        bench.job(&format!("gen formulas{name}"), "conditions in tests", |group| {
            each_size(group, repeats, |group, case, file, conditions| {
                group.counted(case, &format!("gen {file} {flags} --format json"), || Ok(lines(OUTPUT)? * conditions))
            })
        })?;
    }
    for command in ["cover", "reduce"] {
        bench.job(&format!("{command} formulas"), "conditions in tests", |group| {
            each_size(group, 0, |group, case, file, conditions| {
                let suite = file_name(case, "json");
                group.prepare(&format!("gen {file} -o {suite}"))?;
                group.case(case, &format!("{command} {file} {suite}"), lines(&suite)? * conditions)
            })
        })?;
    }
    bench.job("check formulas", "conditions", |group| {
        for (case, [count, conditions]) in group.sizes([("formulas", 2, 100), ("conditions", 3, 12)]) {
            let file = write(&case, "bool", formulas(group.seed, count, conditions, 2))?;
            group.case(&case, &format!("check {file}"), count * conditions)?;
        }
        Ok(())
    })
}

fn each_size(
    group: &mut Group,
    repeats: usize,
    run: impl Fn(&mut Group, &str, &str, usize) -> Result<()>,
) -> Result<()> {
    for (case, [count, conditions]) in group.sizes([("formulas", 2, 50), ("conditions", 3, 10)]) {
        let file = write(&case, "bool", formulas(group.seed, count, conditions, repeats))?;
        run(group, &case, &file, conditions)?;
    }
    Ok(())
}
