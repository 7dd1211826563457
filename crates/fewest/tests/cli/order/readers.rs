//! Each format of coverage and of past runs, as tools and people write it.

use super::{MATRIX, folder, junit};

const LCOV: &str = "TN:narrow\nSF:src/a.c\nFN:1,f\nFN:5,g\nFNDA:1,f\nFNDA:0,g\nDA:2,1\nDA:6,0\nBRDA:2,0,0,1\nBRDA:2,0,1,-\nend_of_record\n\
                    TN:wide\nSF:src/a.c\nFNL:0,1,3\nFNA:0,1,f\nFNL:1,5,7\nFNA:1,2,g\nDA:2,1\nDA:6,1e+06,x\nend_of_record\n";

fn sizes(files: &[(&str, &str)], words: &str) -> String {
    let explained = folder(files).ok(&format!("order {words} --technique total --explain --json")).json();
    let reasons = explained["reasons"].as_array().unwrap().iter();
    reasons
        .map(|own| format!("{}={}", own["test"].as_str().unwrap(), own["award"][0].as_f64().unwrap()))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn a_matrix_is_read_however_it_was_saved() {
    let variants = [
        MATRIX.to_owned(),
        format!("\u{feff}{}", MATRIX.replace('\n', "\r\n")),
        format!("Coverage, nightly\n\ntest\telements\n{}", MATRIX.replace("e\t\n", "e")),
        MATRIX.replace('\t', ";"),
        "a,1,1,0,0,0\nb,1,1,1,1,0\nc,0,0,0,0,1\nd,0,0,1,1,1\ne,0,0,0,0,0\n".to_owned(),
        "a\t1 1 0 0 0\nb\t1 1 1 1 0\nc\t0 0 0 0 1\nd\t0 0 1 1 1\ne\t0 0 0 0 0\n".to_owned(),
        MATRIX.replace(['\t', ' '], ","),
        MATRIX.replace("1 2 3 4", "4 02 3  1 4").replace('5', "9999999999999999"),
        MATRIX.replace("b\t1 2 3 4", "b\t1 2\nb\t3 4"),
    ];
    for text in variants {
        assert_eq!(sizes(&[("m.tsv", &text)], "m.tsv"), "b=4 d=3 a=2 c=1 e=0", "{text}");
    }
    folder(&[("m.tsv", "a\t1 2\nb\t3 x4\n")]).exits(2, "order m.tsv").says("m.tsv:2:5");
    folder(&[("m.tsv", "a\t1 2\nb 3 4\nc\t5\nd\t6\n")]).exits(2, "order m.tsv").says("m.tsv:2:1");
    folder(&[("m.tsv", "\n")]).exits(2, "order m.tsv").says("is empty");
}

#[test]
fn a_large_matrix_is_read_in_parts_that_lose_nothing() {
    let ids = |test: usize| (test * 37..test * 38).filter(move |id| id % 13 != test % 20);
    let row = |test: usize| format!("t{test}\t{}\n", ids(test).map(|id| id.to_string()).collect::<Vec<_>>().join(" "));
    let read = sizes(&[("m.tsv", &(0..700).map(row).collect::<String>())], "m.tsv");
    let expected = (0..700).map(|test| format!("t{test}={}", ids(test).count()));
    assert_eq!(read.split(' ').map(str::to_owned).collect::<std::collections::BTreeSet<_>>(), expected.collect());
}

#[test]
fn lcov_has_lines_branches_and_functions() {
    let files = [("all.info", LCOV)];
    assert_eq!(sizes(&files, "all.info"), "narrow=2 wide=2");
    assert_eq!(sizes(&files, "all.info --level line"), "wide=2 narrow=1");
    assert_eq!(sizes(&files, "all.info --level branch"), "narrow=1 wide=0");
    assert_eq!(sizes(&files, "all.info --level function"), "wide=2 narrow=1");
    assert_eq!(sizes(&files, "all.info --level file"), "narrow=1 wide=1");
    folder(&[("all.info", &LCOV[..LCOV.len() - 14])]).exits(2, "order all.info").says("cut off");
}

#[test]
fn a_file_for_each_test_gives_it_its_name() {
    let (one, two) = ("TN:\nSF:a.c\nDA:1,1\nend_of_record\n", "SF:a.c\nDA:1,1\nDA:2,5\nend_of_record\n");
    assert_eq!(sizes(&[("c/a.x.info", one), ("c/b.info", two), ("c/log.txt", "done")], "c"), "b=2 a.x=1");
    assert_eq!(sizes(&[("c/a/lcov.info", one), ("c/b/lcov.info", two)], "c"), "b=2 a=1");
    let go = |count: u32| format!("mode: set\nm/a.go:3.20,4.11 1 1\nm/a.go:4.11,6.3 1 {count}\n");
    assert_eq!(
        sizes(&[("TestA.out", &go(0)), ("TestB.out", &go(1))], "TestA.out TestB.out --level line"),
        "TestB=4 TestA=2"
    );
}

fn jacoco(session: &str, covered: u32) -> String {
    format!(
        r#"<?xml version="1.0"?><!DOCTYPE report PUBLIC "-//JACOCO//DTD Report 1.1//EN" "report.dtd"><report name="p">
        <sessioninfo id="{session}"/><package name="p"><class name="p/A" sourcefilename="A.java">
        <method name="&lt;init&gt;" line="2"><counter covered="3"/></method><method name="f" line="4"><counter covered="{covered}"/></method>
        <counter covered="9"/></class><sourcefile name="A.java"><line nr="2" ci="3"/><line nr="4" ci="{covered}"/>
        <line nr="5" ci="{covered}"/></sourcefile></package></report>"#
    )
}

#[test]
fn jacoco_names_a_test_by_its_session_or_its_file_and_a_class_holds_its_methods() {
    let run = r#"<testsuite><testcase classname="p.ATest" name="f()" time="1,000.5"/><testcase classname="p.ATest" name="g" time="2"/>
                 <testcase classname="p.BTest" name="h" time="3"/></testsuite>"#;
    let files = [
        ("r/1.xml", &*jacoco("p.ATest", 2)),
        ("r/BTest.xml", &*jacoco("host-7a1c09ef", 0)),
        ("r/c.xml", &*jacoco("", 0)),
        ("run.xml", run),
    ];
    assert_eq!(sizes(&files, "r"), "p.ATest=3 BTest=1 c=1");
    assert_eq!(sizes(&files, "r --level function"), "p.ATest=2 BTest=1 c=1");
    assert!(
        folder(&files)
            .ok("order r run.xml --technique shortest-first --explain")
            .out
            .ends_with("p.ATest\tcosts 1002\n")
    );
}

#[test]
fn contexts_of_coverage_py_are_joined_by_test_and_matched_with_junit() {
    let report = r#"{"files": {"a.py": {"contexts": {"1": [""], "2": ["t/test_a.py::T::test_x[a|b]|setup", "t/test_a.py::test_y|run"],
                     "3": ["t/test_a.py::T::test_x[a|b]|run"]}}}}"#;
    let run = r#"<testsuite name="pytest"><testcase classname="t.test_a.T" name="test_x[a|b]" time="9"/>
                 <testcase classname="t.test_a" name="test_y" time="1"/><testcase classname="t.test_a" name="test_z"><skipped/></testcase></testsuite>"#;
    let files = [("c.json", report), ("run.xml", run)];
    assert_eq!(
        sizes(&files, "c.json run.xml"),
        "t/test_a.py::T::test_x[a|b]=2 t/test_a.py::test_y=1 t/test_a.py::test_z=0"
    );
    folder(&files).exits(2, "order c.json --technique fn-total").says("holds no functions");
}

#[test]
fn only_the_static_context_itself_is_no_test() {
    let report =
        r#"{"files": {"a.py": {"contexts": {"1": ["py311"], "2": ["py311|test_f", "test_g"], "3": ["test_g"]}}}}"#;
    assert_eq!(sizes(&[("c.json", report)], "c.json"), "test_g=2 test_f=1");
}

#[test]
fn junit_reports_give_the_names_that_their_runners_take() {
    let names = |files: &[(&str, &str)]| folder(files).ok("order run.xml --technique shortest-first").out;
    let pytest = r#"<testsuite name="pytest"><testcase classname="t.v1.2.test_a.T" name="test_x" time="1"/>
                    <testcase classname="docs.use.rst" name="use.rst" time="2"/>
                    <testcase classname="t.test_b.lower" name="test_y" time="3"/></testsuite>"#;
    assert_eq!(
        names(&[("run.xml", pytest), ("t/v1.2/test_a.py", ""), ("t/test_b.py", "")]),
        "t/v1.2/test_a.py::T::test_x\ndocs/use.rst::use.rst\nt/test_b.py::lower::test_y\n"
    );
    let node = r#"<testsuites><testsuite name="sum"><testcase name="works" time="2" classname="test"/></testsuite>
        <testsuite name="product"><testcase name="works" time="1" classname="test"/></testsuite>
        <testcase name="alone" time="3" classname="test"/>
        <!-- duration_ms 61.5 -->
        </testsuites>"#;
    assert_eq!(names(&[("run.xml", node)]), "product works\nsum works\nalone\n");
}

#[test]
fn coverage_of_a_whole_run_is_refused_with_the_way_to_record_it() {
    for (text, how) in [
        (r#"{"files": {"a.py": {"executed_lines": [1]}}}"#, "--cov-context=test"),
        (r#"{"files": {"a.py": {"contexts": {"1": [""], "2": ["py311"]}}}}"#, "--show-contexts"),
        ("TN:\nSF:a.c\nDA:1,1\nend_of_record\n", "--test-name"),
        ("TN:all\nSF:a.c\nDA:1,1\nend_of_record\n", "goes by the name `all`"),
        (&jacoco("nightly", 1), "goes by the name `nightly`"),
        ("mode: set\nm/a.go:3.20,4.11 1 1\n", "-test.coverprofile"),
        (&jacoco("host-7a1c09ef", 1), "dump and reset"),
        ("<coverage line-rate=\"1\"/>", "fewest collect"),
    ] {
        folder(&[("c", text)]).exits(2, "order c").says("does not say which test ran which line").says(how);
    }
}

#[test]
fn names_that_do_not_match_are_refused_with_one_of_each() {
    let folder = folder(&[("c.info", LCOV), ("run.xml", &junit(&[("first", 1.0, false), ("second", 1.0, true)]))]);
    folder
        .exits(2, "order c.info run.xml")
        .says("has `narrow`, and the runs have `first`")
        .says("record both in one run");
}

#[test]
fn a_history_is_read_however_it_was_saved() {
    let explained = |text: &str| folder(&[("h", text)]).ok("order h --technique failures-per-second --explain").out;
    let clean = explained("build,test,duration,failed\n1,a,1.5,1\n1,b,1200,0\n2,a,0.5,0\n2,b,1200,1\n");
    assert_eq!(clean, "a\trecent failure rate 0.16 for a cost of 1\nb\trecent failure rate 0.2 for a cost of 1200\n");
    for text in [
        "Nightly runs\n\nBuild;Test;Duration;Failed\n1;a;1,5;TRUE\n1;b;1.200;FALSE\n;;;\n2;a;0,5;FALSE\n2;b;1.200;TRUE\n",
        "test\tstatus\tbuild\tDuration (ms)\na\tpassed\t10\t500\na\tfailed\t9\t1500\nb\tfailed\t10\t20m\nb\tpassed\t9\t0:20:00\n",
        "build,test,duration,failed\n2,a,0.5,0\n2,b,1200,1\n1,a,1,1\n1,a,2,0\n1,b,\"1,200\",0\n",
        "Build No,test,durationMs,failed\n1,a,1500,1\n1,b,1200000,0\n2,a,500,0\n2,b,1200000,1\n",
        "build,test,Time (sec),failed\n2024-01-02,a,0.5,0\n2024-01-02,b,1200,1\n2024-01-01,a,1.5,1\n2024-01-01,b,1200,0\n",
        "test,runtime,failed\na,1.5,1\na,0.5,0\nb,1200,0\nb,1200,1\n",
        "date,test,duration,failed\n2024-01-02,a,0.5,0\n2024-01-02,b,1200,1\n2024-01-01,a,1.5,1\n2024-01-01,b,1200,0\n",
    ] {
        assert_eq!(explained(text), clean, "{text}");
    }
    for (text, message) in [
        ("build;test;duration;failed\n1;a;1,200;0\n", "decimals or thousands"),
        ("build;test;duration;failed;load\n1;a;1.200;0;0,5\n", "decimals or thousands"),
        ("build,test,duration,failed\n1,a,1,2\n", "h:2:7"),
        ("build,test,duration,failed\n1,a,-1,0\n", "negative"),
        ("build,test,duration,verdict\n1,a,1,1\n", "does not say whether"),
        ("build,test,duration,broke\n1,a,1,1\n", "which tests failed"),
        ("<testsuite><testcase name=\"a\">", "ends before"),
    ] {
        folder(&[("h", text)]).exits(2, "order --history h").says(message);
    }
}

#[test]
fn tests_of_one_name_are_told_apart_by_their_classes() {
    let history = "build,classname,name,failed\n1,A,test_x,0\n1,B,test_x,1\n";
    assert_eq!(folder(&[("h", history)]).ok("order h").out, "B.test_x\nA.test_x\n");
}

#[test]
fn junit_times_and_verdicts_are_read_as_their_writers_mean_them() {
    let explained = |first: &str, second: &str| {
        let report = format!("<testsuite><testcase name='a' {first}/><testcase name='b' {second}/></testsuite>");
        folder(&[("j.xml", &report.replace('\'', "\""))])
            .ok("order j.xml --technique failures-per-second --explain")
            .out
    };
    let clean = explained("time='1234'", "time='2.5'");
    assert_eq!([explained("time='1,234'", "time='2.5'"), explained("time='1.234,0'", "time='2,5'")], [&*clean; 2]);
    assert!(explained("time='1'", "time='1' status='failed'").starts_with("b\t"));
}

#[test]
fn a_list_of_tests_is_read_however_it_was_saved() {
    let ordered = |name: &str, list: &str, code| {
        folder(&[("m.tsv", "a\t1\nb\t1 2\n"), (name, list)]).exits(code, &format!("order m.tsv --tests {name}"))
    };
    for (name, list) in [("l.txt", "# smoke\na\nb\n"), ("l.csv", "Test,\n\"a\",\n,\nb,\n")] {
        assert_eq!(ordered(name, list, 0).out, "b\na\n");
    }
    ordered("l.xml", &junit(&[("a", 1.0, false)]), 2).says("is XML");
    ordered("l.csv", "os,arch\nlinux,arm\n", 2).says("give its --model");
}

#[test]
fn reports_follow_their_timestamps() {
    let stamped = |time: &str, failed| {
        junit(&[("a", 1.0, failed), ("b", 1.0, !failed)]).replacen('>', &format!(" timestamp=\"{time}\">"), 1)
    };
    let files = [
        ("r/1.xml", &*stamped("2026-05-01T10:00:00.5Z", false)),
        ("r/2.xml", &*stamped("2026-05-01T11:00:00+02:00", true)),
    ];
    assert_eq!(folder(&files).ok("order --history r --technique failure-history").order(), "b a");
}

#[test]
fn a_suite_of_one_test_is_read_if_a_run_has_its_name() {
    let files = [("c.info", "TN:only\nSF:a.c\nDA:1,1\nend_of_record\n"), ("run.xml", &junit(&[("only", 1.0, false)]))];
    assert_eq!(sizes(&files, "c.info run.xml"), "only=1");
}

#[test]
fn a_row_of_totals_is_no_test_but_a_test_may_have_that_name() {
    for (text, order) in [
        ("test,cost\nb,2\na,1\nTotal,3\n", "a b"),
        ("test;cost\nb;2,33\na;1,33\nGrand total:;3,67\n", "a b"),
        ("build,test,duration,failed\n1,b,2,0\n1,a,1,0\nTOTAL,,3,0\n", "a b"),
        ("test,cost\nb,2\na,1\ntotal,0.5\n", "total a b"),
    ] {
        assert_eq!(folder(&[("t.csv", text)]).ok("order t.csv --technique shortest-first").order(), order, "{text}");
    }
}

#[test]
fn a_runners_list_gives_its_tests_alone() {
    for (text, names) in [
        ("m::a: test\nb: test\nc: benchmark\n\n2 tests, 1 benchmark\n", "m::a\nb\n"),
        ("p:\n    m::a\np::bin/q:\n    (no tests)\np::cli:\n    b\n", "p m::a\np::cli b\n"),
        ("TestA\nBenchmarkB\nExampleC\nok  \texample.com/m\t0.002s\n", "TestA\nExampleC\n"),
    ] {
        assert_eq!(folder(&[("t.txt", text)]).ok("order --tests t.txt").out, names);
    }
}

#[test]
fn techniques_that_are_scored_together_keep_their_own_levels() {
    let lcov = "TN:lines\nSF:a.c\nFN:1,f\nFNDA:1,f\nDA:1,1\nDA:2,1\nDA:3,1\nend_of_record\n\
                TN:functions\nSF:a.c\nFN:1,f\nFN:5,g\nFNDA:1,f\nFNDA:1,g\nDA:1,1\nDA:5,1\nend_of_record\n";
    let folder = folder(&[("c.info", lcov), ("f.tsv", "functions\t1\n")]);
    let scores = folder.ok("score c.info --faults f.tsv --technique st-total,fn-total,total --json").json();
    assert_eq!([0, 1, 2].map(|at| scores["scores"][at]["first_failure"].as_f64().unwrap()), [2.0, 1.0, 2.0]);
}
