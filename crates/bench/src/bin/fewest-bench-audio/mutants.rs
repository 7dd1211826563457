//! Builds a Faust program and mutants of its C as LV2 plugins. Needs `faust`, `cc` and universalmutator.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

pub const PROGRAMS: [(&str, &str); 3] = [
    ("equalizer", include_str!("../../../audio/equalizer.dsp")),
    ("compressor", include_str!("../../../audio/compressor.dsp")),
    ("synthesizer", include_str!("../../../audio/synthesizer.dsp")),
];

pub struct Family {
    pub original: PathBuf,
    pub mutants: Vec<PathBuf>,
    /// Of the function that processes sound.
    pub lines: usize,
    pub cyclomatic_complexity: usize,
}

fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output().with_context(|| format!("cannot run {:?}", command.get_program()))?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(output.stdout)
}

fn compile(folder: &Path, source: &str, flags: &[&str], output: &Path) -> Result<()> {
    let mut command = Command::new("cc");
    command.current_dir(folder).args(["-O1", "-s", "-w", "-Werror=implicit-function-declaration", "wrapper.c"]);
    output_of(command.arg(format!("-DPROGRAM=\"{source}\"")).args(flags).args(["-lm", "-o"]).arg(output)).map(drop)
}

/// Takes `count` mutants that compile to code of their own from one half of all. What `folder` holds is used again.
pub fn build(folder: &Path, program: &str, mutator: &Path, is_for_tuning: bool, count: usize) -> Result<Family> {
    let is_new = !folder.join("describe").exists();
    if is_new {
        fs::create_dir_all(folder.join("mutants"))?;
        fs::write(folder.join("program.dsp"), program)?;
        fs::write(folder.join("wrapper.c"), include_str!("../../../audio/wrapper.c"))?;
        output_of(Command::new("faust").current_dir(folder).args(["-lang", "c", "program.dsp", "-o", "program.c"]))?;
    }
    let code = fs::read_to_string(folder.join("program.c"))?;
    let body = code.lines().zip(1..).skip_while(|line| !line.0.starts_with("void computemydsp")).skip(1);
    let body = body.take_while(|line| line.0 != "}").filter(|line| line.0.contains(';')).collect_vec();
    if is_new {
        fs::write(folder.join("lines"), body.iter().map(|line| line.1).join("\n"))?;
        let flags = ["program.c", "--noCheck", "--lines", "lines", "--mutantDir", "mutants"];
        output_of(Command::new(mutator).current_dir(folder).args(flags))?;
        compile(folder, "program.c", &["-DDESCRIBE"], &folder.join("describe"))?;
    }
    let manifest = output_of(&mut Command::new(folder.join("describe")))?;
    let bundle = |source: &str| {
        let path = folder.join(source).with_extension("lv2");
        if !path.exists() {
            fs::create_dir(&path)?;
            fs::write(path.join("manifest.ttl"), &manifest)?;
            compile(folder, source, &["-shared", "-fPIC", "-Wl,--no-undefined"], &path.join("plugin.so"))?;
        }
        anyhow::Ok((fs::read(path.join("plugin.so"))?, path))
    };
    let (binary, original) = bundle("program.c")?;
    let mut seen = HashSet::from([binary]);
    let sources = (0..).map(|number| format!("mutants/program.mutant.{number}.c"));
    let sources = sources.take_while(|source| folder.join(source).exists());
    let shuffled = sources.map(|source| (*blake3::hash(source.as_bytes()).as_bytes(), source)).sorted();
    let half = shuffled.filter(|(hash, _)| (hash[31] % 2 == 0) == is_for_tuning);
    let built = half.filter_map(|(_, source)| bundle(&source).ok());
    let mutants = built.filter_map(|(binary, path)| seen.insert(binary).then_some(path)).take(count).collect();
    let branches =
        |line: &str| ["?", "for (", "if (", "&&", "||"].iter().map(|mark| line.matches(mark).count()).sum::<usize>();
    let cyclomatic_complexity = 1 + body.iter().map(|line| branches(line.0)).sum::<usize>();
    Ok(Family { original, mutants, lines: body.len(), cyclomatic_complexity })
}
