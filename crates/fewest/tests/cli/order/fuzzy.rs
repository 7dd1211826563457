//! Fuzzy priority on a table of numbers.

use super::folder;

const TABLE: &str = "Test;Suite size;Tree size;Relative size;Output significance\n\
                     example;3;8;100;0\nshort;400;100;10;0\nloud;3;8;100;100\n";

#[test]
fn the_papers_rules_order_select_and_explain() {
    let folder = folder(&[("t.csv", TABLE)]);
    let ordered = |flags: &str| folder.ok(&format!("order t.csv --technique fuzzy {flags}")).out;
    assert_eq!(ordered(""), "loud\nexample\nshort\n");
    assert_eq!([ordered("--top 30%"), ordered("--threshold 0.747")], ["loud\n", "loud\nexample\n"]);
    assert!(
        ordered("--explain").contains("example\tpriority 0.747 by rule 3 (high 0.94): suite_size 3 is small 0.94;")
    );
    folder.exits(2, "order t.csv --threshold 0.5").says("--threshold needs priorities");
}

#[test]
fn a_file_of_rules_reports_its_conflicts_and_its_missing_columns() {
    let folder = folder(&[("t.csv", TABLE), ("other.csv", "test,age\na,1\n")]);
    folder.write("rules.toml", &folder.ok("order --show-technique fuzzy").out);
    folder.ok("order t.csv --technique rules.toml").says("rule 12 says very_high and rule 3 says high");
    folder.exits(2, "order other.csv --technique rules.toml").says("no numbers called `suite_size`").says("`age`");
}
