//! The flags that say what runs, and the targets that they make.

use std::path::{Path, PathBuf};
use std::time::Duration;

use fewest::model::{Part, Recipe, Space, Template};
use fewest::run::process::Limits;
use fewest::run::{Command, Files, Surroundings, Test};
use itertools::Itertools;

use crate::cli::generate::duration;
use crate::cli::outcome::Failure;

#[derive(clap::Args)]
#[command(next_help_heading = "What runs")]
pub struct CommandFlags {
    /// Run this in place of the command's first word, such as 'busybox sort'
    #[arg(long, value_name = "WORDS")]
    program: Option<String>,
    /// Compare with the same command with this in place of its first word
    #[arg(long, value_name = "WORDS")]
    pub against: Option<String>,
    /// Set a variable, such as MODE={mode}; may be repeated
    #[arg(long, value_name = "NAME=TEXT")]
    env: Vec<String>,
    /// Put this on standard input, such as '{query}'
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    stdin: Option<String>,
    /// End a test and all its processes after this long [default: the model's, or 60s]
    #[arg(long, value_name = "DURATION", value_parser = duration)]
    timeout: Option<Duration>,
    /// End a test that writes more than this many MiB to a stream
    #[arg(long, value_name = "MIB", default_value_t = Limits::default().output >> 20)]
    max_output: u64,
    /// The command, with {name} for a value and {scratch} for an empty folder [default: the model's]
    #[arg(last = true, value_name = "COMMAND")]
    command: Vec<String>,
}

/// A command, and where it runs.
pub struct Setup {
    pub recipe: Recipe,
    pub surroundings: Surroundings,
}

impl CommandFlags {
    /// Lays the flags over the recipe of the model at `path`, whose parameters are those of `space`.
    pub fn setup(&self, mut recipe: Recipe, space: &Space, path: &Path) -> Result<Setup, Failure> {
        let template = |text: &str| {
            Template::parse(text, space).map_err(|mut error| {
                error.message = format!("in `{text}`: {}", error.message);
                Failure::Diagnosed(error.to_string())
            })
        };
        let mut folder = None;
        if !self.command.is_empty() {
            recipe.command = self.command.iter().map(|word| template(word)).try_collect()?;
        } else if !recipe.command.is_empty() {
            folder = if path.is_dir() { Some(path) } else { path.parent() };
        } else if self.program.is_some() {
            recipe.command = vec![Template::literal("")];
        } else {
            let cure = "give one after `--`, as in `-- ./check.sh {name}`, or as `command` in a TOML model";
            return Err(Failure::BadInput(format!("there is no command to run; {cure}")));
        }
        for variable in &self.env {
            let refusal = || Failure::BadInput(format!("--env takes NAME=TEXT, not `{variable}`"));
            let (name, text) = variable.split_once('=').filter(|named| !named.0.is_empty()).ok_or_else(refusal)?;
            recipe.env.retain(|own| own.0 != name);
            recipe.env.push((name.to_owned(), template(text)?));
        }
        recipe.stdin = self.stdin.as_deref().map(template).transpose()?.or(recipe.stdin);
        let time = self.timeout.or(recipe.timeout).unwrap_or(Limits::default().time);
        if time.is_zero() {
            return Err(Failure::BadInput("--timeout must be more than 0".to_owned()));
        }
        let limits = Limits { time, output: self.max_output.saturating_mul(1 << 20), ..Limits::default() };
        let folder = folder.filter(|folder| !["", "."].map(Path::new).contains(folder)).map(Path::to_owned);
        Ok(Setup { recipe, surroundings: Surroundings { folder, limits, files: Files::All } })
    }

    /// The target and, with `--against`, its reference.
    pub fn targets<T: Test>(&self, setup: &Setup, tests: &[T]) -> Result<(Command, Option<Command>), Failure> {
        let reference = self.against.as_deref().map(|words| setup.command(Some(words), tests));
        Ok((setup.command(self.program.as_deref(), tests)?, reference.transpose()?))
    }
}

impl Setup {
    /// The parameters that the command has a place for.
    pub fn used_parameters(&self) -> Vec<usize> {
        let parameter = |part: &Part| if let Part::Value(parameter) = part { Some(*parameter) } else { None };
        self.recipe.parts().filter_map(parameter).sorted().dedup().collect()
    }

    fn command<T: Test>(&self, program: Option<&str>, tests: &[T]) -> Result<Command, Failure> {
        let mut recipe = self.recipe.clone();
        if let Some(program) = program {
            // A path with spaces need not be quoted twice.
            let words = if Path::new(program).is_file() { Some(vec![program.into()]) } else { shlex::split(program) };
            let refusal = || Failure::BadInput(format!("`{program}` names no program, or leaves a quote open"));
            let words = words.filter(|words| !words.is_empty()).ok_or_else(refusal)?;
            let words = words.into_iter().enumerate().map(|(at, word)| self.seen_from_folder(word, at == 0));
            recipe.command.splice(..1, words.map(Template::literal));
        }
        Command::new(recipe, self.surroundings.clone(), tests).map_err(|error| Failure::BadInput(error.to_string()))
    }

    /// A file that the user names on the command line is in the user's folder, though the command runs in the model's.
    fn seen_from_folder(&self, word: String, is_program: bool) -> String {
        let is_path = word.contains(std::path::is_separator) || !is_program && word.contains('.');
        let file =
            Some(PathBuf::from(&word)).filter(|path| is_path && path.is_file() && self.surroundings.folder.is_some());
        file.and_then(|path| std::path::absolute(path).ok()?.into_os_string().into_string().ok()).unwrap_or(word)
    }
}
