//! Any program as a target. No shell is involved.

mod scratch;
mod shell;

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use fewest_model::{Part, Recipe, Template};
use itertools::Itertools;

pub use self::scratch::Files;
use self::scratch::Scratch;
use crate::process::{self, Limits};
use crate::{CommandLine, End, Execution, Identity, Target, Test};

/// A program with places for a test's values. If it has none, it gets them as a JSON object on standard input.
#[derive(Debug)]
pub struct Command {
    recipe: Recipe,
    surroundings: Surroundings,
    /// The file that each first word stands for.
    programs: BTreeMap<String, PathBuf>,
    identity: Identity,
    takes_json: bool,
    has_scratch: bool,
}

/// Where and under which limits a command runs.
#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    /// The working folder, if not the caller's.
    pub folder: Option<PathBuf>,
    /// What each test may take.
    pub limits: Limits,
    /// Which files of `{scratch}` are outputs.
    pub files: Files,
}

/// A program that cannot be run.
#[derive(Debug, thiserror::Error)]
#[error("cannot run `{program}`: {reason}")]
pub struct NoProgram {
    /// The command's first word.
    pub program: String,
    /// What is wrong with it.
    pub reason: String,
}

/// A recipe with one test's values in place.
struct Invocation<'a> {
    words: Vec<String>,
    env: Vec<(&'a str, String)>,
    stdin: Option<String>,
}

impl Command {
    /// Finds and hashes every program that `tests` call for, so that a missing one is known before anything runs.
    pub fn new<T: Test>(recipe: Recipe, surroundings: Surroundings, tests: &[T]) -> Result<Command, NoProgram> {
        let takes_json = recipe.stdin.is_none() && !recipe.parts().any(|part| matches!(part, Part::Value(_)));
        let has_scratch = recipe.parts().contains(&Part::Scratch);
        let words = format!("{:?}", (&recipe.command, &recipe.env, &recipe.stdin));
        let identity = Identity::default().with("command", without_own_folder(&words));
        let mut command =
            Command { recipe, surroundings, programs: BTreeMap::new(), identity, takes_json, has_scratch };
        let is_fixed = command.recipe.command.first().is_none_or(|first| first.text().is_some());
        let mut hasher = blake3::Hasher::new();
        for test in &tests[..if is_fixed { tests.len().min(1) } else { tests.len() }] {
            let Invocation { words, env, .. } = command.invocation(test, "");
            let first = words.into_iter().next().unwrap_or_default();
            if !command.programs.contains_key(&first) {
                let path = command.find(&first, &env)?;
                // A program that may be run but not read still runs.
                let _ = File::open(&path).and_then(|file| hasher.update_reader(file).map(drop));
                command.programs.insert(first, path);
            }
        }
        command.identity.add("program", hasher.finalize());
        command.hash_named_files();
        Ok(command)
    }

    /// Whether tests get their values as JSON on standard input.
    pub fn takes_json(&self) -> bool {
        self.takes_json
    }

    fn folder(&self) -> &Path {
        self.surroundings.folder.as_deref().unwrap_or(Path::new("."))
    }

    fn find(&self, program: &str, env: &[(&str, String)]) -> Result<PathBuf, NoProgram> {
        let own_paths = env.iter().rfind(|variable| variable.0 == "PATH").map(|variable| variable.1.clone().into());
        let found = std::path::absolute(self.folder()).ok().and_then(|folder| {
            let path = which::which_in(program, own_paths.or_else(|| std::env::var_os("PATH")), folder).ok()?;
            std::path::absolute(path).ok()
        });
        found.ok_or_else(|| {
            let reason = match (self.folder().join(program).is_file(), program.contains(std::path::is_separator)) {
                (true, true) => "the file is not executable".to_owned(),
                (true, false) => format!("it is not in PATH; for the file of that name, write ./{program}"),
                (false, _) if program.contains(' ') => "there is no such program; no shell splits it into words".into(),
                (false, true) => "there is no such file".to_owned(),
                (false, false) => "it is not in PATH".to_owned(),
            };
            NoProgram { program: program.to_owned(), reason }
        })
    }

    /// For `python check.py input.txt`, the script and the input matter as much as the program.
    fn hash_named_files(&mut self) {
        for word in self.recipe.command.iter().skip(1).filter_map(Template::text) {
            let (path, mut hasher) = (self.folder().join(word), blake3::Hasher::new());
            // An empty file is more likely a log than an input.
            if path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0)
                && File::open(path).and_then(|file| hasher.update_reader(file).map(drop)).is_ok()
            {
                self.identity.add(format!("file {}", without_own_folder(word)), hasher.finalize());
            }
        }
    }

    fn invocation(&self, test: &impl Test, scratch: &str) -> Invocation<'_> {
        let fill = |template: &Template| {
            let mut text = String::new();
            for part in &template.0 {
                match part {
                    Part::Text(own) => text.push_str(own),
                    Part::Value(input) => text.push_str(&test.text(*input)),
                    Part::Scratch => text.push_str(scratch),
                }
            }
            text
        };
        let words = self.recipe.command.iter().flat_map(|template| match template.0[..] {
            [Part::Value(input)] => test.arguments(input),
            _ => vec![fill(template)],
        });
        let json = || format!("{}\n", test.json());
        Invocation {
            words: words.collect(),
            env: self.recipe.env.iter().map(|(name, value)| (name.as_str(), fill(value))).collect(),
            stdin: self.recipe.stdin.as_ref().map(fill).or_else(|| self.takes_json.then(json)),
        }
    }
}

/// Machines that share a job need not keep their checkouts in the same place.
fn without_own_folder(text: &str) -> String {
    let own = std::env::current_dir().map(|own| format!("{}{}", own.display(), std::path::MAIN_SEPARATOR));
    own.map_or_else(|_| text.to_owned(), |own| text.replace(&own, ""))
}

impl<T: Test> Target<T> for Command {
    fn identity(&self) -> Identity {
        self.identity.clone()
    }

    fn execute(&self, test: &T) -> io::Result<Execution> {
        let scratch = self.has_scratch.then(Scratch::new).transpose()?;
        let Invocation { words, env, stdin } = self.invocation(test, scratch.as_ref().map_or("", Scratch::path));
        let first = words.first().map_or("", String::as_str);
        let mut process = match self.programs.get(first).cloned().map_or_else(|| self.find(first, &env), Ok) {
            Ok(path) => std::process::Command::new(path),
            Err(missing) => return Ok(Execution::ended(End::CouldNotStart(missing.to_string()))),
        };
        // Programs name themselves in messages as they were called.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::arg0(&mut process, first);
        crate::process::withhold_secrets(&mut process);
        process.args(&words[1..]).envs(env);
        if let Some(folder) = &self.surroundings.folder {
            process.current_dir(folder);
        }
        let mut execution = process::run(&mut process, stdin.as_deref().map(str::as_bytes), &self.surroundings.limits)?;
        if let Some(scratch) = scratch {
            scratch.collect(&self.surroundings.files, &mut execution)?;
        }
        Ok(execution)
    }

    fn command_line(&self, test: &T) -> Option<CommandLine> {
        let invocation = self.invocation(test, shell::SCRATCH);
        let line =
            |invocation: &Invocation| shell::line(invocation, self.surroundings.folder.as_deref(), self.has_scratch);
        let full = line(&invocation);
        Some(CommandLine { full, without_environment: line(&Invocation { env: Vec::new(), ..invocation }) })
    }
}
