//! `order`, `reduce` and `score`.

mod changes;
mod fuzzy;
mod readers;
mod recipes;

use std::process::Command;

use crate::{BROWSERS, Folder, Ran};

const MATRIX: &str = "a\t1 2\nb\t1 2 3 4\nc\t5\nd\t3 4 5\ne\t\n";

fn folder(files: &[(&str, &str)]) -> Folder {
    let folder = Folder(tempfile::TempDir::new().unwrap());
    for (name, text) in files {
        std::fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
        folder.write(name, text);
    }
    folder
}

/// A report of tests, each with its seconds and whether it failed.
fn junit(tests: &[(&str, f64, bool)]) -> String {
    let case = |&(name, time, failed): &(&str, f64, bool)| {
        format!("<testcase name=\"{name}\" time=\"{time}\">{}</testcase>\n", if failed { "<failure/>" } else { "" })
    };
    format!("<testsuite>\n{}</testsuite>\n", tests.iter().map(case).collect::<String>())
}

impl Ran {
    /// The first column, on one line.
    fn order(&self) -> String {
        self.out.lines().filter_map(|line| line.split('\t').next()).collect::<Vec<_>>().join(" ")
    }
}

impl Folder {
    /// Runs a script with `fewest` on the search path, and with git set up for commits.
    #[track_caller]
    fn bash(&self, script: &str) -> Ran {
        let own = std::path::Path::new(env!("CARGO_BIN_EXE_fewest")).parent().unwrap().display();
        let mut bash = Command::new("bash");
        bash.args(["-euc", script])
            .current_dir(&self.0)
            .env("PATH", format!("{own}:{}", std::env::var("PATH").unwrap()));
        for who in ["AUTHOR", "COMMITTER"] {
            bash.env(format!("GIT_{who}_NAME"), "test").env(format!("GIT_{who}_EMAIL"), "test@example.com");
        }
        let ran =
            Ran::from(bash.env("GIT_CONFIG_GLOBAL", "/dev/null").env_remove("CARGO_TARGET_DIR").output().unwrap());
        assert_eq!(ran.code, Some(0), "{script}\n{}{}", ran.out, ran.err);
        ran
    }
}

fn timed() -> Folder {
    let run = junit(&[("a", 1.0, false), ("b", 10.0, false), ("c", 0.5, false), ("d", 2.0, false), ("e", 0.5, false)]);
    folder(&[("m.tsv", MATRIX), ("run.xml", &run)])
}

#[test]
fn a_built_in_technique_is_a_file_like_any_other() {
    let folder = folder(&[("m.tsv", MATRIX)]);
    assert_eq!(folder.ok("order m.tsv --technique total").order(), "b d a c e");
    assert_eq!(folder.ok("order m.tsv --technique additional").order(), "b c d a e");
    folder.write("own.toml", &folder.ok("order --show-technique additional").out);
    assert_eq!(folder.ok("order m.tsv --technique own.toml").order(), "b c d a e");
    assert!(folder.ok("order --show-technique").out.contains("fn-bfi-fep-nofb"));
    folder.exits(2, "order m.tsv --technique aditional").says("did you mean `additional`?");
    folder.exits(2, "order m.tsv --technique shortest-first").says("--history");
    folder.write("own.toml", "[award]\ncombine = \"cost +\"\n");
    folder.exits(2, "order m.tsv --technique own.toml").says("own.toml:2:18");
}

#[test]
fn a_random_order_follows_its_seed() {
    let folder = folder(&[("m.tsv", MATRIX)]);
    let [one, again, other] =
        [1, 1, 2].map(|seed| folder.ok(&format!("order m.tsv --technique random --seed {seed}")).out);
    assert!(one == again && one != other);
}

#[test]
fn the_default_puts_recent_failures_before_coverage_for_its_time() {
    let folder = timed();
    assert_eq!(folder.ok("order m.tsv run.xml").order(), "c a d b e");
    folder.write("later.xml", &junit(&[("a", 1.0, false), ("b", 10.0, true), ("d", 2.0, false)]));
    let explained = folder.ok("order m.tsv --history run.xml later.xml --explain");
    assert!(explained.out.starts_with("b\tfailure risk"), "{}", explained.out);
    assert_eq!(folder.ok("order run.xml").order(), "c e a d b");
}

#[test]
fn an_award_of_nought_is_explained_where_the_lowest_wins() {
    let folder = folder(&[("m.tsv", "wide\t1 2 3\nidle\t\nnarrow\t4\n")]);
    let explained = |best: &str| {
        let award = "combine = { value = \"size\", why = \"covers {size}\" }";
        let size = "groups.size = { combine = \"covered\", condense = \"sum\" }";
        folder.write("t.toml", &format!("version = 1\n[award]\n{size}\n{award}\nbest = \"{best}\"\n"));
        folder.ok("order m.tsv --technique t.toml --explain").out
    };
    assert_eq!(explained("lowest"), "idle\tcovers 0\nnarrow\tcovers 1\nwide\tcovers 3\n");
    assert!(explained("highest").ends_with("idle\thas an award of 0, so it keeps its input order\n"));
}

#[test]
fn new_tests_come_first_and_are_never_dropped_and_deleted_ones_go() {
    let folder = timed();
    folder.write("today.txt", "a\nb\nd\nnew\nnewer\n");
    assert_eq!(
        folder.ok("order m.tsv run.xml --tests today.txt").says("2 new, 2 more deleted").order(),
        "new newer a d b"
    );
    assert_eq!(folder.ok("order m.tsv run.xml --tests today.txt --budget 1ms").order(), "new newer");
    assert_eq!(folder.ok("reduce m.tsv run.xml --tests today.txt --by time").order(), "new newer a d");
    folder.write("today.txt", "x\ny\n");
    folder.exits(2, "order m.tsv --tests today.txt").says("no test of today.txt is in the other inputs");
}

#[test]
fn a_budget_keeps_a_start_and_shards_keep_everything() {
    let folder = timed();
    assert_eq!(
        folder.ok("order m.tsv run.xml --budget 4s").says("keeps 3 of 5 tests (3.50 s of 14.0 s)").order(),
        "c a d"
    );
    assert_eq!(folder.ok("order m.tsv --technique total --budget 40%").order(), "b d");
    folder.exits(2, "order m.tsv --budget 5m").says("needs the tests' durations");
    assert_eq!(
        [1, 2].map(|index| folder.ok(&format!("order m.tsv run.xml --shard {index}/2")).order()),
        ["b", "c a d e"]
    );
    folder.exits(2, "order m.tsv --shard 0/2");
    folder.exits(2, "order m.tsv -o m.tsv").says("is an input");
    assert_eq!(folder.read("m.tsv"), MATRIX);
}

#[test]
fn a_reduction_says_what_is_proved_and_what_is_not() {
    let folder = timed();
    let ran = folder.ok("reduce m.tsv");
    ran.says("2 of 5 tests cover the same 5 elements; proved optimal").says("not equal fault detection");
    let json = folder.ok("reduce m.tsv run.xml --by time --json").json();
    assert_eq!(
        (&json["tests"], &json["cost"], &json["optimal"]),
        (&serde_json::json!(["a", "d"]), &3.0.into(), &true.into())
    );
    folder.exits(2, "reduce m.tsv --by time").says("durations");
    folder.exits(2, "reduce run.xml").says("needs per-test coverage");
}

#[test]
fn an_order_a_technique_and_a_history_can_be_scored() {
    let history = "build,test,duration,failed\n1,a,1,0\n1,b,3,1\n2,a,1,0\n2,b,3,1\n3,a,1,0\n3,b,3,0\n";
    let files = [("m.tsv", MATRIX), ("f.tsv", "c\t1\nd\t2\n"), ("o.txt", "d\na\nb\nc\ne\n"), ("h.csv", history)];
    let folder = folder(&files);
    for words in ["o.txt", "--order o.txt"] {
        assert!(
            folder
                .ok(&format!("score {words} --faults f.tsv"))
                .out
                .ends_with("order\t0.6000\t0.6000\t0.3750\t1.00\t0.2000\n")
        );
    }
    let scores = folder.ok("score m.tsv --faults f.tsv --technique total,optimal --json").json();
    assert_eq!([0, 1].map(|at| (scores["scores"][at]["apfd"].as_f64().unwrap() * 100.0).round()), [50.0, 80.0]);
    let replayed = folder.ok("score --history h.csv --json").json();
    assert_eq!((&replayed["builds"], &replayed["scores"][2]["technique"]), (&2.into(), &"failure-history".into()));
    folder.write(
        "run.xml",
        &junit(&[("d", 1.0, false), ("a", 3.0, true), ("b", 1.0, false), ("c", 2.0, false), ("e", 3.0, false)]),
    );
    assert!(folder.ok("score o.txt --faults run.xml").out.contains("order\t0.7000\t0.7500\t"));
    folder.exits(2, "score m.tsv").says("--faults");
}

#[test]
fn tables_give_techniques_their_numbers() {
    let files = [
        ("m.tsv", MATRIX),
        ("fep.csv", "test,element,fep\na,1,0.9\nb,1,0.1\nd,5,0.5\nc,5,0.6\n"),
        ("changed.csv", "Element;Changed\n5;2\n"),
        ("tests.csv", "test,owner,Business value\nx,web,1\ny,db,3\nz,db,\n"),
        ("value.toml", "award.combine = \"business_value\""),
    ];
    let folder = folder(&files);
    assert_eq!(
        folder.ok("order m.tsv --data fep.csv --data changed.csv --technique fn-bfi-fep-nofb").order(),
        "c d a b e"
    );
    folder.write("costs.csv", "test,cost\nslow,2 min\nquick,1.5 s\n");
    assert_eq!(folder.ok("order costs.csv").says("(122 s)").order(), "quick slow");
    folder.write("nameless.csv", "build,duration,failed\n1,2.5,0\n");
    folder.exits(2, "order nameless.csv").says("a column `test`");
    assert_eq!(folder.ok("order tests.csv --technique value.toml").order(), "y x z");
}

#[test]
fn a_generated_suite_is_ordered_and_reduced_by_its_combinations() {
    let folder = Folder::with_model(BROWSERS);
    folder.ok("gen m.pict -t 3 -o s.json");
    folder.ok("gen m.pict -t 3 -o s.csv");
    let pairs = folder.ok("cover m.pict s.csv --json").json()["required"].clone();
    assert_eq!(folder.ok("reduce m.pict s.csv --json").json()["elements"], pairs);
    assert_eq!(folder.ok("order s.json").out.lines().count(), folder.read("s.csv").lines().count() - 1);
    assert_eq!(folder.ok("order s.json --model m.pict").out, folder.ok("order m.pict s.csv").out);
    folder.ok("reduce m.pict s.csv --format suite -o small.csv");
    folder.ok("cover m.pict small.csv");
    assert!(folder.read("small.csv").len() < folder.read("s.csv").len());
}

#[test]
fn an_empty_shard_does_not_make_pytest_run_everything() {
    let folder = folder(&[("m.tsv", "t.py::a\t1\nt.py::b\t2\n")]);
    assert_eq!(folder.ok("order m.tsv --shard 3/3 --format pytest").out, "--collect-only\n-qq\n");
}
