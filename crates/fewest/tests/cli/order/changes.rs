//! Diffs, and lines that have shifted since coverage was recorded.

use super::folder;
use crate::Folder;

/// `wide` runs lines 1 to 30, and each of the others two of them.
fn project() -> Folder {
    let record = |name: &str, lines: std::ops::RangeInclusive<u32>| {
        format!(
            "TN:{name}\nSF:src/a.c\n{}end_of_record\n",
            lines.map(|line| format!("DA:{line},1\n")).collect::<String>()
        )
    };
    let lcov =
        [record("wide", 1..=30), record("top", 2..=3), record("middle", 12..=13), record("bottom", 22..=23)].concat();
    let source: String = (1..=40).map(|line| format!("line{line}();\n")).collect();
    let folder = folder(&[("c.info", &lcov), ("src/a.c", &source), ("data file.json", "{}")]);
    folder.bash("git init -q && git add src data* && git commit -qm first && git tag recorded");
    folder
}

const TEN_COMMENTS: &str = "for i in 0 1 2 3 4 5 6 7 8 9; do sed -i '3i // note' src/a.c; done";

#[test]
fn tests_on_changed_lines_come_first_and_narrowest_first() {
    let folder = project();
    folder.bash("sed -i s/line12/changed/ src/a.c; git diff > d.diff; git diff --no-prefix > plain.diff");
    for diff in ["HEAD", "d.diff", "plain.diff"] {
        let ran = folder.ok(&format!("order c.info --diff {diff} --explain"));
        assert_eq!(ran.order(), "middle wide top bottom");
        assert!(ran.out.starts_with("middle\truns changed code (1 of its 2 elements)"), "{}", ran.out);
    }
    folder.exits(2, "order c.info --diff nowhere").says("neither a file nor a commit");
    folder.exits(2, "order c.info --diff=--output=x").says("neither a file nor a commit");
}

#[test]
fn new_code_brings_its_neighbours_forward_and_a_comment_does_not() {
    let folder = project();
    folder.bash(TEN_COMMENTS);
    assert_eq!(folder.ok("order c.info --diff HEAD").out, folder.ok("order c.info").out);
    folder.bash("sed -i '/line22/a added();' src/a.c");
    assert_eq!(folder.ok("order c.info --diff HEAD").order(), "bottom wide top middle");
}

#[test]
fn shifted_lines_are_mapped_back_to_the_coverage() {
    let folder = project();
    folder.bash(&format!(
        "{TEN_COMMENTS}; git mv src/a.c src/b.c; git commit -qam shift; sed -i s/line12/changed/ src/b.c"
    ));
    folder.bash("git diff recorded HEAD > drift.diff; git diff > change.diff");
    for words in ["recorded", "HEAD --recorded-at recorded", "change.diff --recorded-at drift.diff"] {
        assert_eq!(folder.ok(&format!("order c.info --diff {words}")).order(), "middle wide top bottom", "{words}");
    }
    folder.bash("(echo \"#commit $(git rev-parse recorded)\"; cat c.info) > stamped.info; git commit -qam change");
    assert_eq!(folder.ok("order stamped.info --diff HEAD~1...HEAD").order(), "middle wide top bottom");
}

#[test]
fn coverage_may_be_recorded_after_the_change() {
    let folder = project();
    folder.bash(&format!("{TEN_COMMENTS}; sed -i s/line12/changed/ src/a.c; git diff > d.diff"));
    for diff in ["HEAD", "d.diff"] {
        assert_eq!(
            folder.ok(&format!("order c.info --diff {diff} --recorded-at now")).order(),
            "bottom wide top middle"
        );
    }
}

#[test]
fn a_change_that_coverage_cannot_see_is_named() {
    let folder = project();
    folder.bash("echo 1 > 'data file.json'; sed -i s/line39/changed/ src/a.c; printf '\\0' > é.bin; git add é.bin");
    let ran = folder.ok("order c.info --diff HEAD --json");
    ran.says("coverage cannot see 2 changed files:\n  data file.json\n  é.bin");
    assert_eq!(ran.json()["unreached_files"], serde_json::json!(["src/a.c"]));
}

#[test]
fn a_diff_among_the_inputs_may_come_through_a_pipe() {
    let folder = project();
    folder.bash("sed -i s/line12/changed/ src/a.c");
    for script in ["git diff | fewest order c.info -", "fewest order c.info <(git diff)"] {
        assert_eq!(folder.bash(script).order(), "middle wide top bottom", "{script}");
    }
}

#[test]
fn a_file_that_is_no_diff_does_not_hide_the_revision_of_its_name() {
    let folder = project();
    folder.bash("sed -i s/line12/changed/ src/a.c");
    for text in ["", "\x7fELF"] {
        folder.write("recorded", text);
        assert_eq!(folder.ok("order c.info --diff recorded").order(), "middle wide top bottom");
    }
}
