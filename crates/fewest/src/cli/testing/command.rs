//! The flags that say what runs, and the targets that they make.

use std::path::Path;
use std::time::Duration;

use fewest::model::{Part, Recipe, Space, Template};
use fewest::run::process::Limits;
use fewest::run::{Command, Files, Surroundings, Test};
use itertools::Itertools;

use crate::cli::flags::values::duration;
use crate::cli::outcome::{Failure, bad_input};
use crate::cli::terminal;
use crate::cli::wording::printable;

/// Programs that take a script after `-c`.
const SHELLS: [&str; 8] = ["sh", "bash", "dash", "ash", "ksh", "mksh", "zsh", "fish"];

/// What ends a quote, or starts a command or a redirection, in such a script.
const SHELL_SYNTAX: [char; 10] = ['$', '`', '\'', '"', ';', '&', '|', '<', '>', '\n'];

#[derive(clap::Args)]
#[command(next_help_heading = "What runs")]
pub struct CommandFlags {
    /// Run this in place of the command's first word, such as 'busybox sort'
    #[arg(long, value_name = "WORDS")]
    program: Option<String>,
    /// Compare with the same command with this in place of its first word, or with this other build of a plugin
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
    #[arg(index = 2, last = true, value_name = "COMMAND")]
    command: Vec<String>,
}

/// A command, and where it runs.
pub struct Setup {
    pub recipe: Recipe,
    pub surroundings: Surroundings,
    /// What stands for the command's first word in the target, and in the reference.
    program: Option<Vec<Template>>,
    against: Option<Vec<Template>>,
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
        let limits = self.limits(recipe.timeout)?;
        let folder = folder.filter(|folder| !["", "."].map(Path::new).contains(folder)).map(Path::to_owned);
        let words = |flag: &Option<String>| {
            flag.as_deref().map(|text| words_of_program(text, folder.is_some(), template)).transpose()
        };
        let (program, against) = (words(&self.program)?, words(&self.against)?);
        Ok(Setup { recipe, surroundings: Surroundings { folder, limits, files: Files::All }, program, against })
    }

    /// The limits, for a model that has this time limit.
    pub fn limits(&self, time: Option<Duration>) -> Result<Limits, Failure> {
        let time = self.timeout.or(time).unwrap_or(Limits::default().time);
        if time.is_zero() {
            return Err(Failure::BadInput("--timeout must be more than 0".to_owned()));
        }
        Ok(Limits { time, output: self.max_output.saturating_mul(1 << 20), ..Limits::default() })
    }

    /// The flags that only a command has a use for.
    #[cfg(feature = "audio")]
    pub fn for_commands(&self) -> [(&str, bool); 4] {
        [
            ("--program", self.program.is_some()),
            ("--env", !self.env.is_empty()),
            ("--stdin", self.stdin.is_some()),
            ("a command after `--`", !self.command.is_empty()),
        ]
    }

    /// The target and, with `--against`, its reference.
    pub fn targets<T: Test>(&self, setup: &Setup, tests: &[T]) -> Result<(Command, Option<Command>), Failure> {
        let reference = setup.against.as_deref().map(|words| setup.command(Some(words), tests));
        Ok((setup.command(setup.program.as_deref(), tests)?, reference.transpose()?))
    }
}

impl Setup {
    /// All the text and the places of the target's and the reference's commands.
    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        let programs = self.program.iter().chain(&self.against).flatten();
        self.recipe.parts().chain(programs.flat_map(|word| &word.0))
    }

    /// The parameters that the command has a place for.
    pub fn used_parameters(&self) -> Vec<usize> {
        let parameter = |part: &Part| if let Part::Value(parameter) = part { Some(*parameter) } else { None };
        self.parts().filter_map(parameter).sorted().dedup().collect()
    }

    fn command<T: Test>(&self, program: Option<&[Template]>, tests: &[T]) -> Result<Command, Failure> {
        let mut recipe = self.recipe.clone();
        if let Some(program) = program {
            recipe.command.splice(..1, program.iter().cloned());
            self.doubt_second_script(program);
        }
        refuse_values_as_code(&recipe.command, tests)?;
        Command::new(recipe, self.surroundings.clone(), tests).map_err(bad_input)
    }

    /// `--against 'python old.py' -- python new.py` runs `python old.py new.py`, which is hardly meant.
    fn doubt_second_script(&self, program: &[Template]) {
        let ([own, script, ..], [first, second, ..]) = (program, &self.recipe.command[..]) else { return };
        let folder = self.surroundings.folder.clone().unwrap_or_default();
        let is_file = |word: &&str| folder.join(word).is_file();
        if let [Some(own), Some(first), Some(script), Some(second)] = [own, first, script, second].map(Template::text)
            && own == first
            && [script, second].iter().all(is_file)
        {
            terminal::say(&printable(&format!(
                "warning: only the command's first word is replaced, so this runs `{own} {script} {second}`; \
                 if `{second}` is the script under test, make `{own} {second}` the words of --program"
            )));
        }
    }
}

/// The words of `--program` or `--against`, for a command that may run in another folder than the user's.
fn words_of_program(
    text: &str,
    runs_elsewhere: bool,
    template: impl Fn(&str) -> Result<Template, Failure>,
) -> Result<Vec<Template>, Failure> {
    // A path with spaces need not be quoted twice.
    let words = if Path::new(text).is_file() { Some(vec![text.into()]) } else { shlex::split(text) };
    let refusal = || Failure::BadInput(format!("`{text}` names no program, or leaves a quote open"));
    let words = words.filter(|words| !words.is_empty()).ok_or_else(refusal)?;
    let word = |(at, word): (usize, &String)| {
        let is_path = word.contains(std::path::is_separator) || at > 0 && word.contains('.');
        if !is_path || !Path::new(word).is_file() {
            return template(word);
        }
        let absolute = runs_elsewhere.then(|| std::path::absolute(word).ok()?.into_os_string().into_string().ok());
        Ok(Template::literal(absolute.flatten().unwrap_or_else(|| word.clone())))
    };
    words.iter().enumerate().map(word).collect()
}

/// A value inside the script of `sh -c` is read by that shell. A script that is nothing but a value is meant to be.
fn refuse_values_as_code<T: Test>(command: &[Template], tests: &[T]) -> Result<(), Failure> {
    let name = |word: &Template| Some(Path::new(word.text()?).file_name()?.to_str()?.to_owned());
    let is_shell = |word: &Template| name(word).is_some_and(|name| SHELLS.contains(&name.as_str()));
    let is_flag = |word: &Template| word.text().is_some_and(|text| text.starts_with('-'));
    let takes_script = |flag: &Template| {
        is_flag(flag) && flag.text().is_some_and(|text| !text.starts_with("--") && text.contains('c'))
    };
    let after_shell = command.iter().skip_while(|word| !is_shell(word));
    let script = after_shell.skip_while(|word| !takes_script(word)).find(|word| !is_flag(word));
    for part in script.filter(|script| script.0.len() > 1).into_iter().flat_map(|script| &script.0) {
        let &Part::Value(parameter) = part else { continue };
        if let Some(value) = tests.iter().map(|test| test.text(parameter)).find(|text| text.contains(SHELL_SYNTAX)) {
            return Err(Failure::BadInput(format!(
                "the shell would read the value `{}` as part of its script; \
                 pass it as an argument, as in: sh -c 'echo \"$1\"' sh {{name}}",
                printable(&value)
            )));
        }
    }
    Ok(())
}
