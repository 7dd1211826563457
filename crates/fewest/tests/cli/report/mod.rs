//! Reports: what they say, and where they go. `browser` opens them.

mod browser;

use std::fs;

use serde_json::{Value, json};

use crate::{BROWSERS, Folder};

/// Text that would be markup in a page, in its script, or in Markdown.
const MARKUP: &str = "</script><!--<img src=x onerror=alert(1)>`|[a](b) **@all** #1 &amp;";

/// Differs from `old.sh` in one line of nine where `disk` is full on a Mac, and echoes any `note`.
const NEW: &str = r#"seq 4; if [ "$1 $2" = "mac full" ]; then echo "lost $3"; else echo "kept $3"; fi; seq 6 9"#;
const OLD: &str = r#"seq 4; echo "kept $3"; seq 6 9"#;

const PRICES: &str = "age: integer, member, out: price\n< 18, -, 5\n> 18, yes, 8\n> 60, -, 6\n> 18, no, 12\n";

/// A folder with the finished run `out`, whose one cause is `os=mac, disk=full`, and its page `live.html`.
fn failed_run(note: &str) -> Folder {
    let folder = Folder::with_model(BROWSERS);
    let parameters = format!("os = ['linux', 'mac']\ndisk = ['free', 'full']\nnote = ['{note}']\npython = [3, 4]");
    let command = "command = ['sh', '{os}', '{disk}', '{note}']\nenv = { KEY = 'hunter2' }";
    folder.write("m.toml", &format!("{command}\n[parameters]\n{parameters}"));
    folder.write("new.sh", NEW);
    folder.write("old.sh", OLD);
    let mut run = folder.command("run m.toml -o out --report live.html --report live.json");
    let ran = run.args(["--program", "sh new.sh", "--against", "sh old.sh"]).env("FEWEST_TOKEN", "hunter3").output();
    assert_eq!(ran.as_ref().unwrap().status.code(), Some(1), "{ran:?}");
    folder
}

/// The sections of this kind in a page's data.
fn sections(folder: &Folder, name: &str, kind: &str) -> Vec<Value> {
    let json: Value = serde_json::from_str(&folder.read(name)).unwrap();
    assert_eq!(json["version"], 1);
    json["page"]["sections"].as_array().unwrap().iter().filter_map(|own| own.get(kind).cloned()).collect()
}

#[test]
fn a_folder_gives_the_page_that_its_run_gave() {
    let folder = failed_run("x");
    folder.ok("report out -o later.json").says("with 1 cause");
    let cards = sections(&folder, "later.json", "cards");
    assert_eq!(cards, sections(&folder, "live.json", "cards"));
    let cause = &cards[0]["cards"][0];
    assert_eq!(cause["values"], json!([["os", "mac"], ["disk", "full"]]));
    assert_eq!(cause["commands"], json!([["Repeat", "sh new.sh mac full x"], ["Reference", "sh old.sh mac full x"]]));
    assert_eq!(cause["outputs"][0][1], "@@ -2,7 +2,7 @@\n 2\n 3\n 4\n-kept x\n+lost x\n 6\n 7\n 8\n");

    assert_eq!(folder.ok("report live.json").out, folder.read("live.html"));
    let summary = folder.ok("report out --format markdown").out;
    assert!(summary.contains("**Cause 1:** `os=mac, disk=full`") && summary.contains("  +lost x\n"), "{summary}");
    // As PowerShell redirects it.
    let utf_16 = format!("\u{feff}{}", folder.read("out/report.json"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect::<Vec<_>>();
    fs::write(folder.path("saved.json"), utf_16).unwrap();
    assert!(folder.ok("report saved.json --format md").out.contains("`os=mac, disk=full`"));
    for page in [folder.read("live.html"), summary] {
        assert!(!page.contains("hunter") && page.contains("reports leave them out"));
    }
}

#[test]
fn a_comparison_shows_both_folders_outputs_unless_a_mask_hides_some() {
    let folder = failed_run("x");
    for side in ["old", "new"] {
        folder.ok(&format!("run m.toml -o {side} -- sh {side}.sh {{os}} {{disk}} {{note}}"));
    }
    folder.exits(1, "compare old new --report plain.json");
    folder.exits(1, "compare old new --mask 7 --report masked.json");
    let outputs = |name| sections(&folder, name, "cards")[0]["cards"][0]["outputs"].to_string();
    assert!(outputs("plain.json").contains("-kept x\\n+lost x\\n 6\\n 7"));
    assert_eq!(outputs("masked.json"), "[]");
}

#[test]
fn the_curve_is_what_cover_says_of_each_prefix() {
    let folder = Folder::with_model(&format!("Size: 1, 2, ~0\n{BROWSERS}"));
    folder.write("t.csv", PRICES);
    for (model, flags) in [("m.pict", "-t 2"), ("m.pict", "-t 3"), ("t.csv", "--boundaries")] {
        let suite = folder.ok(&format!("gen {model} {flags} --report page.json")).out;
        let curves = &sections(&folder, "page.json", "curves")[0];
        let points = curves["lines"][0]["points"].as_array().unwrap();
        assert_eq!(
            (points.len(), &points[points.len() - 1][1]),
            (suite.lines().count() - 1, &json!(curves["total"].as_f64()))
        );
        for tests in [1, 2, points.len() - 1] {
            folder.write("first.tsv", &suite.split_inclusive('\n').take(tests + 1).collect::<String>());
            let measured = folder.exits(1, &format!("cover {model} first.tsv {flags} --json")).json();
            assert_eq!(points[tests - 1], json!([tests as f64, measured["covered"].as_f64()]), "{model} {flags}");
        }
    }
}

#[test]
fn a_table_is_drawn_as_written_with_its_gaps_overlaps_and_first_tests() {
    let folder = Folder::with_model(BROWSERS);
    folder.write("t.csv", PRICES);
    folder.exits(1, "check t.csv --report page.json");
    let table = &sections(&folder, "page.json", "rules")[0];
    assert_eq!(
        (&table["inputs"], &table["rules"][1]["cells"]),
        (&json!(["age: integer", "member"]), &json!(["> 18", "yes", "8"]))
    );
    assert_eq!(table["gaps"], json!([{"region": "age = 18", "tone": "bad"}]));
    assert_eq!(table["rules"][2]["remarks"], json!([["bad", "overlaps 2, 4"]]));

    folder.write("s.csv", "age,member,price\n30,no,99\n30,yes,8\n5,no,5\n6,no,5\n");
    folder.exits(1, "cover t.csv s.csv --report page.json");
    let rules = sections(&folder, "page.json", "rules")[0]["rules"].as_array().unwrap().clone();
    let reach: Value = rules.iter().map(|rule| rule["reach"].clone()).collect();
    assert_eq!((&reach[0], &reach[1], &reach[3]), (&json!({"after": 3}), &json!({"after": 2}), &json!("missing")));
}

#[test]
fn orders_have_curves_of_coverage_and_of_faults() {
    let folder = Folder::with_model(BROWSERS);
    folder.write("c.tsv", "a\t1\nb\t1 2 3\nc\t3 4 5 6 7\n");
    folder.write("f.tsv", "b\t1 2\nc\t2\n");
    assert_eq!(folder.ok("order c.tsv --faults f.tsv --technique additional --report page.json").out, "c\nb\na\n");
    let [faults, coverage] = &sections(&folder, "page.json", "curves")[..] else { panic!() };
    assert_eq!(faults["lines"][0]["points"], json!([[1.0, 1.0], [2.0, 2.0]]));
    assert_eq!(faults["lines"][1]["points"], json!([[2.0, 2.0]]));
    assert_eq!((&coverage["total"], &coverage["lines"][0]["points"]), (&json!(7), &json!([[1.0, 5.0], [2.0, 7.0]])));

    // The failing test takes a quarter of the time, and is the shortest.
    let builds = (1..=9).map(|build| format!("{build},slow,3,0\n{build},quick,1,{}\n", u8::from(build > 1)));
    folder.write("h.csv", &format!("build,test,duration,failed\n{}", builds.collect::<String>()));
    folder.ok("score --history h.csv --technique shortest-first --report page.json");
    for point in sections(&folder, "page.json", "curves")[0]["lines"][0]["points"].as_array().unwrap() {
        assert_eq!(point[1], if point[0].as_f64() < Some(0.25) { 0.0 } else { 1.0 });
    }
}

#[test]
fn a_report_replaces_no_other_file_and_is_refused_before_the_work() {
    let folder = Folder::with_model(BROWSERS);
    folder.write("README.md", "# Ours");
    folder.exits(2, "gen m.pict --report m.pict").says("which is no report");
    folder.exits(2, "check m.pict --report README.md").says("which is no report");
    folder.exits(2, "gen m.pict -o s.json --report ./s.json").says("twice");
    folder.exits(2, "gen m.pict --report -").says("standard output");
    assert_eq!(folder.exits(3, "gen m.pict --report nowhere/r.html").out, "");
    assert_eq!((folder.names(), folder.read("m.pict")), (vec!["README.md".into(), "m.pict".into()], BROWSERS.into()));
    for _ in 0..2 {
        folder.ok("gen m.pict --report r.md --report r.json --report r.html --report r");
    }
}

#[test]
fn what_is_no_finished_run_is_refused_by_name() {
    let folder = failed_run("x");
    folder.exits(2, "report nowhere").says("does not exist");
    folder.exits(2, "report .").says("is no folder of results");
    folder.exits(2, "report m.pict").says("holds no report");
    let report = folder.read("out/report.json");
    folder.write("out/report.json", &report.replacen("\"version\":1", "\"version\":2", 1));
    folder.exits(2, "report out").says("is of version 2");
    folder.write("out/report.json", &report[..report.len() / 2]);
    folder.exits(2, "report out").says("is damaged");
    folder.write("out/report.json", &report);
    fs::remove_dir_all(folder.path("out/outputs")).unwrap();
    assert!(folder.ok("report out").out.contains("lost"));
    fs::remove_file(folder.path("out/report.json")).unwrap();
    folder.exits(2, "report out -o r.html").says("unfinished");
    assert!(!folder.path("r.html").exists());
}
