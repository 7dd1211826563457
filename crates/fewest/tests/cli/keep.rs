//! `gen --keep`.

use crate::{BROWSERS, Folder};

#[test]
fn adding_a_value_keeps_every_test_with_its_alias_and_id() {
    let folder = Folder::with_model(BROWSERS);
    folder.ok("gen m.pict -o old.json");
    let mut old: serde_json::Value = serde_json::from_str(&folder.read("old.json")).unwrap();
    // In another order, a fresh rotation would give the tests other aliases.
    old["tests"].as_array_mut().unwrap().rotate_left(3);
    old["tests"].as_array_mut().unwrap().reverse();
    folder.write("old.json", &old.to_string());
    folder.write("m.pict", &BROWSERS.replace("light, dark", "sepia, light, dark"));

    let ran = folder.ok("gen m.pict --keep old.json --format json");
    let (old, new) = (old["tests"].as_array().unwrap(), ran.json()["tests"].as_array().unwrap().clone());
    assert_eq!(&new[..old.len()], old);
    ran.says(&format!("kept {0} tests: {0} unchanged; added {1}\n", old.len(), new.len() - old.len()));
    folder.write("new.json", &ran.out);
    folder.ok("cover m.pict new.json");
}

#[test]
fn what_changed_is_reported_row_by_row_and_the_kept_file_is_untouched() {
    let folder = Folder::with_model(BROWSERS);
    let old =
        "OS,Browser,Cores,Theme,Tester\nWin,Edge,1,dark,a\nLinux,Safari,8,dark,b\nLinux,Edge,1,drak,c\nmacOS,,8,,d\n";
    folder.write("old.csv", old);
    let ran = folder.ok("gen m.pict --keep old.csv");
    ran.says("old.csv:1:24: the column `Tester` is no parameter of the model");
    ran.says("old.csv:4:14: `Theme` has no value `drak`; did you mean `dark`?");
    ran.says("old.csv:3: repaired test 2: ").says("it is forbidden by\n  line 6: IF [Browser] = \"Safari\"");
    ran.says("old.csv:4: repaired test 3: Theme `drak` -> ");
    ran.says("kept 4 tests: 1 unchanged, 1 filled in (Browser, Theme), 2 repaired; added ");
    assert!(ran.out.starts_with("OS\tBrowser\tCores\tTheme\nWin\tEdge\t1\tdark\n"));
    assert_eq!(folder.read("old.csv"), old);
}

#[test]
fn updating_a_suite_that_fits_changes_nothing_in_any_format() {
    for (name, format) in [("s.txt", "csv"), ("s.md", "md"), ("s.xlsx", "xlsx"), ("s.json", "github"), ("s", "json")] {
        let folder = Folder::with_model(BROWSERS);
        folder.ok(&format!("gen m.pict --fast -o {name} --format {format}"));
        let before = std::fs::read(folder.path(name)).unwrap();
        folder.ok(&format!("gen m.pict --keep {name} -o {name}")).says("unchanged; added 0");
        assert!(std::fs::read(folder.path(name)).unwrap() == before, "{name}");
        assert_eq!(folder.names(), ["m.pict", name]);
    }
}

#[test]
fn updating_in_place_keeps_the_users_own_columns_beside_their_tests() {
    let folder = Folder::with_model("a: 1, 2\nb: x, y");
    folder.write("s.csv", "Verdict,a,b\n\"slow, but fine\",2,y,see log\nfailed,1,x\n");
    folder.ok("gen m.pict --keep s.csv -o ./s.csv").says("carried over 2 columns");
    assert!(folder.read("s.csv").starts_with("a,b,Verdict,\n2,y,\"slow, but fine\",see log\n1,x,failed,\n"));
    assert_eq!(folder.names(), ["m.pict", "s.csv"]);
    folder.ok("cover m.pict s.csv");
}

#[test]
fn what_cannot_be_carried_over_is_saved_beside_the_suite_and_no_copy_is_overwritten() {
    let folder = Folder::with_model("a: 1, 2\nb: x, y");
    let olds = [
        ("s.bak", "Signed off in May\na,b\n1,x\n"),
        ("s.2.bak", "a,b\n1,typo\n"),
        ("s.3.bak", "a,b,sum\n1,x,=A2*2\n"),
        ("s.4.bak", r#"{"tests": [{"values": {"a": 1, "b": "x"}, "owner": "us"}]}"#),
        ("s.5.bak", r#"[{"a": 1, "b": "x", "owner": "us"}]"#),
        ("s.6.bak", "| a | b |\n| --- | --- |\n| 1 | x |\n\nAsk before changing.\n"),
    ];
    for (copy, old) in olds {
        folder.write("s", old);
        folder.ok("gen m.pict --keep s -o s").says(&format!("saved as {copy}"));
        folder.ok("cover m.pict s");
    }
    olds.iter().for_each(|(copy, old)| assert_eq!(folder.read(copy), *old));
}

#[test]
fn an_outdated_result_changes_and_the_inputs_stay() {
    let folder = Folder::with_model("a: 1, 2\n$r: yes, no\nIF [a] = 1 THEN [$r] = \"yes\" ELSE [$r] = \"no\";");
    folder.write("s.tsv", "a\t$r\n1\tno\n");
    assert_eq!(folder.ok("gen m.pict -t 1 --keep s.tsv").says("$r `no` -> `yes`").out, "a\t$r\n1\tyes\n2\tno\n");
}

#[test]
fn a_failed_update_leaves_the_suite_as_it_was() {
    let folder = Folder::with_model("a: 1, 2\nb: x, y");
    for (old, flags, cause) in [("c,d\n1,x\n", "", "no header"), ("a,b\n1,x\n2,y\n", "-n 1", "2 tests are to be kept")]
    {
        folder.write("s.csv", old);
        folder.exits(2, &format!("gen m.pict --keep s.csv -o s.csv {flags}")).says(cause);
        assert_eq!((folder.read("s.csv").as_str(), folder.names().len()), (old, 2));
    }
}
