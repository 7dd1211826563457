//! The promises of the `fewest` command, checked through the real binary.

#[cfg(all(feature = "audio", target_os = "linux"))]
mod audio;
mod bad_input;
mod docs;
mod flags;
mod floors;
mod formats;
mod generate;
mod keep;
mod machines;
mod manuals;
mod mcdc;
mod measure;
mod order;
mod pict;
#[cfg(unix)]
mod report;
#[cfg(unix)]
mod results;
#[cfg(unix)]
mod run;
mod sample;
#[cfg(unix)]
mod shards;
#[cfg(all(feature = "store", unix))]
mod store;
mod symbolic;
mod tables;
#[cfg(unix)]
mod unix;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use tempfile::TempDir;

const BROWSERS: &str = r#"
OS:      Windows | Win, macOS, Linux
Browser: Firefox, Safari, Edge
Cores:   1, 8
Theme:   light, dark
IF [Browser] = "Safari" THEN [OS] = "macOS";
"#;

/// A scratch folder that commands run in.
struct Folder(TempDir);

/// A command that has ended.
#[derive(Debug)]
struct Ran {
    code: Option<i32>,
    out: String,
    err: String,
}

impl Folder {
    /// A folder that holds `m.pict`.
    fn with_model(text: &str) -> Folder {
        let folder = Folder(TempDir::new().unwrap());
        folder.write("m.pict", text);
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn names(&self) -> Vec<String> {
        let entries = self.0.path().read_dir().unwrap();
        let mut names: Vec<String> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    fn command(&self, words: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_fewest"));
        command.args(words.split_whitespace()).current_dir(&self.0);
        command
    }

    /// Runs `fewest` with these words, and expects it to exit with `code`.
    #[track_caller]
    fn exits(&self, code: i32, words: &str) -> Ran {
        let ran = Ran::from(self.command(words).output().unwrap());
        assert_eq!(ran.code, Some(code), "fewest {words}\n{}{}", ran.out, ran.err);
        ran
    }

    #[track_caller]
    fn ok(&self, words: &str) -> Ran {
        self.exits(0, words)
    }
}

impl From<Output> for Ran {
    fn from(output: Output) -> Ran {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Ran { code: output.status.code(), out: text(&output.stdout), err: text(&output.stderr) }
    }
}

impl Ran {
    fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.out).unwrap()
    }

    /// The number of lines below the header.
    fn tests(&self) -> usize {
        self.out.lines().count() - 1
    }

    #[track_caller]
    fn says(&self, part: &str) -> &Ran {
        assert!(self.err.contains(part), "no `{part}` in:\n{}", self.err);
        self
    }
}

/// A model without constraints.
fn uniform(parameters: usize, values: usize) -> String {
    let values = (0..values).map(|value| value.to_string()).collect::<Vec<_>>().join(", ");
    (0..parameters).map(|parameter| format!("p{parameter}: {values}\n")).collect()
}
