//! The manual is true: its `console` blocks print what they show, and its links lead somewhere.
//!
//! docs/development.md has the form of a block. `FEWEST_REWRITE=1` writes today's output into the pages.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// The files below a folder, at any depth.
fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

/// The names that GitHub gives to a page's headings.
fn anchors(page: &Path) -> HashSet<String> {
    let (mut anchors, mut heading) = (HashSet::new(), String::new());
    for event in Parser::new(&fs::read_to_string(page).unwrap()) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(text) | Event::Code(text) => heading += &text,
            Event::End(TagEnd::Heading(_)) => {
                let name = heading.to_lowercase().replace(' ', "-");
                let name = name.replace(|letter: char| !letter.is_alphanumeric() && !"-_".contains(letter), "");
                assert!(anchors.insert(name), "{} has the heading `{heading}` twice", page.display());
            }
            _ => {}
        }
    }
    anchors
}

#[test]
fn every_link_resolves_and_the_readme_lists_every_page() {
    let root = Path::new(ROOT).canonicalize().unwrap();
    let mut pages = files(&root.join("docs"));
    pages.retain(|path| path.extension().is_some_and(|ending| ending == "md"));
    pages.push(root.join("CHANGELOG.md"));
    let (readme, mut unlisted, mut broken) = (root.join("README.md"), pages.clone(), Vec::new());
    for page in pages.iter().chain([&readme]) {
        for event in Parser::new_ext(&fs::read_to_string(page).unwrap(), Options::ENABLE_TABLES) {
            let Event::Start(Tag::Link { dest_url: link, .. } | Tag::Image { dest_url: link, .. }) = event else {
                continue;
            };
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() { page.clone() } else { page.parent().unwrap().join(file) };
            let resolves = target.exists() && (anchor.is_empty() || anchors(&target).contains(anchor));
            if !resolves && !link.starts_with("https://") {
                broken.push(format!("{}: {link}", page.display()));
            }
            unlisted.retain(|other| *page != readme || *other != target);
        }
    }
    assert!(broken.is_empty() && unlisted.is_empty(), "broken: {broken:#?}\nnot in the README: {unlisted:#?}");
}

#[cfg(unix)]
mod examples {
    use std::process::Command;

    use itertools::Itertools;
    use tempfile::TempDir;

    use super::*;

    /// A line that stands for the output which a page leaves out.
    const GAP: &str = "...";

    const EXIT: &str = "[exit code";

    /// A shell in a copy of what a checkout offers.
    struct Shell {
        checkout: TempDir,
        folder: PathBuf,
        has_python: bool,
    }

    impl Shell {
        fn new() -> Shell {
            let checkout = TempDir::new().unwrap();
            // A script that this process wrote itself could be busy, and so not start, while another test forks.
            let copied = Command::new("cp").arg("-R").arg(format!("{ROOT}/examples")).arg(checkout.path()).status();
            assert!(copied.unwrap().success());
            Shell { folder: checkout.path().to_owned(), checkout, has_python: false }
        }

        /// What a page should show below `command`, with as many lines around a gap as it has now.
        fn answer(&mut self, command: &str, shown: &[&str]) -> Vec<String> {
            if let Some(folder) = command.strip_prefix("cd ") {
                self.folder.push(folder);
                return Vec::new();
            }
            if command.contains("python3") && !self.has_python {
                return shown.iter().map(ToString::to_string).collect();
            }
            let ran = Command::new("sh")
                .args(["-c", &format!("exec 2>&1; fewest() {{ \"$0\" \"$@\"; }}; {command}")])
                .arg(env!("CARGO_BIN_EXE_fewest"))
                .current_dir(&self.folder)
                .env("TMPDIR", self.checkout.path())
                .output()
                .unwrap();
            let mut lines = Vec::from_iter(String::from_utf8(ran.stdout).unwrap().lines().map(String::from));
            if let Some(head) = shown.iter().position(|&line| line == GAP) {
                let tail = shown[head + 1..].iter().filter(|line| !line.starts_with(EXIT)).count();
                if head + tail < lines.len() {
                    lines.splice(head..lines.len() - tail, [GAP.to_owned()]);
                }
            }
            lines.extend(ran.status.code().filter(|&code| code != 0).map(|code| format!("{EXIT} {code}]")));
            aligned(&lines)
        }

        /// Runs the commands of a page in their order.
        fn follow(mut self, page: &str) {
            let path = Path::new(ROOT).join(page);
            let text = fs::read_to_string(&path).unwrap();
            let (mut lines, mut truth, mut is_console) = (text.lines().peekable(), String::new(), false);
            let mut wrong = String::new();
            assert!(text.contains("```console\n$ "), "{page} has no examples");
            while let Some(line) = lines.next() {
                truth += &format!("{line}\n");
                if line.starts_with("```") {
                    is_console = line == "```console";
                } else if let Some(command) = line.strip_prefix("$ ").filter(|_| is_console) {
                    let shown =
                        lines.peeking_take_while(|line| !line.starts_with("$ ") && *line != "```").collect_vec();
                    let answer = self.answer(command, &shown);
                    if !answer.iter().map(|line| steady(line)).eq(shown.iter().map(|line| steady(line))) {
                        wrong += &format!("\n{line}\n{}\n-- but prints --\n{}\n", shown.join("\n"), answer.join("\n"));
                    }
                    truth.extend(answer.iter().map(|line| format!("{line}\n")));
                }
            }
            if std::env::var_os("FEWEST_REWRITE").is_none() {
                assert!(wrong.is_empty(), "{page} shows:\n{wrong}\nIf the change is meant, run with FEWEST_REWRITE=1.");
            } else if !wrong.is_empty() {
                fs::write(path, truth).unwrap();
            }
        }
    }

    /// A line without its count of executions: a cause is repeated for some seconds at most, so a slow machine has fewer.
    fn steady(line: &str) -> Vec<&str> {
        line.split("; ").filter(|part| !part.contains(" executions")).collect()
    }

    /// Pads the cells between tabs to columns, which are easier to read.
    fn aligned(lines: &[String]) -> Vec<String> {
        let rows = lines.iter().filter(|line| line.contains('\t'));
        let width = |column| rows.clone().filter_map(|row| row.split('\t').nth(column)).map(str::len).max();
        let padded = |(column, cell)| format!("{cell:0$}", width(column).unwrap_or(0));
        lines.iter().map(|line| line.split('\t').enumerate().map(padded).join("  ").trim_end().to_owned()).collect()
    }

    #[test]
    fn of_the_readme() {
        Shell::new().follow("README.md");
    }

    #[test]
    fn of_test_design() {
        Shell::new().follow("docs/guides/test-design.md");
    }

    #[test]
    fn of_regressions() {
        Shell::new().follow("docs/guides/regressions.md");
    }

    #[test]
    fn of_safety() {
        Shell::new().follow("docs/guides/safety.md");
    }

    #[test]
    #[cfg(all(feature = "audio", target_os = "linux"))]
    fn of_plugins() {
        let shell = Shell::new();
        let built = shell.folder.join("target/debug");
        fs::create_dir_all(&built).unwrap();
        fs::write(built.join("libfewest_audio_fixture.so"), fewest_audio_fixture::build("")).unwrap();
        shell.follow("docs/guides/plugins.md");
    }

    #[test]
    #[ignore = "starts Python"]
    fn with_the_implementations_in_python() {
        for page in ["docs/guides/test-design.md", "docs/guides/safety.md"] {
            Shell { has_python: true, ..Shell::new() }.follow(page);
        }
    }
}
