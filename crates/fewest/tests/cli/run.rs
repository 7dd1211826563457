//! `fewest run`: how values reach a command, and what its outcomes and causes are.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::{BROWSERS, Folder, Ran};

pub const MODEL: &str = "a: 0, 1, 2\nb: 0, 1, 2\nc: 0, 1\n";

impl Folder {
    pub fn script(&self, name: &str, body: &str) {
        self.write("script.txt", &format!("#!/bin/sh\n{body}\n"));
        // Written by a process of its own: a file that one of our threads has open may be inherited, and is then busy.
        assert!(Command::new("cp").args([self.path("script.txt"), self.path(name)]).status().unwrap().success());
        fs::set_permissions(self.path(name), Permissions::from_mode(0o755)).unwrap();
    }

    /// Runs a line in a shell, where `fewest` is the binary under test.
    pub fn shell(&self, line: &str) -> Ran {
        let script = format!("fewest() {{ \"$0\" \"$@\"; }}; {line}");
        let mut shell = Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_fewest")]).current_dir(self.path("")).output().unwrap().into()
    }

    pub fn lines(&self, name: &str) -> usize {
        fs::read_to_string(self.path(name)).unwrap_or_default().lines().count()
    }
}

/// Each cause's values and kind of outcome.
pub fn causes(report: &Value) -> Value {
    let mut causes = report["causes"].as_array().unwrap().clone();
    causes.sort_by_key(|cause| cause["values"].to_string());
    causes.iter().map(|cause| json!([cause["values"], cause["outcome"]])).collect()
}

pub fn wait_until(mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(60));
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn assert_all_ended(folder: &Folder) {
    assert!(folder.lines("pids") > 0);
    let line = "for pid in $(cat pids); do ps -o stat= -p $pid; done | grep -v Z";
    wait_until(|| folder.shell(line).out.is_empty());
}

#[test]
fn each_way_to_fail_is_told_apart_and_has_its_cause() {
    let folder = Folder::with_model(MODEL);
    folder
        .script("t", "echo >> count; case $1$2$3 in 1?1) echo oops >&2; exit 4;; 22?) kill -SEGV $$;; 01?) yes;; esac");
    let report = folder.exits(1, "run m.pict --json --max-output 1 -- ./t {a} {b} {c}").json();
    let expected = json!([[{"a": 1, "c": 1}, "fail"], [{"a": 2, "b": 2}, "crash"], [{"b": 1}, "fail"]]);
    assert_eq!(causes(&report), expected);
    assert_eq!((&report["version"], &report["executions"]), (&json!(1), &json!(folder.lines("count"))));
    assert_eq!(report["failed"], report["failures"].as_array().unwrap().len());

    let text = folder.exits(1, "run m.pict --max-output 1 -- ./t {a} {b} {c}").out;
    for part in ["a=1, c=1\n  fails with exit code 4", "repeat:    ./t 1 0 1\n    oops", "SIGSEGV", "too much output"] {
        assert!(text.contains(part), "no `{part}` in:\n{text}");
    }
}

#[test]
fn values_stay_text_in_arguments_environment_input_and_the_printed_line() {
    let folder = Folder::with_model("");
    for value in ["two words", "it's \"so\"", "$(touch hacked) `touch hacked`", "*;\\n\n", "\u{1b}[0m\té {x}", "-n", ""]
    {
        let model = format!(
            r#"command = ["./t", "{{v}}", "x={{v}}", "{{scratch}}"]
            env = {{ V = "{{v}}" }}
            stdin = "<{{v}}>"
            parameters.v = ["plain", {}]"#,
            json!(value)
        );
        folder.write("fewest.toml", &model);
        folder.script(
            "t",
            r#"[ "$1" = plain ] && exit; [ -d "$3" ] && printf '%s|' "$1" "$2" "$V" "$(cat)" > seen; exit 1"#,
        );
        let report = folder.exits(1, "run . --json").json();
        let expected = format!("{value}|x={value}|{value}|<{value}>|");
        assert_eq!(folder.read("seen"), expected);
        let line = report["causes"][0]["command"].as_str().unwrap();
        assert_eq!(folder.shell(&format!("rm seen; TMPDIR=$PWD; export TMPDIR; {line}")).code, Some(1));
        assert_eq!(folder.read("seen"), expected, "{line}");
        assert!(!line.contains('\u{1b}') && !folder.path("hacked").exists());
    }
}

#[test]
fn a_models_command_runs_in_its_folder_and_a_program_is_found_in_the_callers() {
    let folder = Folder::with_model("");
    fs::create_dir(folder.path("job")).unwrap();
    folder.write("job/input", "data");
    let model = "command = ['./t', '{fast}', '{size}']\n[parameters]\nfast.flag = '-f'\nsize.args = { no = [], big = ['-s', '9'] }";
    folder.write("job/fewest.toml", model);
    folder.script("job/t", "cat input; echo \"$*\" $FEWEST_TOKEN $FEWEST_READ_TOKEN >> ../seen");
    folder.script("new", "[ $# = 3 ] || cat input");
    assert_eq!(
        folder.shell("export FEWEST_TOKEN=secret FEWEST_READ_TOKEN=other; fewest run job -j 1; sort seen").out,
        "\n-f\n-f -s 9\n-s 9\n"
    );
    let report = folder.exits(1, "run job/fewest.toml --json --program ./new --against ./t").json();
    assert_eq!(causes(&report), json!([[{"fast": true, "size": "big"}, "differ"]]));
}

#[test]
fn a_command_without_places_gets_json_and_an_alias_is_a_value_of_its_own() {
    let folder = Folder::with_model(BROWSERS);
    folder.script("t", r#"! grep -q '"OS":"Win",.*"Cores":[18],'"#);
    assert_eq!(causes(&folder.exits(1, "run m.pict --json -- ./t").json()), json!([[{"OS": "Win"}, "fail"]]));
    folder.ok("run m.pict -- true {OS} {Theme}").says("has no place for Browser, Cores");

    folder.write("m.pict", "size: 1, ~-1\nunit: a, b");
    assert_eq!(
        causes(&folder.exits(1, "run m.pict --json -- test {size} != -1").json()),
        json!([[{"size": -1}, "fail"]])
    );
}

#[test]
fn what_cannot_run_is_refused_before_anything_does() {
    let folder = Folder::with_model(BROWSERS);
    folder.script("t", "touch ran");
    folder.write("bad.tsv", "OS\tBrowser\nLinux\tFirefox\nLinux\tSafari\n");
    for (words, message) in [
        ("-- ./t {Browsr}", "did you mean `Browser`?"),
        ("--env X={nope} -- ./t", "no parameter `nope`"),
        ("-- ./nope {OS}", "there is no such file"),
        ("-- ./m.pict {OS}", "not executable"),
        ("-- t {OS}", "write ./t"),
        ("-- ./{OS}", "there is no such file"),
        ("--against nope-nope -- ./t {OS}", "not in PATH"),
        ("--mask ( -- ./t {OS}", "no regular expression"),
        ("--file out -- ./t {OS}", "{scratch}/out"),
        ("--file ../out -- ./t {scratch}", "below {scratch}"),
        ("--suite bad.tsv -- ./t {OS}", "test 2 (bad.tsv:3) cannot be completed"),
        ("--baseline nope -- ./t {OS}", "does not exist"),
        ("--baseline . -- ./t {OS}", "no folder of results"),
        ("", "no command"),
    ] {
        folder.exits(2, &format!("run m.pict -o results {words}")).says(message);
        assert!(!folder.path("ran").exists() && !folder.path("results").exists());
    }
    folder.exits(2, "run m.pict -o http://127.0.0.1:1/name -- ./t {OS}").says("`fewest push DIR URL`");
    folder.exits(2, "run m.pict --junit m.pict -- ./t {OS}").says("would overwrite");
    folder.script("t", "");
    folder.shell("echo '#!/no/such/shell' > t");
    folder.exits(3, "run m.pict -- ./t {OS}").says("could not start");
}

#[test]
fn a_test_that_hangs_or_forks_costs_one_row_and_leaves_no_process() {
    let folder = Folder::with_model("way: fine, hang, background, daemon");
    let away = if cfg!(target_os = "linux") { "setsid" } else { "" };
    let sleeper = "sh -c 'echo $$ >> pids; exec sleep 600'";
    let ways = format!("hang) ({away} {sleeper} &); {away} {sleeper} & {sleeper};; background) {sleeper} & ;;");
    folder.script("t", &format!("case $1 in {ways} daemon) ({away} {sleeper} &) > /dev/null 2>&1;; esac"));
    let report = folder.exits(1, "run m.pict --json --no-shrink --timeout 2s -- ./t {way}").json();
    assert_eq!((&report["failed"], &report["failures"][0]["outcome"]), (&json!(1), &json!("timeout")));
    assert_all_ended(&folder);
}

#[test]
fn a_signal_ends_the_running_tests_and_records_none_of_them() {
    let folder = Folder::with_model(MODEL);
    folder.script("t", "[ -e go ] && exit; echo $$ >> pids; exec sleep 600");
    let words = "run m.pict -j 2 -o results -- ./t {a} {b} {c}";
    let child = folder.command(words).stderr(Stdio::piped()).spawn().unwrap();
    wait_until(|| folder.lines("pids") == 2);
    folder.shell(&format!("kill {}", child.id()));
    assert_eq!(Ran::from(child.wait_with_output().unwrap()).says("the same command resumes").code, Some(3));
    assert_all_ended(&folder);
    folder.write("go", "");
    folder.ok(words);
}

#[test]
fn the_running_tests_end_when_fewest_is_killed() {
    let folder = Folder::with_model(MODEL);
    folder.script("t", "[ -e first ] || exec touch first; sleep 600 & echo $! >> pids; echo $$ >> pids; wait");
    let mut child = folder.command("run m.pict -j 2 -- ./t {a} {b} {c}").spawn().unwrap();
    wait_until(|| folder.lines("pids") == 4);
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_all_ended(&folder);
}

#[test]
fn a_test_ends_even_if_fewest_is_killed_as_it_starts() {
    let folder = Folder::with_model(MODEL);
    folder.script("t", "echo $$ >> pids; kill -s KILL $PPID; exec sleep 600");
    for _ in 0..20 {
        assert_eq!(folder.command("run m.pict -j 1 -- ./t {a} {b} {c}").status().unwrap().code(), None);
    }
    assert_all_ended(&folder);
}

#[test]
fn a_value_never_becomes_part_of_a_shells_script() {
    let folder = Folder::with_model("v: a, $(touch ran)\nn: 1, 2");
    for command in ["-- sh -c 'echo {v}'", "-- env /bin/sh -e -c ': {n} {v}'", r#"--program "sh -ec ': {v}'""#] {
        assert_eq!(folder.shell(&format!("fewest run m.pict {command}")).says("as an argument").code, Some(2));
    }
    assert_eq!(folder.shell(r#"fewest run m.pict -- sh -c 'echo {n} "$1"' sh x={v}"#).code, Some(0));
    assert!(!folder.path("ran").exists());
}

#[test]
fn the_words_of_a_program_and_its_reference_take_values_too() {
    let folder = Folder::with_model(MODEL);
    folder.script("old", "echo $1");
    folder.script("new", "[ $1 = 2 ] || echo $1");
    let run = |flags: &str| folder.shell(&format!("fewest run m.pict --json {flags}"));
    assert_eq!(causes(&run("--program './new {a}' --against './old {a}'").json()), json!([[{"a": 2}, "differ"]]));
    assert_eq!(run("--program './new {d}'").says("no parameter `d`").code, Some(2));
    run("--against 'sh old' -- sh new {a}").says("this runs `sh old new`");
    run("--tolerance 1 -- ./old {a}").says("compared with nothing");
}

#[test]
fn a_target_need_not_read_its_input_and_may_write_much() {
    let folder = Folder::with_model("");
    folder.write("fewest.toml", &format!("stdin = '{}{{n}}'\nparameters.n = [1, 2]", "x\t".repeat(400_000)));
    folder.ok("run . -- true");
    folder.script("t", "tr 2 3");
    let report = folder.exits(1, "run . --json --against cat -- ./t").json();
    assert_eq!(causes(&report), json!([[{"n": 2}, "differ"]]));
    assert!(report["causes"][0]["excerpt"].as_str().unwrap().contains("x\\t3 (no newline)"));
}

#[test]
fn flaky_exit_codes_and_random_output_are_no_causes() {
    let folder = Folder::with_model(MODEL);
    folder.script("t", "[ $1 = 2 ] || exit 0; mkdir $1$2$3 2> /dev/null && exit 1; rmdir $1$2$3");
    folder.script("old", "[ $1 != 2 ] || echo $$");
    folder.script("new", "[ $1 != 2 ] || echo $$; [ $1$2 != 11 ] || echo more");
    for (words, expected) in
        [("-- ./t", json!([])), ("--against ./old -- ./new", json!([[{"a": 1, "b": 1}, "differ"]]))]
    {
        let report = folder.exits(1, &format!("run m.pict -j 1 --json {words} {{a}} {{b}} {{c}}")).json();
        assert_eq!(causes(&report), expected);
        assert!(report["outcomes"]["flaky"].as_u64().unwrap() >= 3, "{report}");
    }
}

#[test]
fn failing_defaults_are_reported() {
    let folder = Folder::with_model(MODEL);
    let ran = folder.exits(1, "run m.pict -- test {a}{b}{c} -ge 100");
    assert!(ran.out.contains("The test with every default fails") && ran.out.contains("(needs a=0)"), "{}", ran.out);
}

#[test]
fn outputs_compare_exactly_or_within_what_the_flags_allow() {
    let folder = Folder::with_model(MODEL);
    folder.script("old", "echo 12:00 $2 1.0000; echo old >&2; echo 1 > $2/one; mkdir $2/sub; echo 2 > $2/sub/two");
    folder.script("new", "echo 12:59 $2 1.000$1; echo new >&2; echo 1 > $2/one; mkdir $2/sub; echo $1 > $2/sub/two");
    let details = |flags: &str| {
        let ran = folder.shell(&format!("fewest run m.pict --json --against ./old {flags} -- ./new {{a}} {{scratch}}"));
        let report = ran.json();
        report["causes"].as_array().unwrap().iter().map(|own| json!([own["values"], own["detail"]])).collect::<Value>()
    };
    let stdout = "differs in standard output";
    assert_eq!(details(""), json!([[{}, stdout]]));
    assert_eq!(details(r"--mask '^\d+:\d+' --file one --tolerance 0.0001"), json!([[{"a": 2}, stdout]]));
    assert_eq!(details(r"--mask '^\d+:\d+' --file one --relative-tolerance 0.1%"), json!([]));
    assert_eq!(details("--no-stdout --file one --stderr"), json!([[{}, "differs in standard error"]]));
    assert_eq!(details("--no-stdout")[0][1], "differs in file sub/two");
    folder.ok("run m.pict --against ./old --file typo -- ./old {a} {scratch}").says("no test wrote the file `typo`");

    folder.write("m.toml", "parameters.a = [0, 1]\n[compare]\nmasks = [':..']\ntolerance = 1e-3\nfiles = ['one']");
    folder.ok("run m.toml --against ./old -- ./new {a} {scratch}");
}

#[test]
fn equal_exit_codes_pass_but_not_quietly_if_all_are_errors() {
    let folder = Folder::with_model(MODEL);
    folder.ok("run m.pict --against false -- false {a}").says("EVERY TEST EXITED WITH AN ERROR");
    assert!(!folder.ok("run m.pict --against test -- test {a} = 1").err.contains("EVERY"));
    let report = folder.exits(1, "run m.pict --json --against true -- test {a} != 1").json();
    assert_eq!(causes(&report), json!([[{"a": 1}, "differ"]]));
}

#[test]
fn junit_has_a_case_for_each_test_and_keeps_markup_as_text() {
    let folder = Folder::with_model("tag: plain, <b>&\"\nother: 0, 1");
    folder.script("t", r#"[ "$1" = plain ] || { printf '\033\001\377]]></failure>'; exit 1; }"#);
    folder.exits(1, "run m.pict --junit j.xml -- ./t {tag} {other}");
    let xml = folder.read("j.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let named = |name: &'static str| document.descendants().filter(move |node| node.has_tag_name(name));
    assert_eq!((named("testcase").count(), named("failure").count()), (4, 2));
    assert_eq!(named("testsuite").next().unwrap().attribute("failures"), Some("2"));
    assert!(named("failure").all(|node| node.text().unwrap().contains("]]></failure>\ncause: tag=<b>&\"")));
}

#[test]
#[ignore = "reads ../shared/data, and runs busybox and rust-coreutils"]
fn the_sort_job_has_its_known_causes() {
    let job = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/data/jobs/sort");
    let folder = Folder::with_model("");
    let run =
        |program: &str| folder.shell(&format!("fewest run '{job}' -t 3 --json --program '{program}' --against sort"));
    let expected =
        json!([[{"mode": "version", "filter": "dictionary"}, "differ"], [{"mode": "version", "fold": true}, "differ"]]);
    assert_eq!(causes(&run("coreutils sort").json()), expected);
    assert_eq!(run("busybox sort").json()["causes"].as_array().unwrap().len(), 14);
    assert_eq!(run("sort").code, Some(0));
}
