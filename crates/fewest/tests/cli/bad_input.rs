//! Bad input gets a clear error and loses nothing.

use crate::{BROWSERS, Folder, uniform};

#[test]
fn a_mistake_in_the_model_is_pointed_at_and_nothing_is_written() {
    let folder = Folder::with_model(&BROWSERS.replace("[Browser]", "[Browsr]"));
    folder.write("s.tsv", "old");
    for command in ["gen m.pict -o s.tsv", "cover m.pict s.tsv", "check m.pict"] {
        assert_eq!(folder.exits(2, command).says("m.pict:6:").says("did you mean `Browser`?").out, "");
    }
    assert_eq!((folder.read("s.tsv").as_str(), folder.names().len()), ("old", 2));
}

#[test]
fn the_constraints_that_contradict_each_other_are_named_and_no_others() {
    let folder = Folder::with_model("a: 1, 2\nb: 1, 2\n[a] = 1;\n[b] = 1;\n[a] = 2;");
    folder.write("s.csv", "a,b\n1,1\n");
    for command in ["gen m.pict", "cover m.pict s.csv"] {
        let message = "error: no test can satisfy the constraints of m.pict:\n  line 3: [a] = 1;\n  line 5: [a] = 2;\n";
        assert_eq!(folder.exits(2, command).err, message);
    }
}

#[test]
fn a_job_that_cannot_fit_is_refused_with_its_size_and_a_strength_that_would() {
    let folder = Folder::with_model(&uniform(300, 40));
    folder.exits(2, "gen m.pict -t 6 -o s.tsv").says("combinations need about").says(" would fit").says("; -t ");
    assert_eq!(folder.names(), ["m.pict"]);
}

#[test]
fn wrong_flags_and_missing_files_exit_with_2() {
    let folder = Folder::with_model(BROWSERS);
    let flags = ["-t 0", "-t 7", "-n 0", "-j 0", "--effort 0", "--time soon", "--fast --time 1s", "--format pdf"];
    for flags in flags.into_iter().chain(["--from word", "--method magic", "--keep none.tsv", "-o s.ods"]) {
        assert_eq!(folder.exits(2, &format!("gen m.pict {flags}")).says("error: ").out, "");
    }
    folder.exits(2, "gen none.pict").says("none.pict");
    folder.exits(2, "cover m.pict none.tsv").says("none.tsv");
}

#[test]
fn the_model_is_never_overwritten() {
    let folder = Folder::with_model(BROWSERS);
    folder.write("c.model", "2\n2\n2 2\n");
    folder.write("c.constraints", "1\n2\n- 0 - 2\n");
    folder.write("fewest.toml", "[parameters]\na = [1, 2]\n");
    std::fs::hard_link(folder.path("m.pict"), folder.path("twin")).unwrap();
    for words in ["m.pict -o ./m.pict", "m.pict -o twin", "c.model -o c.constraints", ". -o fewest.toml"] {
        folder.exits(2, &format!("gen {words}")).says("would overwrite the model");
    }
    assert_eq!(folder.read("m.pict"), BROWSERS);
}

#[test]
fn a_target_that_cannot_be_written_is_noticed_before_the_search() {
    // The search would find the contradiction, and exit with 2.
    let folder = Folder::with_model("a: 1, 2\n[a] = 1;\n[a] = 2;");
    for target in ["missing/s.tsv", ".", "new/", "m.pict/s.tsv"] {
        folder.exits(3, &format!("gen m.pict -o {target}")).says("cannot write");
    }
}
