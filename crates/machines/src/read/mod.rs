//! Finds the machines in a file or a folder.

mod graphwalker;
mod scxml;

use std::path::{Path, PathBuf};

use fewest_model::{Diagnostic, Diagnostics, Source, ending};
use itertools::Itertools;
use walkdir::WalkDir;

use crate::machine::Machine;

/// How many levels of a folder are searched.
const DEEPEST: usize = 8;

/// A format of state machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Format {
    /// Art, Papyrus-RT or RSA-RTE.
    UmlRt,
    /// W3C SCXML.
    Scxml,
    /// GraphWalker's JSON.
    GraphWalker,
}

impl Format {
    /// The format of a file, by its ending or else its content, if it holds a machine.
    pub fn of(name: &str, bytes: &[u8]) -> Option<Format> {
        match &*ending(name) {
            "scxml" => return Some(Format::Scxml),
            "art" | "uml" | "emx" | "efx" => return Some(Format::UmlRt),
            _ => {}
        }
        let head = Source::start_of(bytes, 16 << 10);
        match head.as_bytes().first()? {
            b'<' if head.contains("<scxml") => Some(Format::Scxml),
            b'{' if head.contains("\"models\"") && (head.contains("\"vertices\"") || !head.contains("\"nodes\"")) => {
                Some(Format::GraphWalker)
            }
            _ => None,
        }
    }
}

/// The files in a folder and below that hold machines or belong to them. Links and hidden folders are not followed.
pub fn files(folder: &Path) -> Vec<(PathBuf, Format)> {
    let entries = WalkDir::new(folder).max_depth(DEEPEST).sort_by_file_name().into_iter();
    let entries = entries.filter_entry(|own| own.depth() == 0 || !own.file_name().to_string_lossy().starts_with('.'));
    let format = |path: PathBuf| {
        let name = path.to_string_lossy();
        let needs_content = matches!(&*ending(&*name), "json" | "xml");
        let bytes = if needs_content { fewest_model::read_bytes(&path).ok()? } else { Vec::new() };
        Format::of(&name, &bytes).map(|format| (path.clone(), format))
    };
    entries
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .filter_map(|entry| format(entry.into_path()))
        .collect()
}

/// The machines of a file or a folder.
#[derive(Clone, Debug, Default)]
pub struct Model {
    /// At least one, each with a name of its own.
    pub machines: Vec<Machine>,
    /// The names of the machines that [`Model::pick`] dropped.
    pub left_out: Vec<String>,
    /// What was passed over, and why.
    pub warnings: Vec<Diagnostic>,
}

impl Model {
    /// Reads a file, or all files in a folder.
    pub fn read(path: &Path, format: Option<Format>) -> Result<Model, Diagnostics> {
        if !path.is_dir() {
            return Model::decode(path, &fewest_model::read_bytes(path)?, format);
        }
        let (files, mut model) = (files(path), Model::default());
        for own in files.iter().map(|file| file.1).unique().filter(|&own| format.is_none_or(|format| format == own)) {
            let paths = files.iter().filter(|file| file.1 == own).map(|file| &file.0);
            model.add(&paths.map(|path| Source::read(path)).collect::<Result<Vec<_>, _>>()?, own, Some(path))?;
        }
        model.checked(&path.display().to_string())
    }

    /// Reads a file whose content is at hand. It may name other files only within its folder.
    pub fn decode(path: &Path, bytes: &[u8], format: Option<Format>) -> Result<Model, Diagnostics> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        Model::of_source(Source::decode(path.display().to_string(), bytes)?, format, Some(folder))
    }

    /// Reads a text, which can name no other files.
    pub fn parse(source: Source, format: Option<Format>) -> Result<Model, Diagnostics> {
        Model::of_source(source, format, None)
    }

    fn of_source(source: Source, format: Option<Format>, folder: Option<&Path>) -> Result<Model, Diagnostics> {
        let (name, mut model) = (source.name().to_owned(), Model::default());
        let format = format.or_else(|| Format::of(&name, source.text().as_bytes()));
        let format = format.ok_or_else(|| Diagnostic::error(format!("{name} is in no format of state machines")))?;
        model.add(&[source], format, folder)?;
        model.checked(&name)
    }

    fn add(&mut self, sources: &[Source], format: Format, folder: Option<&Path>) -> Result<(), Diagnostics> {
        self.machines.extend(match format {
            Format::UmlRt => crate::umlrt::read(sources, folder, &mut self.warnings)?,
            Format::Scxml => sources.iter().map(|source| scxml::read(source, folder)).try_collect()?,
            Format::GraphWalker => vec![graphwalker::read(sources)?],
        });
        Ok(())
    }

    fn checked(mut self, name: &str) -> Result<Model, Diagnostics> {
        if self.machines.is_empty() {
            self.warnings.push(Diagnostic::error(format!("{name} holds no state machine")));
            return Err(Diagnostics(self.warnings));
        }
        let mut names = Names::default();
        self.machines.iter_mut().for_each(|machine| machine.name = names.unique(&machine.name));
        Ok(self)
    }

    /// Keeps only the machine of this name.
    pub fn pick(&mut self, name: &str) -> Result<(), Diagnostic> {
        let names = || self.machines.iter().map(|machine| &*machine.name);
        let at = names().position(|own| own == name).or_else(|| names().position(|own| own.eq_ignore_ascii_case(name)));
        let missing = || Diagnostic::error(format!("no capsule with a state machine is called `{name}`"));
        let at = at.ok_or_else(|| missing().with_nearest(name, names()))?;
        let picked = vec![self.machines.remove(at)];
        self.left_out = std::mem::replace(&mut self.machines, picked).into_iter().map(|other| other.name).collect();
        Ok(())
    }
}

/// The name of a file without its folder and ending.
fn stem(source: &Source) -> String {
    Path::new(source.name()).file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// Hands out names that differ from each other.
#[derive(Default)]
pub(crate) struct Names(rustc_hash::FxHashMap<String, usize>);

impl Names {
    /// `name` the first time, and then `name#2`, `name#3` and so on.
    pub fn unique(&mut self, name: &str) -> String {
        match *self.0.entry(name.to_owned()).and_modify(|count| *count += 1).or_insert(1) {
            1 => name.to_owned(),
            count => self.unique(&format!("{name}#{count}")),
        }
    }
}
