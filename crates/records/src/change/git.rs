//! Asks git what has changed.

use std::process::{Command, Stdio};

use fewest_model::Diagnostic;

use super::diff::{self, FileDiff};

/// Overrides the settings that would change the form of a diff.
const DIFF: [&str; 10] = [
    "diff",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--no-relative",
    "--submodule=short",
    "--find-renames",
    "--unified=0",
    "--src-prefix=a/",
    "--dst-prefix=b/",
];

/// Stands for the files as they are now, committed or not.
pub(crate) const NOW: &str = "now";

pub(crate) fn output(arguments: &[&str]) -> Result<Vec<u8>, String> {
    let ran = Command::new("git").args(arguments).env("GIT_OPTIONAL_LOCKS", "0").stdin(Stdio::null()).output();
    let ran = ran.map_err(|error| format!("git cannot be started: {error}"))?;
    let complaint = || String::from_utf8_lossy(&ran.stderr).lines().next().unwrap_or_default().to_owned();
    if ran.status.success() { Ok(ran.stdout) } else { Err(complaint()) }
}

pub(crate) fn line(arguments: &[&str]) -> Result<String, String> {
    output(arguments).map(|text| String::from_utf8_lossy(&text).trim().to_owned())
}

/// The full name of a commit, which unlike the user's text cannot be taken for an option.
pub(crate) fn commit(revision: &str) -> Result<String, Diagnostic> {
    let revision = if revision.is_empty() { "HEAD" } else { revision };
    line(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])
        .map_err(|why| Diagnostic::error(format!("`{revision}` is neither a file nor a commit")).with_help(why))
}

/// The two ends of `REV`, `OLD..NEW` or `OLD...NEW`. Without a second, the files as they are now are meant.
pub(crate) fn ends(revisions: &str) -> Result<(String, Option<String>), Diagnostic> {
    if let Some((old, new)) = revisions.split_once("...") {
        let (old, new) = (commit(old)?, commit(new)?);
        let base = line(&["merge-base", &old, &new]).map_err(|_| {
            Diagnostic::error(format!("the ends of `{revisions}` have no commit in common"))
                .with_help("fetch more history")
        })?;
        return Ok((base, Some(new)));
    }
    match revisions.split_once("..") {
        Some((old, new)) => Ok((commit(old)?, Some(commit(new)?))),
        None => Ok((commit(revisions)?, None)),
    }
}

/// The diff for these commits and options.
pub(crate) fn diff(arguments: &[&str]) -> Result<Vec<FileDiff>, Diagnostic> {
    let text = output(&[&DIFF[..], arguments, &["--"]].concat())
        .map_err(|why| Diagnostic::error(format!("git diff failed: {why}")))?;
    diff::parse("the output of git diff", &text)
}
