//! Signals, pipes, links and limits.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::{BROWSERS, Folder, Ran, uniform};

/// Runs `fewest` from a shell, after `setup`.
fn after(setup: &str, folder: &Folder, words: &str) -> Ran {
    let script = format!("{setup}; exec \"$0\" {words}");
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, env!("CARGO_BIN_EXE_fewest")]).current_dir(folder.path("")).output().unwrap().into()
}

#[test]
fn ctrl_c_writes_the_best_complete_suite_so_far() {
    let folder = Folder::with_model(&uniform(9, 6));
    // Nothing shows when the first suite is complete, so a signal that came too early is tried again later.
    for wait in (0..8).map(|attempt| Duration::from_millis(300 << attempt)) {
        let child = folder.command("gen m.pict --time 1h -o s.tsv").stderr(Stdio::piped()).spawn().unwrap();
        std::thread::sleep(wait);
        Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
        let ran = Ran::from(child.wait_with_output().unwrap());
        if ran.code == Some(0) {
            assert_eq!(ran.says("stopped early: ").err.lines().count(), 1);
            folder.ok("cover m.pict s.tsv");
            return;
        }
        assert_eq!(folder.names(), ["m.pict"]);
    }
    panic!("no interrupted run wrote a suite");
}

#[test]
fn a_closed_pipe_is_quiet() {
    let folder = Folder::with_model(BROWSERS);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let ran = Ran::from(folder.command("gen m.pict").stdout(writer.try_clone().unwrap()).output().unwrap());
    assert!(ran.code == Some(0) && !ran.err.contains("error"), "{ran:?}");
    assert!(folder.command("gen m.pict").stdout(Stdio::null()).stderr(writer).status().unwrap().success());
}

#[test]
fn output_keeps_links_and_permissions() {
    let folder = Folder::with_model(BROWSERS);
    let mode = |name: &str| fs::metadata(folder.path(name)).unwrap().permissions().mode() & 0o777;
    symlink("real.tsv", folder.path("link.tsv")).unwrap();
    assert_eq!(after("umask 027", &folder, "gen m.pict -o link.tsv").code, Some(0));
    assert_eq!(mode("real.tsv"), 0o640);

    fs::set_permissions(folder.path("real.tsv"), Permissions::from_mode(0o604)).unwrap();
    folder.ok("gen m.pict -t 1 -o link.tsv");
    assert!(folder.path("link.tsv").is_symlink());
    assert_eq!((mode("real.tsv"), folder.read("real.tsv")), (0o604, folder.ok("gen m.pict -t 1").out));
    assert_eq!(folder.names(), ["link.tsv", "m.pict", "real.tsv"]);
}

#[test]
fn output_to_a_descriptor_adds_to_what_is_there() {
    let folder = Folder::with_model(BROWSERS);
    let suite = folder.ok("gen m.pict").out;
    for target in ["-", "/dev/stdout", "/dev/fd/1"] {
        assert_eq!(folder.ok(&format!("gen m.pict -o {target}")).out, suite);
        folder.write("log", "before\n");
        let log = File::options().append(true).open(folder.path("log")).unwrap();
        assert!(folder.command(&format!("gen m.pict -o {target}")).stdout(log).output().unwrap().status.success());
        assert_eq!(folder.read("log"), format!("before\n{suite}"));
    }
}

#[test]
fn a_write_that_fails_halfway_leaves_the_old_file() {
    let folder = Folder::with_model(&uniform(2, 40));
    folder.write("s.tsv", "old");
    let ran = after("trap '' XFSZ; ulimit -f 1", &folder, "gen m.pict --fast -o s.tsv");
    assert_eq!(ran.says("cannot write s.tsv").code, Some(3));
    assert_eq!((folder.read("s.tsv").as_str(), folder.names().len()), ("old", 2));
}

#[cfg(target_os = "linux")]
#[test]
fn the_processs_own_memory_limit_counts() {
    let ran = after("ulimit -v 250000", &Folder::with_model(&uniform(300, 40)), "gen m.pict -t 6");
    assert_eq!(ran.says("204.80 MB can be had").code, Some(2));
}
