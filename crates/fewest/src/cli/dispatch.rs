//! Finds the command that the words name, and runs it.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use super::outcome::{Failure, Verdict, within_reach};
use crate::cli;

/// The fewest tests that cover what matters
#[derive(Parser)]
#[command(name = "fewest", version, after_help = EXIT_CODES)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

// Building only the flags of the command that was named keeps the start quick, however many commands there are.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Write the fewest tests that cover a model's combinations, rules or transitions
    Gen(cli::generate::Arguments),
    /// Measure any suite against a model, and list what is missing
    Cover(cli::cover::Arguments),
    /// Find faults in the model itself
    Check(cli::check::Arguments),
    /// Run a suite against a command, compare with a reference, and name the cause of each failure
    Run(cli::run::Arguments),
    /// Compare two folders of results
    Compare(cli::compare::Arguments),
    /// Find the causes of the failures in a folder of results
    Shrink(cli::shrink::Arguments),
    /// Replace a baseline with newer results
    Accept(cli::accept::Arguments),
    /// Join the results of shards, and prove that no test is missing or doubled
    Merge(cli::merge::Arguments),
    /// Draw a folder of results as one HTML page, or sum it up in Markdown
    Report(cli::report::Arguments),
    /// Make a folder of results the next version of a shared baseline
    #[cfg(feature = "store")]
    Push(cli::store::push::Arguments),
    /// Copy a shared baseline into a folder
    #[cfg(feature = "store")]
    Pull(cli::store::pull::Arguments),
    /// List the versions of a shared baseline
    #[cfg(feature = "store")]
    Versions(cli::store::versions::Arguments),
    /// Keep a team's baselines, and show their reports
    #[cfg(feature = "store")]
    Serve(cli::store::serve::Arguments),
    /// Order any suite so that its failures come first, from coverage, past runs and a diff
    Order(cli::order::Arguments),
    /// Find the cheapest subset of a suite that has the same coverage
    Reduce(cli::reduce::Arguments),
    /// Measure how soon an order reveals known faults, or compare techniques on past builds
    Score(cli::score::Arguments),
    /// Record what each test of a Cargo project covers, under nextest
    Collect(cli::collect::Arguments),
    /// List the parameters and buses of an audio plugin
    #[cfg(feature = "audio")]
    Info(cli::audio::info::Arguments),
    /// Stand in for PICT, with its options, output and exit codes
    Pict,
    /// Print a script that completes commands and flags in a shell
    Completions(cli::manuals::CompletionArguments),
    /// Print a man page, or write them all into a folder
    Man(cli::manuals::ManArguments),
}

const EXIT_CODES: &str =
    "Exit codes: 0 all is well, 1 findings, 2 bad usage or input, 3 the job could not be finished.";

/// Does all that the program does. The first word is its name.
pub fn main(words: &[OsString]) -> ExitCode {
    let arguments = words.get(1..).unwrap_or_default();
    #[cfg(feature = "audio")]
    cli::audio::serve_if_worker(arguments);
    if let Some(code) = fewest::records::collect::stand_in(arguments) {
        return code;
    }
    if let Some(words) = cli::pict::arguments(words) {
        return cli::pict::run(words);
    }
    match Arguments::parse_from(words).command {
        Command::Pict => cli::pict::run(&[]),
        command => cli::outcome::exit_code(within_reach(|| run(command))),
    }
}

/// Runs a command for a caller in this process, and gives the data that it would print. Findings are no failure.
pub fn answer(arguments: &[OsString]) -> Result<Vec<u8>, Failure> {
    let parsed = Arguments::try_parse_from([&["fewest".into()], arguments].concat());
    let without_usage = |error: clap::Error| error.to_string().split("\n\n").take(1).collect();
    let command = parsed.map_err(|error| Failure::Diagnosed(without_usage(error)))?.command;
    let (outcome, heard) = cli::terminal::overhear(|| within_reach(|| run(command)));
    heard.remarks.iter().for_each(|remark| cli::terminal::say(remark));
    outcome.map(|_| heard.data)
}

fn run(command: Command) -> Result<Verdict, Failure> {
    match command {
        Command::Gen(arguments) => cli::generate::run(&arguments.settled()),
        Command::Cover(arguments) => cli::cover::run(&arguments),
        Command::Check(arguments) => cli::check::run(&arguments),
        Command::Run(arguments) => cli::run::run(&arguments.settled()),
        Command::Compare(arguments) => cli::compare::run(&arguments),
        Command::Shrink(arguments) => cli::shrink::run(&arguments),
        Command::Accept(arguments) => cli::accept::run(&arguments),
        Command::Merge(arguments) => cli::merge::run(&arguments),
        Command::Report(arguments) => cli::report::run(&arguments),
        #[cfg(feature = "store")]
        Command::Push(arguments) => cli::store::push::run(&arguments),
        #[cfg(feature = "store")]
        Command::Pull(arguments) => cli::store::pull::run(&arguments),
        #[cfg(feature = "store")]
        Command::Versions(arguments) => cli::store::versions::run(&arguments),
        #[cfg(feature = "store")]
        Command::Serve(arguments) => cli::store::serve::run(&arguments),
        Command::Order(arguments) => cli::order::run(&arguments),
        Command::Reduce(arguments) => cli::reduce::run(&arguments),
        Command::Score(arguments) => cli::score::run(arguments),
        Command::Collect(arguments) => cli::collect::run(&arguments),
        #[cfg(feature = "audio")]
        Command::Info(arguments) => cli::audio::info::run(&arguments),
        Command::Completions(arguments) => cli::manuals::completions(&arguments, Arguments::command()),
        Command::Man(arguments) => cli::manuals::man(&arguments, Arguments::command()),
        Command::Pict => Err(Failure::BadInput("`pict` must be the first word".to_owned())),
    }
}
