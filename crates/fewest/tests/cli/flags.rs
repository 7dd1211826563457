//! Flags mean the same, and stand in the same place, in every command.

use std::fs::{self, File};

use crate::{BROWSERS, Folder, Ran};

fn examples() -> Folder {
    let folder = Folder::with_model(BROWSERS);
    for name in ["interlocks.bool", "tables/postage.csv", "machines/vending.scxml"] {
        let example = format!("{}/../../examples/{name}", env!("CARGO_MANIFEST_DIR"));
        fs::copy(example, folder.path(name.rsplit('/').next().unwrap())).unwrap();
    }
    folder
}

fn fed(folder: &Folder, input: &str, words: &str) -> Ran {
    Ran::from(folder.command(words).stdin(File::open(folder.path(input)).unwrap()).output().unwrap())
}

#[test]
fn help_lists_each_flag_under_its_own_heading() {
    let headings = [
        ("Options", "--from --format"),
        ("The suite", "--strength --method --goal --fast --tests --keep --time --suite"),
        ("Ranges", "--boundaries --step --discrete"),
        ("Sampling", "--skip --no-scramble --default-chance --boundary-chance --range"),
        ("State machines", "--capsule --max-states --max-steps --technique --explain --top --threshold"),
        ("Plugins", "--plugin --set --input --length --no-fork"),
    ];
    let folder = Folder::with_model("");
    for command in ["gen", "cover", "check", "run"] {
        for section in folder.ok(&format!("{command} -h")).out.split("\n\n") {
            let (heading, lines) = section.split_once(":\n").unwrap_or_default();
            for flag in lines.lines().filter_map(|line| line.split(' ').take(8).find(|word| word.starts_with("--"))) {
                let home = headings.iter().find(|own| own.1.split(' ').any(|own| own == flag)).map(|own| own.0);
                let is_for_all = headings[2..].iter().all(|own| own.0 != heading);
                assert!(home.map_or(is_for_all, |home| home == heading), "{command} lists {flag} under {heading}");
            }
        }
    }
}

#[test]
fn a_dash_is_standard_input_for_models_and_suites_of_every_kind() {
    let folder = examples();
    for (model, from) in
        [("m.pict", ""), ("postage.csv", "--from table"), ("vending.scxml", ""), ("interlocks.bool", "--from bool")]
    {
        let suite = folder.ok(&format!("gen {model}")).out;
        assert_eq!(fed(&folder, model, &format!("gen - {from}")).out, suite, "{model}");
        folder.write("suite", &suite);
        assert_eq!(fed(&folder, "suite", &format!("cover {model} -")).code, Some(0), "{model}");
    }
    assert_eq!(fed(&folder, "postage.csv", "gen -").says("--from table").code, Some(2));
    folder.write("tabs", "age\tprice\n< 18\t5\n>= 18\t9\n");
    fed(&folder, "tabs", "gen -").says("all 2 rules");
    folder.ok("gen vending.scxml -o walks.json");
    fed(&folder, "walks.json", "gen vending.scxml --keep -").says("test, and dropped 0");
    assert_eq!(fed(&folder, "m.pict", "cover - -").says("only once").code, Some(2));
}

#[test]
fn an_error_without_a_place_has_no_margin() {
    assert_eq!(examples().exits(2, "man gne").err, "error: there is no command `gne`\n = help: did you mean `gen`?\n");
}

#[test]
fn json_is_short_for_the_format() {
    let folder = examples();
    assert_eq!(folder.ok("gen m.pict --json --report page.json").out, folder.ok("gen m.pict --format json").out);
    assert_eq!(folder.ok("report page.json --json").out, folder.read("page.json"));
    folder.exits(2, "gen m.pict --json --format csv");
}

#[test]
fn a_limit_on_a_search_that_does_not_happen_gets_a_warning() {
    let folder = examples();
    for job in ["postage.csv", "vending.scxml", "interlocks.bool", "m.pict --method sobol -n 4"] {
        let plain = folder.ok(&format!("gen {job}"));
        assert!(!plain.err.contains("has no effect on"));
        for (flag, value) in [("--fast", ""), ("--effort", "2"), ("--time", "1h"), ("--enough", "9")] {
            let ran = folder.ok(&format!("gen {job} {flag} {value}"));
            assert_eq!(ran.says(&format!("warning: {flag} has no effect on")).out, plain.out);
        }
    }
}

#[test]
fn order_warns_of_flags_that_its_inputs_have_no_use_for() {
    let folder = examples();
    folder.write("m.tsv", "a\t1 2\nb\t2 3 4\n");
    for flag in ["-t 3", "--level file", "--goal mcdc"] {
        let ran = folder.ok(&format!("order m.tsv {flag}"));
        assert_eq!(ran.says(&format!("warning: {} has no effect", flag.split(' ').next().unwrap())).out, "b\na\n");
    }
    folder.ok("gen m.pict -o suite.json");
    assert!(!folder.ok("order suite.json -t 3").err.contains("warning"));
}

#[test]
fn order_takes_no_model_for_something_else() {
    let folder = examples();
    for model in [BROWSERS, "a: 1, 2\nb: 3, 4\nc: 5, 6\n"] {
        folder.write("model.txt", model);
        folder.ok("gen model.txt -o suite.tsv");
        folder.exits(2, "order model.txt suite.tsv").says("write `--model model.txt`");
        folder.ok("order suite.tsv --model model.txt");
    }
    folder.ok("gen postage.csv -o cases.csv");
    for words in ["--model postage.csv cases.csv", "postage.csv cases.csv"] {
        folder.exits(2, &format!("order {words}")).says("postage.csv reads as a decision table");
    }
    folder.exits(2, "reduce cases.csv --model vending.scxml").says("reads as a state machine");
}

#[test]
fn a_cut_suite_says_what_its_own_tests_cover() {
    examples().ok("gen postage.csv -n 2").says("2 tests cover 2 of 5 rules (40.0%); without -n there are 5");
}

#[test]
fn junit_never_takes_the_place_of_another_file() {
    let folder = examples();
    let before = folder.read("vending.scxml");
    folder.exits(2, "run vending.scxml --junit vending.scxml -- cat").says("is no JUnit report");
    assert_eq!(folder.read("vending.scxml"), before);
    folder.write("convert.py", "print('<testsuite>')");
    folder.exits(2, "run vending.scxml --junit convert.py -- cat").says("is no JUnit report");
}

#[test]
fn a_file_on_standard_input_is_as_safe_as_a_named_one() {
    let folder = Folder::with_model("a: 1, 2\nb: 3, 4\n");
    fed(&folder, "m.pict", "gen - -o m.pict").says("-o would overwrite");
    folder.write("s.tsv", "a\tb\tOwner\n1\t3\tQA\n");
    assert_eq!(fed(&folder, "s.tsv", "gen m.pict --keep - -o s.tsv").code, Some(0));
    assert!(folder.read("s.tsv").starts_with("a\tb\tOwner\n1\t3\tQA\n"));
}

#[test]
fn score_reads_standard_input_at_each_techniques_level() {
    let folder = Folder::with_model("");
    let record = |test: &str, line: u32| format!("TN:{test}\nSF:a.c\nFN:1,f\nFNDA:1,f\nDA:{line},1\nend_of_record\n");
    folder.write("a.lcov", &(record("one", 1) + &record("two", 2)));
    folder.write("past.csv", "build,test,duration,failed\n1,one,1,0\n1,two,1,1\n");
    let flags = "--history past.csv --technique st-addtl,fn-addtl";
    assert_eq!(
        fed(&folder, "a.lcov", &format!("score - {flags}")).out,
        folder.ok(&format!("score a.lcov {flags}")).out
    );
}
