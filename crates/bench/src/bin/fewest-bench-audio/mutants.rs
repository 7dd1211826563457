//! Builds a program and its mutants as LV2 plugins. Needs `cc` and universalmutator.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

pub const PROGRAMS: [(&str, &str); 3] = [
    ("equalizer", include_str!("../../../audio/equalizer.c")),
    ("compressor", include_str!("../../../audio/compressor.c")),
    ("synthesizer", include_str!("../../../audio/synthesizer.c")),
];

/// Mutants that would not pass a maker's compiler are no regressions.
const FLAGS: [&str; 7] = [
    "-O1",
    "-s",
    "-fPIC",
    "-I.",
    "-Werror=implicit-function-declaration",
    "-Werror=int-conversion",
    "-Werror=return-type",
];

fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().with_context(|| format!("cannot run {:?}", command.get_program()))?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(output.stdout)
}

/// The lines inside functions, each with its number.
fn body(program: &str) -> impl Iterator<Item = (&str, usize)> {
    let functions = program.lines().zip(1..).skip_while(|line| !line.0.starts_with("const Program"));
    functions.filter(|(line, _)| line.starts_with(' ') && line.contains([';', '{']))
}

/// The number of statements, and the sum of the functions' cyclomatic complexities.
pub fn complexity(program: &str) -> (usize, usize) {
    let marks = ["?", "for (", "while (", "if (", "&&", "||"];
    let branches: usize = body(program).flat_map(|line| marks.map(|mark| line.0.matches(mark).count())).sum();
    (body(program).count(), branches + program.lines().filter(|&line| line == "}").count())
}

/// The original, and then `count` mutants that compile to code of their own, from one half of all.
///
/// What `folder` holds of the same program is used again.
pub fn build(folder: &Path, program: &str, mutator: &Path, is_for_tuning: bool, count: usize) -> Result<Vec<PathBuf>> {
    let files = [
        ("program.c", program),
        ("program.h", include_str!("../../../audio/program.h")),
        ("wrapper.c", include_str!("../../../audio/wrapper.c")),
        ("lines", &body(program).map(|line| line.1).join("\n")),
    ];
    let folder = &folder.join(&blake3::hash(files.map(|file| file.1).concat().as_bytes()).to_hex()[..8]);
    let compile = |words: &[&str]| output_of(Command::new("cc").current_dir(folder).args(FLAGS).args(words));
    if !folder.join("describe").exists() {
        fs::create_dir_all(folder.join("mutants"))?;
        files.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
        let flags = ["program.c", "--noCheck", "--lines", "lines", "--mutantDir", "mutants"];
        output_of(Command::new(mutator).current_dir(folder).args(flags))?;
        compile(&["-c", "wrapper.c"])?;
        compile(&["-DDESCRIBE", "wrapper.c", "program.c", "-lm", "-o", "describe"])?;
    }
    let manifest = output_of(&mut Command::new(folder.join("describe")))?;
    let bundle = |source: &str| {
        let path = folder.join(source).with_extension("lv2");
        let library = path.join("plugin.so");
        if !path.join("manifest.ttl").exists() {
            fs::create_dir_all(&path)?;
            let link = ["-shared", "-Wl,--no-undefined", source, "wrapper.o", "-lm", "-o", &library.to_string_lossy()];
            let compiled = compile(&link);
            fs::write(path.join("manifest.ttl"), &manifest)?;
            compiled?;
        }
        anyhow::Ok((fs::read(library)?, path))
    };
    let (binary, original) = bundle("program.c")?;
    let mut seen = HashSet::from([binary]);
    let sources = (0..).map(|number| format!("mutants/program.mutant.{number}.c"));
    let sources = sources.take_while(|source| folder.join(source).exists());
    let shuffled = sources.map(|source| (*blake3::hash(source.as_bytes()).as_bytes(), source)).sorted();
    let half = shuffled.filter(|(hash, _)| (hash[31] % 2 == 0) == is_for_tuning);
    let built = half.filter_map(|(_, source)| bundle(&source).ok());
    let mutants = built.filter_map(|(binary, path)| seen.insert(binary).then_some(path)).take(count);
    Ok([original].into_iter().chain(mutants).collect())
}
