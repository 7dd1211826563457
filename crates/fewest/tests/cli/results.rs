//! Folders of results: baselines, resuming, `compare`, `shrink` and `accept`.

use std::fs;
use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use crate::run::{MODEL, causes};
use crate::{Folder, uniform};

const PLACES: &str = "-- ./t {a} {b} {c}";

/// A folder with two builds, of which the new one differs where `a` and `b` are 2.
fn two_builds() -> Folder {
    let folder = Folder::with_model(MODEL);
    folder.script("old", "echo $1");
    folder.script("new", "echo >> count; [ $1$2 = 22 ] && echo wrong || echo $1");
    folder.ok(&format!("run m.pict --program ./old -o base {PLACES}"));
    folder
}

fn contents(folder: &Folder, name: &str) -> String {
    folder.shell(&format!("cd {name} && find . -type f | sort | xargs cksum")).out
}

#[test]
fn a_baseline_alone_gives_suspects_and_with_its_program_causes() {
    let folder = two_builds();
    let before = contents(&folder, "base");
    assert_eq!(before.matches("./outputs/").count(), 3, "each output is stored once");
    folder.ok(&format!("run m.pict --seed 7 --program ./old --baseline base {PLACES}"));

    let words = format!("--program ./new --baseline base {PLACES}");
    let report = folder.exits(1, &format!("run m.pict --json {words}")).json();
    assert_eq!((&report["causes"], &report["suspects"][0]["values"]), (&json!([]), &json!({"a": 2, "b": 2})));
    let text = folder.exits(1, &format!("run m.pict {words}")).out;
    assert!(text.contains("-2\n    +wrong") && text.contains("None has been shown to be a cause"), "{text}");

    let report = folder.exits(1, &format!("run m.pict --json --against ./old {words}")).json();
    assert_eq!(causes(&report), json!([[{"a": 2, "b": 2}, "differ"]]));
    assert_eq!(contents(&folder, "base"), before);
}

#[test]
fn a_crash_needs_no_reference_to_be_shrunk_and_random_output_is_flaky() {
    let folder = two_builds();
    folder.script("new", "[ $1$3 != 11 ] || kill -ABRT $$; [ $1 = 2 ] && echo $$ || echo $1");
    let report = folder.exits(1, &format!("run m.pict --json --program ./new --baseline base {PLACES}")).json();
    assert_eq!(causes(&report), json!([[{"a": 1, "c": 1}, "crash"]]));
    assert_eq!((&report["outcomes"]["differ"], &report["suspects"]), (&json!(0), &json!([])));
}

#[test]
fn a_baseline_outlives_a_new_value_and_a_new_parameter() {
    let folder = two_builds();
    let tests = folder.lines("base/log.jsonl");
    folder.write("m.pict", "d: x, y\na: 0, 1, 2, 3\nb: 0, 1, 2\nc: 0, 1\n");
    let ran = folder.exits(1, &format!("run m.pict --json --program ./new --baseline base -o next {PLACES} {{d}}"));
    ran.says(&format!("kept {tests} of the baseline's tests")).says("only exit codes were checked");
    assert_eq!(ran.json()["failures"][0]["values"]["d"], "x");
    folder.ok("cover m.pict next/suite.json");
    folder.ok("accept next base");
    assert!(!folder.ok(&format!("run m.pict --program ./new --baseline base {PLACES} {{d}}")).err.contains("warning"));
}

#[test]
fn drawn_numbers_keep_their_baseline_and_a_threshold_is_one_cause() {
    let folder = Folder::with_model("");
    let model = "[parameters]\ngain = { min = 0.0, max = 10.0 }\nmode = ['a', 'b']\n";
    folder.write("m.toml", model);
    folder.script("new", "case $1$2 in [789].*b | 10*b) echo clipped;; esac");
    folder.ok("run m.toml --method sobol -n 64 -o base -- true {gain} {mode}");
    folder.write("m.toml", &model.replace("'b'", "'b', 'c'"));
    let ran = folder.exits(1, "run m.toml --json --baseline base --against true -- ./new {gain} {mode}");
    let causes = &ran.says("kept 64 of").json()["causes"];
    assert_eq!((causes.as_array().unwrap().len(), &causes[0]["values"]["mode"]), (1, &json!("b")));
    assert!((7.0..7.3).contains(&causes[0]["spans"]["gain"][0].as_f64().unwrap()), "{causes}");
}

#[test]
fn the_stages_work_alone() {
    let folder = two_builds();
    folder.ok(&format!("run m.pict --program ./new -o next {PLACES}"));
    let (before, tests) = (contents(&folder, "next"), folder.lines("count"));
    folder.ok("compare base base");
    let report = folder.exits(1, "compare base next --json").json();
    assert_eq!(report["suspects"][0]["values"], json!({"a": 2, "b": 2}));
    folder.ok("compare base next --mask 2|wrong");

    let report = folder
        .exits(1, &format!("shrink next --model m.pict --json --program ./new --against ./old -o third {PLACES}"))
        .json();
    assert_eq!(causes(&report), json!([[{"a": 2, "b": 2}, "differ"]]));
    assert_eq!((&report["recalled"], &report["executions"]), (&json!(tests), &json!(folder.lines("count"))));
    assert_eq!(contents(&folder, "next"), before);
    folder.exits(2, &format!("shrink next --model m.pict --program ./old {PLACES}")).says("another command, program");
    folder.exits(2, &format!("shrink third --model m.pict --program ./new {PLACES}")).says("had a reference");
    folder.exits(2, "shrink next --model m.pict").says("no command");

    folder.ok(&format!("run m.pict -n 3 --program ./old -o few {PLACES}"));
    assert_ne!(folder.shell("fewest compare base few").code, Some(0));
}

#[test]
fn only_accept_replaces_a_baseline_and_no_other_folder_is_touched() {
    let folder = two_builds();
    folder.write("base/README", "mine");
    let before = contents(&folder, "base");
    for program in ["./old", "./new"] {
        folder.exits(2, &format!("run m.pict --program {program} -o base {PLACES}")).says("fewest accept");
    }
    folder.exits(1, &format!("run m.pict --program ./new --baseline base -o next {PLACES}"));
    assert_eq!(contents(&folder, "base"), before);

    folder.shell("mkdir own; echo mine > own/suite.json");
    folder.exits(2, &format!("run m.pict --program ./old -o own {PLACES}")).says("not empty");
    folder.exits(2, "accept next own").says("not empty");
    folder.exits(2, "accept own base").says("no folder of results");
    folder.exits(2, "accept base ./base");
    folder.exits(2, "accept next m.pict").says("is a file");
    assert_eq!(folder.shell("ls -A own").out, "suite.json\n");

    folder.ok("accept next base");
    folder.ok(&format!("run m.pict --program ./new --baseline base {PLACES}"));
    folder.exits(1, &format!("run m.pict --program ./old --baseline base {PLACES}"));
    folder.shell("echo mine | tr -d '\\n' > next/README");
    assert_eq!(contents(&folder, "base"), contents(&folder, "next"));
}

#[test]
fn a_baseline_that_holds_none_of_the_tests_is_refused() {
    let folder = Folder::with_model(MODEL);
    folder.write("one.tsv", "a\tb\tc\n0\t0\t0\n");
    folder.write("other.tsv", "a\tb\tc\n1\t1\t1\n");
    folder.ok("run m.pict --suite one.tsv -o base -- echo {a}");
    folder.exits(2, "run m.pict --suite other.tsv --baseline base -- echo {a}").says("none of the tests");
}

#[test]
fn a_run_that_is_killed_again_and_again_ends_as_an_unbroken_one() {
    let folder = Folder::with_model(MODEL);
    let kill = "[ -e kills ] && [ $(($(wc -l < count) % 7)) = 0 ] && kill -KILL $PPID";
    folder.script("t", &format!("echo >> count; {kill}; echo $*; [ $1$3 != 11 ] && [ $2 != 2 ]"));
    let whole = folder.exits(1, &format!("run m.pict --json {PLACES}")).json();
    folder.shell("rm count; touch kills");
    let (words, mut kills) = (format!("fewest run m.pict --json -j 1 -o results {PLACES}"), 0);
    let resumed = loop {
        let ran = folder.shell(&words);
        if ran.code == Some(1) {
            break ran.json();
        }
        kills += 1;
        folder.shell(r#"printf '{"id":"half a li' >> results/log.jsonl"#);
        folder.exits(2, "accept results base").says("unfinished");
    };
    assert_eq!((&resumed["causes"], &resumed["executions"]), (&whole["causes"], &whole["executions"]));
    assert!(kills > 3);
    assert_eq!(whole["executions"], folder.lines("count") - kills, "no finished test ran twice");
}

#[test]
fn a_run_resumes_only_if_nothing_has_changed() {
    let folder = Folder::with_model(MODEL);
    folder.script("t", "[ -e go ] || kill -KILL $PPID");
    folder.write("input", "one");
    let words = |flags: &str, last: &str| format!("run m.pict -o results {flags} {PLACES} input log {last}");
    folder.write("log", "");
    folder.shell(&format!("fewest {}", words("--env KEY=hunter2", "")));
    folder.write("go", "");
    folder.write("log", "a file that was empty is no input");
    folder.exits(2, &words("--env KEY=hunter2 -t 3", "")).says("changed: suite;");
    folder.exits(2, &words("--env KEY=hunter2", "more")).says("changed: command;");
    folder.exits(2, &words("--env KEY=hunter2 --against true", "")).says("changed: oracle;");
    for (file, change) in [("t", "program"), ("input", "file input"), ("m.pict", "model")] {
        folder.shell(&format!("cp -p {file} saved; echo 'z: 1' >> {file}"));
        folder.exits(2, &words("--env KEY=hunter2", "")).says(&format!("changed: {change}"));
        folder.shell(&format!("mv saved {file}"));
    }
    folder.ok(&words("--env KEY=hunter2", ""));
    folder.exits(1, "run m.pict -o failing --env KEY=hunter2 -- test {a} != 1");
    assert_eq!(folder.shell("grep -r hunter2 results failing").out, "");
}

#[test]
fn a_write_that_fails_loses_no_result_and_no_baseline() {
    let folder = Folder::with_model(MODEL);
    folder.script("t", "echo $*");
    let limited = |words: &str| folder.shell(&format!("trap '' XFSZ; ulimit -f 2; fewest {words}"));
    let words = format!("run m.pict --json -o results {PLACES}");
    assert_eq!(limited(&words).says("the same command resumes").code, Some(3));
    let finished = folder.read("results/log.jsonl").matches('\n').count();
    assert!(finished > 0);
    assert_eq!(folder.ok(&words).json()["recalled"], finished);

    folder.ok(&format!("run m.pict --program true -o base {PLACES}"));
    let before = contents(&folder, "base");
    assert_eq!(limited("accept results base").code, Some(3));
    assert_eq!(contents(&folder, "base"), before);
    folder.ok(&format!("run m.pict --program true --baseline base {PLACES}"));
}

#[test]
fn a_killed_accept_leaves_the_old_baseline_or_the_new() {
    let folder = Folder::with_model(&uniform(2, 5));
    for name in ["one", "two"] {
        folder.ok(&format!("run m.pict -o {name} -- echo {name} {{p0}} {{p1}}"));
    }
    folder.ok("accept one base");
    let is_whole = || {
        let codes = ["one", "two"].map(|name| folder.shell(&format!("fewest compare base {name} --mask x")).code);
        codes.contains(&Some(0)) && codes.contains(&Some(1))
    };
    for round in 0..20 {
        let name = ["two", "one"][round % 2];
        let mut child = folder.command(&format!("accept {name} base")).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_micros(100 * (round * round) as u64));
        child.kill().and_then(|()| child.wait()).unwrap();
        assert!(is_whole());
    }
    // The state just after the commit, which a kill seldom hits.
    folder.ok("accept one base");
    folder.shell("cp -R two/outputs base; mkdir base/.fewest-incoming; cp two/*.json base/.fewest-incoming; cp two/log.jsonl base");
    folder.ok("compare base two");
    folder.ok("accept one base");
    assert_eq!(contents(&folder, "base"), contents(&folder, "one"));
}

#[test]
fn a_damaged_or_newer_folder_is_named_as_such() {
    let folder = two_builds();
    folder.shell("cp -R base copy; for file in copy/outputs/*/*; do echo x > $file; done");
    folder.exits(3, "accept copy fresh").says("does not match its hash");
    let log = folder.read("base/log.jsonl");
    folder.write("copy/log.jsonl", &log.replacen("\"hash\":\"", "\"hash\":\"../", 1));
    folder.exits(2, "compare copy base").says("line 1 of log.jsonl");
    fs::write(folder.path("copy/fewest-results.json"), r#"{"version": 2}"#).unwrap();
    folder.exits(2, "compare copy base").says("version 2");
    folder.exits(2, "accept base copy").says("version 2");
}

#[test]
fn results_that_an_editor_has_saved_again_still_open() {
    let folder = two_builds();
    let summary = folder.ok("report base --format markdown").out;
    for name in ["fewest-results.json", "suite.json", "report.json", "log.jsonl"].map(|name| format!("base/{name}")) {
        folder.write(&name, &format!("\u{feff}{}", folder.read(&name).replace('\n', "\r\n")));
    }
    assert_eq!(folder.ok("report base --format markdown").out, summary);
    folder.ok(&format!("run m.pict --program ./old --baseline base {PLACES}"));
}
