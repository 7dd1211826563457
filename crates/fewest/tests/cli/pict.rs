//! `fewest pict`, through the real binary.

use std::cmp::Reverse;
use std::fs;
use std::path::Path;
use std::process::Command;

use fewest::model::{PartialRow, PictDeclarations, PictOptions, Source, Space};
use itertools::Itertools;

use super::{Folder, Ran};

const PROGRAM: &str = env!("CARGO_BIN_EXE_fewest");

const MODEL: &str = "OS: Linux, Mac | OSX, ~DOS\nCores: 1, 8\nDisk: ssd, hdd\nIF [OS] = \"mac\" THEN [Disk] = \"ssd\";";

/// Runs a model, in a folder that also holds the file `seeds`.
fn pict(model: &str, seeds: &str, flags: &str) -> Ran {
    let folder = Folder::with_model(model);
    folder.write("seeds", seeds);
    folder.command(&format!("pict m.pict {flags}")).output().unwrap().into()
}

fn space(source: &Source, options: PictOptions) -> Space {
    PictDeclarations::parse(source, options).unwrap().with_constraints().unwrap().space
}

/// Whether `suite` is valid and complete, by the verifier's own count.
fn is_complete(space: &Space, suite: &str, strength: usize) -> bool {
    let mut lines = suite.lines();
    assert_eq!(lines.next().unwrap(), space.parameters.iter().map(|parameter| &parameter.name).join("\t"));
    // A value may hold tabs, so each cell is the first longest spelling that the rest of the line starts with.
    let row = |line: &str| -> PartialRow {
        let mut rest = format!("{line}\t");
        let levels = space.parameters.iter().map(|parameter| {
            let choices = parameter.choices.iter().zip(0..);
            let spelt =
                choices.flat_map(|(choice, level)| choice.spellings.iter().map(move |own| (own.as_str(), Some(level))));
            let cells = spelt.chain(parameter.is_result.then_some(("?", None)));
            let matching = cells.filter(|(own, _)| rest.starts_with(&format!("{own}\t")));
            let (cell, level) = matching.min_by_key(|(own, _)| Reverse(own.len())).expect(line);
            rest.drain(..=cell.len());
            level
        });
        levels.collect()
    };
    fewest::verify::cover(space, &lines.map(row).collect_vec(), strength, 0).unwrap().is_complete()
}

#[test]
fn the_suite_is_complete_at_each_strength() {
    let space = space(&Source::new("model", MODEL), PictOptions::default());
    for (flags, strength) in [("", 2), ("-O:1", 1), ("/o:2.9 /p", 2), ("/o:max /x /v", 3)] {
        assert!(is_complete(&space, &pict(MODEL, "", flags).out, strength), "{flags}");
    }
}

#[test]
fn exit_codes_are_those_of_pict() {
    let cases = [
        ("A: 1", "", 0),
        ("A: 1", "/o:0", 3),
        ("A: 1", "/c /C", 3),
        ("A: 1", "--c", 3),
        ("A: 1", "/f:xml", 3),
        ("A: 1", "/o:2", 4),
        ("A: 1\na: 2", "", 4),
        ("A: 1\na: 2", "/c", 0),
        ("A: 1\nB: 1\n{A, B}", "/o:2", 4),
        ("A: 1\n{B}", "", 4),
        ("A: 1\n[B] = 1;", "", 5),
        ("A: 1\n[A] > 1;", "", 5),
        ("A: 1, ~2\nB: 1\n[A] <> 1;", "", 5),
        ("A: 1, ~2\nB: 1, ~2\n[A] <> 1 OR [B] <> 1;", "/o:1", 5),
        ("A: 1, ~2\nB: 1\n[A] = 1;", "", 0),
        ("A: 1\n[A] >", "/e:missing", 6),
    ];
    for (model, flags, code) in cases {
        let output = pict(model, "", flags);
        assert_eq!((output.code, output.out.is_empty()), (Some(code), code != 0), "{model} {flags}");
    }
}

#[test]
fn a_contradiction_names_its_constraints() {
    let output = pict("A: 1, 2\nB: 1\n[A] = 1;\n[B] = 1;\n[A] = 2;", "", "");
    assert!(output.err.ends_with("\n  line 3: [A] = 1;\n  line 5: [A] = 2;\n"));
}

#[test]
fn values_print_unquoted_and_json_is_escaped() {
    assert_eq!(pict("A; \"=a,b\"", "", "/d:;").out, "A\n\"=a,b\"\n");
    let json = pict("A: \"a\"\nB: 1", "", "/f:json").json();
    assert_eq!(json, serde_json::json!([[{"key": "A", "value": "\"a\""}, {"key": "B", "value": "1"}]]));
}

#[test]
fn statistics_replace_the_suite() {
    let output = pict("A: 1, 2\nB: 1, 2, 3", "", "/s /r:65537");
    assert!(output.out.starts_with("Combinations:   6\nGenerated tests:6\nGeneration time:0:"));
    assert_eq!(output.err, "Used seed: 1\n");
}

#[test]
fn values_that_never_occur_are_named() {
    assert_eq!(pict("A: 1, 2\n[A] = 1;", "", "").err, "warning: the constraints rule out `A: 2`\n");
}

#[test]
fn a_suite_as_its_own_seed_comes_back_unchanged() {
    let first = pict(MODEL, "", "/r:7").out;
    assert_eq!(pict(MODEL, &first, "/e:seeds").out, first);
}

#[test]
fn seed_rows_come_first_without_what_the_model_lacks() {
    let seeds = "disk\tGone\tOS\tCores\nhdd\tx\tosx\t1\nHDD\t\tdos\t4\nhdd\nssd\t\tLinux\t8\n\nhdd\t\tLinux\t1\n";
    let output = pict(MODEL, seeds, "/e:seeds");
    let rows = output.out.lines().collect_vec();
    assert!(rows[1].starts_with("~DOS\t") && rows[1].ends_with("\thdd") && rows[2] == "Linux\t8\tssd", "{rows:?}");
    let warnings = output.err.lines().filter_map(|line| line.splitn(3, ": ").nth(2)?.split(';').next()).collect_vec();
    let wanted =
        ["there is no parameter `Gone`", "the model forbids this row, so it is left out", "`Cores` has no value `4`"];
    assert_eq!(warnings, wanted);
}

#[test]
fn a_blank_in_a_repeated_seed_column_undoes_nothing() {
    let output = pict("A: 1, 2, 3\nB: x, y", "A\tA\tB\n3\t\ty\n\t2\ty\n", "/e:seeds");
    assert!(output.out.starts_with("A\tB\n3\ty\n2\ty\n"), "{}", output.out);
}

#[test]
fn seed_rows_end_where_the_suite_is_complete() {
    let output = pict("A: 1, 2\nB: x, y", "A\tB\n1\tx\n2\ty\n1\ty\n2\tx\n", "/o:1 /e:seeds");
    assert_eq!(output.says("the first 2 of the 4 seed rows").out, "A\tB\n1\tx\n2\ty\n");
}

#[cfg(unix)]
#[test]
fn a_program_named_pict_needs_no_command() {
    use std::os::unix::process::CommandExt;

    let output = Ran::from(Command::new(PROGRAM).arg0("tools/pict").output().unwrap());
    assert_eq!((output.code, output.out.lines().next()), (Some(3), Some("Usage: pict model [options]")));
}

/// One line of PICT's own list of cases.
struct Case<'c> {
    file: &'c str,
    flags: Vec<String>,
    exit: i32,
    rows: Option<usize>,
}

impl Case<'_> {
    fn flag(&self, letter: &str) -> Option<&str> {
        let flag = self.flags.iter().find(|flag| flag[1..2].eq_ignore_ascii_case(letter))?;
        Some(flag.get(3..).unwrap_or_default())
    }

    fn options(&self) -> PictOptions {
        let mark = |letter, usual| match self.flag(letter) {
            Some("space") => ' ',
            Some("tab") => '\t',
            other => other.map_or(usual, |mark| mark.parse().unwrap()),
        };
        PictOptions {
            value_separator: mark("d", ','),
            alias_separator: mark("a", '|'),
            negative_prefix: mark("n", '~'),
            is_case_sensitive: self.flag("c").is_some(),
        }
    }

    /// What is wrong with our answer, if anything. `Ok(true)` for a refusal of an unknown parameter that PICT drops.
    fn check(&self, folder: &Path) -> Result<bool, String> {
        let output =
            Command::new(PROGRAM).args(["pict", self.file]).args(&self.flags).current_dir(folder).output().unwrap();
        let Ran { code: exit, out: suite, err: said } = output.into();
        if self.exit == 0 && said.starts_with("error: there is no parameter") {
            let in_submodel = said.lines().nth(3).is_some_and(|line| line.contains("| {"));
            return if exit == Some(if in_submodel { 4 } else { 5 }) {
                Ok(true)
            } else {
                Err(format!("exit {exit:?}"))
            };
        } else if exit != Some(self.exit) {
            return Err(format!("exit {exit:?}, not {}", self.exit));
        } else if self.exit != 0 {
            return Ok(false);
        }
        let counted = suite.lines().find_map(|line| line.strip_prefix("Generated tests:"));
        let rows = counted.map_or(suite.lines().count() - 1, |count| count.parse().unwrap());
        if self.flag("p").is_none() && Some(rows) > self.rows {
            return Err(format!("{rows} rows, PICT has {:?}", self.rows));
        }
        let space = space(&Source::read(&folder.join(self.file)).unwrap(), self.options());
        // PICT's default strength falls to 1 for a model that is one sub-model.
        let is_one_unit = matches!(&space.groups[..], [only] if only.parameters.len() == space.parameters.len());
        let strength = self.flag("o").map_or(if is_one_unit { 1 } else { 2 }, |order| {
            order.parse().map_or(space.parameters.len(), |order: f64| order as usize)
        });
        if counted.is_some() || is_complete(&space, &suite, strength) {
            Ok(false)
        } else {
            Err("incomplete".to_owned())
        }
    }
}

#[test]
#[ignore = "needs ../shared/data"]
fn the_cases_of_pict_give_its_exit_codes_and_no_more_rows() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/pict-models");
    let table = fs::read_to_string(folder.join("cases.tsv")).unwrap();
    let outcomes = table.lines().skip(1).map(|line| {
        let (file, flags, exit, rows) = line.split('\t').next_tuple().unwrap();
        let case =
            Case { file, flags: shlex::split(flags).unwrap(), exit: exit.parse().unwrap(), rows: rows.parse().ok() };
        case.check(&folder).map_err(|fault| format!("{file} {flags}: {fault}"))
    });
    let (refusals, faults): (Vec<bool>, Vec<String>) = outcomes.partition_result();
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert_eq!((refusals.len(), refusals.iter().filter(|&&is_refused| is_refused).count()), (384, 8));
}
