//! `gen`, `pict`, `check` and `cover` for models of parameters.

use anyhow::Result;
use fewest_bench::inputs::{Parameters, workbook};
use itertools::Itertools;

use super::python;
use crate::group::{Bench, Direction, Group, OUTPUT, file_name, lines, write};
use crate::library;

const MODEL: [Direction; 3] = [("parameters", 4, 100), ("values", 3, 8), ("constraints", 1, 50)];
const SUITE: [Direction; 4] = [("tests", 10, 20_000), ("parameters", 4, 20), ("values", 3, 8), ("constraints", 1, 10)];
const FORMATS: [&str; 4] = ["csv", "json", "md", "xlsx"];

/// A model, and the name of its PICT file.
pub fn model(group: &Group, case: &str, [parameters, values, constraints]: [usize; 3]) -> Result<(Parameters, String)> {
    let model = Parameters::new(group.seed, parameters, values, constraints);
    let file = write(case, "pict", model.pict())?;
    Ok((model, file))
}

pub fn run(bench: &mut Bench) -> Result<()> {
    bench.job("gen --fast", "combinations", fast)?;
    bench.job("gen", "combinations", search)?;
    bench.job("gen -n", "pairs in tests", |group| {
        for (case, [tests, parameters, values]) in
            group.sizes([("tests", 3, 20), ("parameters", 4, 50), ("values", 3, 20)])
        {
            let file = model(group, &case, [parameters, values, parameters / 2])?.1;
            group.counted(
                &case,
                &format!("gen {file} --fast -n {tests}"),
                || Ok(lines(OUTPUT)? * pairs(parameters)),
            )?;
        }
        Ok(())
    })?;
    bench.job("gen --method random", "cells and checks", sample)?;
    bench.job("gen, ranges", "cells", ranges)?;
    bench.job("check parameters", "values and terms", check)?;
    bench.job("cover parameters", "pairs held and owed", cover)
}

fn pairs(parameters: usize) -> usize {
    parameters * (parameters - 1) / 2
}

fn fast(group: &mut Group) -> Result<()> {
    for (case, sizes) in group.sizes(MODEL) {
        let (model, file) = model(group, &case, sizes)?;
        group.case(&case, &format!("gen {file} --fast"), model.combinations(2))?;
    }
    let (usual, file) = model(group, "usual", group.usual(MODEL))?;
    let units = usual.combinations(2);
    group.case("-t 3", &format!("gen {file} --fast -t 3"), usual.combinations(3))?;
    group.prepare(&format!("gen {file} --method random -n 30 -o kept.tsv"))?;
    group.case("--keep", &format!("gen {file} --fast --keep kept.tsv"), units)?;
    group.call("Rust", &library::command("generate", group.seed, &group.usual(MODEL))?)?;
    let job = python::job(&usual, 0, units);
    python::case(group, "Python", "generate", &job)?;
    python::case(group, "Python, functions as constraints", "generate-functions", &job)?;
    let tiny = model(group, "tiny", MODEL.map(|own| own.1))?.0;
    python::case(group, "tiny, Python", "generate", &python::job(&tiny, 0, tiny.combinations(2)))
}

fn search(group: &mut Group) -> Result<()> {
    let directions = [("parameters", 4, 30), ("values", 3, 6), ("constraints", 1, 15)];
    for (case, sizes) in group.sizes(directions) {
        let (model, file) = model(group, &case, sizes)?;
        group.case(&case, &format!("gen {file}"), model.combinations(2))?;
    }
    let (usual, file) = model(group, "usual", group.usual(directions))?;
    group.case("pict", &format!("pict {file}"), usual.combinations(2))?;
    group.case("--method locating", &format!("gen {file} --method locating"), usual.combinations(2))?;
    group.case("--report", &format!("gen {file} --report page.html"), usual.combinations(2))
}

fn sample(group: &mut Group) -> Result<()> {
    for (case, [tests, sizes @ ..]) in group.sizes(SUITE) {
        let file = model(group, &case, sizes)?.1;
        group.case(&case, &format!("gen {file} --method random -n {tests}"), tests * (sizes[0] + sizes[2]))?;
    }
    let [tests, sizes @ ..] = group.usual(SUITE);
    let ((usual, file), cells) = (model(group, "usual", sizes)?, tests * (sizes[0] + sizes[2]));
    for method in ["sobol", "halton", "faure", "weyl", "lcg"] {
        group.case(method, &format!("gen {file} --method {method} -n {tests}"), cells)?;
    }
    group.usual_format(OUTPUT)?;
    for format in FORMATS {
        let out = format!("out.{format}");
        group.in_format(
            &format!("to {format}"),
            &format!("gen {file} --method random -n {tests} -o {out}"),
            cells,
            &out,
        )?;
    }
    python::case(group, "Python", "sample", &python::job(&usual, tests, cells))
}

fn ranges(group: &mut Group) -> Result<()> {
    for (case, [tests, parameters, constraints]) in
        group.sizes([("tests", 10, 10_000), ("parameters", 4, 20), ("constraints", 1, 2)])
    {
        let ranges = (0..parameters).map(|at| format!("p{at} = {{ min = 0.0, max = {}.0 }}\n", 10 + at)).join("");
        let sum =
            |at: usize| format!("'p{} + p{} < {}'", at % parameters, (at + 1) % parameters, 16 + 2 * (at % parameters));
        let file = write(
            &case,
            "toml",
            format!("constraints = [{}]\n[parameters]\n{ranges}", (0..constraints).map(sum).join(", ")),
        )?;
        group.case(&case, &format!("gen {file} --method sobol -n {tests}"), tests * parameters)?;
    }
    Ok(())
}

fn check(group: &mut Group) -> Result<()> {
    let directions = [("parameters", 4, 1000), ("values", 2, 2), ("constraints", 1, 1000)];
    for (case, mut sizes) in group.sizes(directions) {
        // Flags allow no more constraints than they are many.
        sizes[0] = sizes[0].max(sizes[2]);
        let (model, file) = model(group, &case, sizes)?;
        group.case(&case, &format!("check {file}"), model.mentions())?;
    }
    let [parameters, values, _] = group.grown(directions, 0);
    let model = Parameters::new(group.seed, parameters, values, parameters);
    let [casa, constraints] = model.casa();
    write("casa", "constraints", constraints)?;
    let files = [
        ("TOML", write("m", "toml", model.toml())?),
        ("ACTS", write("m", "acts", model.acts())?),
        ("ACTS XML", write("m", "xml", model.acts_xml())?),
        ("CTWedge", write("m", "ctw", model.ctwedge())?),
        ("CSV", write("m", "csv", model.csv())?),
        ("xlsx", write("m", "xlsx", workbook(&model.csv())?)?),
        ("CASA", write("casa", "model", casa)?),
        ("DIMACS", write("m", "cnf", model.dimacs())?),
    ];
    files.iter().try_for_each(|(syntax, file)| {
        group.case(&format!("{syntax}, 10x"), &format!("check {file}"), model.mentions())
    })
}

fn cover(group: &mut Group) -> Result<()> {
    let directions = [("tests", 10, 5000), ("parameters", 4, 30), ("values", 3, 8), ("constraints", 1, 10)];
    let units = |model: &Parameters, tests: usize| tests * pairs(model.sizes.len()) + model.combinations(2);
    for (case, [tests, sizes @ ..]) in group.sizes(directions) {
        let ((model, file), suite) = (model(group, &case, sizes)?, file_name(&case, "tsv"));
        group.prepare(&format!("gen {file} --method random -n {tests} -o {suite}"))?;
        group.case(&case, &format!("cover {file} {suite}"), units(&model, tests))?;
    }
    let [tests, sizes @ ..] = group.usual(directions);
    let usual = model(group, "usual", sizes)?.0;
    let units = units(&usual, tests);
    group.usual_format("usual.tsv")?;
    for format in FORMATS {
        let suite = file_name("usual", format);
        group.prepare(&format!("gen usual.pict --method random -n {tests} -o {suite}"))?;
        group.in_format(&format!("from {format}"), &format!("cover usual.pict {suite}"), units, &suite)?;
    }
    let triples = tests * pairs(sizes[0]) * (sizes[0] - 2) / 3 + usual.combinations(3);
    group.case("-t 3", "cover usual.pict usual.tsv -t 3", triples)?;
    group.case("--method locating", "cover usual.pict usual.tsv --method locating", units)?;
    group.case("--report", "cover usual.pict usual.tsv --report page.html", units)?;
    python::case(group, "Python", "cover", &python::job(&usual, tests, units))
}
