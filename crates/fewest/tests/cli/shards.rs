//! `run --shard` and `merge`.

use std::fs;

use serde_json::{Value, json};

use crate::run::{MODEL, causes};
use crate::{Folder, uniform};

/// Runs `words` as three shards into `s1` to `s3`.
fn three_shards(folder: &Folder, words: &str) {
    for index in 1..=3 {
        let ran = folder.shell(&format!("fewest run --shard {index}/3 -o s{index} {words}"));
        assert!(matches!(ran.code, Some(0 | 1)), "{ran:?}");
    }
}

fn records(folder: &Folder, name: &str) -> Vec<Value> {
    folder.read(&format!("{name}/log.jsonl")).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// All that the log says of each test but for how long it took.
fn results(folder: &Folder, name: &str) -> Vec<String> {
    let result = |own: &Value| json!([own["id"], own["outcome"], own["target"]["end"], own["target"]["outputs"]]);
    let mut results: Vec<_> = records(folder, name).iter().map(|own| result(own).to_string()).collect();
    results.sort();
    results
}

/// Gives the report of `shrink`, once it has proved equal to that of one run.
#[track_caller]
pub fn assert_shards_equal_one_run(folder: &Folder, model: &str, suite: &str, job: &str) -> Value {
    three_shards(folder, &format!("{model} {suite} {job}"));
    let merged = folder.exits(1, "merge s3 s1 s2 -o merged --json").json();
    let plain = folder.exits(1, &format!("run {model} --no-shrink --json -o plain {suite} {job}")).json();
    assert_eq!(results(folder, "merged"), results(folder, "plain"));
    for file in ["suite.json", "fewest-results.json"] {
        assert_eq!(folder.read(&format!("merged/{file}")), folder.read(&format!("plain/{file}")));
    }
    for key in ["tests", "failed", "outcomes", "executions", "warnings", "changes"] {
        assert_eq!(merged[key], plain[key], "{key}");
    }
    let whole = folder.exits(1, &format!("run {model} --json -o whole {suite} {job}")).json();
    let shrunk = folder.exits(1, &format!("shrink merged --model {model} --json -o shrunk {job}")).json();
    assert_eq!((causes(&shrunk), &shrunk["outcomes"]), (causes(&whole), &whole["outcomes"]));
    assert_eq!(shrunk["recalled"], whole["tests"], "no test of the suite ran again");
    shrunk
}

#[test]
fn three_shards_merged_give_the_results_and_causes_of_one_run() {
    let folder = Folder::with_model(&uniform(5, 3));
    folder.script("old", "echo $*");
    folder.script("new", "[ $1$3 != 12 ] || kill -ABRT $$; [ $2$5 = 21 ] && echo wrong || echo $*");
    let report =
        assert_shards_equal_one_run(&folder, "m.pict", "-t 3", "--against ./old -- ./new {p0} {p1} {p2} {p3} {p4}");
    assert_eq!(causes(&report), json!([[{"p0": 1, "p2": 2}, "crash"], [{"p1": 2, "p4": 1}, "differ"]]));
}

#[test]
fn shards_are_evened_out_by_recorded_durations() {
    let folder = Folder::with_model(&uniform(2, 4));
    folder.ok("run m.pict -o base -- echo {p0} {p1}");
    let mut recorded = records(&folder, "base");
    for (at, record) in recorded.iter_mut().enumerate() {
        record["target"]["microseconds"] = json!(if at < 2 { 14_000_000 } else { 1_000_000 });
    }
    folder.write("base/log.jsonl", &recorded.iter().map(|record| format!("{record}\n")).collect::<String>());
    let sizes = || {
        let sizes = [1, 2, 3].map(|index| folder.lines(&format!("s{index}/log.jsonl")));
        folder.shell("rm -r s1 s2 s3");
        sizes
    };
    for (flags, expected) in [("--baseline base", [1, 1, 14]), ("--durations base", [1, 1, 14]), ("", [6, 5, 5])] {
        three_shards(&folder, &format!("m.pict {flags} -- echo {{p0}} {{p1}}"));
        assert_eq!(sizes(), expected, "{flags}");
    }
    folder.ok("run m.pict --shard 3/3 --durations base -o s3 -- echo {p0} {p1}").says("took 14.0 of 42.0 s in base");
    folder.ok("run m.pict --shard 1/3 -o s1 -- echo {p0} {p1}");
    folder.ok("run m.pict --shard 2/3 -o s2 -- echo {p0} {p1}");
    folder.exits(2, "merge s1 s2 s3 -o merged").says("both hold test").says("same --durations");
}

#[test]
fn merge_refuses_whatever_is_not_one_whole_job_and_writes_nothing() {
    let folder = Folder::with_model(MODEL);
    three_shards(&folder, "m.pict -- echo {a}");
    folder.ok("run m.pict --shard 3/3 -o other -- echo {b}");
    folder.ok("run m.pict --shard 3/4 -o fourth -- echo {a}");
    folder.ok("run m.pict -o whole -- echo {a}");
    folder.shell("for copy in short double open; do cp -R s3 $copy; done; rm open/report.json");
    folder.shell("sed 1d s3/log.jsonl > short/log.jsonl; head -1 s3/log.jsonl >> double/log.jsonl");
    for (third, why) in [
        ("", "these are missing: 3"),
        ("s2", "both hold shard 2/3"),
        ("other", "these differ: command"),
        ("fourth", "these differ: number of shards"),
        ("whole", "holds no shard"),
        ("open", "unfinished"),
        ("short", "no result for 1 of 9 tests"),
        ("double", "both hold test"),
    ] {
        folder.exits(2, &format!("merge s1 s2 {third} -o merged")).says(why);
        assert!(!folder.path("merged").exists());
    }
    folder.exits(2, "merge s1 s2 s3 -o s1").says("finished run");
    folder.shell("cp -R whole killed; rm killed/report.json");
    folder.exits(2, "merge s1 s2 s3 -o killed").says("not of these shards");
    folder.exits(2, "accept s1 base").says("only shard 1/3");
    folder.exits(2, "run m.pict --baseline s1 -- echo {a}").says("only shard 1/3");
    folder.ok("merge s1 s2 s3 -o merged");
    folder.shell("rm merged/report.json; head -4 merged/log.jsonl > half; mv half merged/log.jsonl");
    folder.ok("merge s1 s2 s3 -o merged");
    assert_eq!(results(&folder, "merged"), results(&folder, "whole"));
    folder.ok("accept merged base");
}

#[test]
fn shards_may_be_empty_be_killed_and_run_in_different_checkouts() {
    let folder = Folder::with_model("");
    for index in 0..3 {
        fs::create_dir_all(folder.path(&format!("{index}/job"))).unwrap();
        folder.write(&format!("{index}/job/fewest.toml"), "command = ['t', '{a}']\n[parameters]\na = [1, 2]\n");
        folder.script(&format!("{index}/t"), "[ -e killed ] || { touch killed; kill -KILL $PPID; }");
        let words = "fewest run job --program ./t --shard auto/3 -o out";
        let line = format!("cd {index}; unset CI_NODE_INDEX; export JOB_COMPLETION_INDEX={index}; {words} || {words}");
        assert_eq!(folder.shell(&line).says(&format!("shard {}/3 has", index + 1)).code, Some(0));
    }
    assert_eq!(folder.ok("merge 0/out 1/out 2/out -o merged --json").json()["tests"], 2);
}

#[test]
fn shards_of_a_decision_table_end_in_the_same_rule() {
    let folder = Folder::with_model("");
    folder.write("t.csv", "age,fee\n< 18,5\n[18..65),9\n>= 65,5");
    folder.script("five", "echo '{\"fee\": 5}'");
    assert_eq!(assert_shards_equal_one_run(&folder, "t.csv", "", "-- ./five")["causes"][0]["rules"], json!([2]));
}

#[test]
fn the_page_of_a_part_of_a_suite_does_not_pass_for_the_whole() {
    let folder = Folder::with_model("a: 0, 1, 2\nb: 0, 1");
    folder.ok("run m.pict --shard 1/3 -o part --report part.md -- true {a} {b}");
    assert!(folder.read("part.md").contains("in shard 1/3 alone"));
    assert!(folder.ok("report part --format markdown").out.contains("in shard 1/3 alone"));
    folder.ok("run m.pict -o whole -- true {a} {b}");
    folder.write("m.pict", "a: 0, 1\nb: 0, 1");
    folder.ok("run m.pict -o fewer -- true {a} {b}");
    folder.exits(1, "compare whole fewer --report lost.md");
    let summary = folder.read("lost.md");
    assert!(summary.contains("2 of the reference") && !summary.contains('✅'), "{summary}");
}
