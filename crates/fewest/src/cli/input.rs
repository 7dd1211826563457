//! The flags that name a model, and reading one of any kind.

use std::path::{Path, PathBuf};

use fewest::model::{
    Diagnostics, Grid, Model, Source, Space, Syntax, decode_model, is_workbook, model_file, model_of_grids, read_bytes,
};
use fewest::{machines, mcdc, tables};
use itertools::Itertools;

use super::flags::refuse;
use super::machines::MachineFlags;
use super::outcome::{Failure, diagnosed};
use super::{flaws, terminal};

#[derive(clap::Args)]
#[command(next_help_heading = None::<&str>)]
pub struct ModelFlags {
    /// A PICT, ACTS, CTWedge, CASA, DIMACS or TOML model, a sheet of parameters, decision tables in DMN, JDM or a sheet, state machines in SCXML, GraphWalker or UML-RT, Boolean formulas (.bool), or an audio plugin; `-` is standard input
    #[arg(index = 1, value_name = "MODEL")]
    pub path: PathBuf,
    /// The model's syntax: pict, acts, ctwedge, casa, dimacs, toml, sheet, dmn, jdm, table, scxml, graphwalker, uml-rt or bool [default: by its ending or content]
    #[arg(long, value_name = "NAME")]
    from: Option<Reader>,
    #[command(flatten)]
    pub machines: MachineFlags,
    #[cfg(feature = "audio")]
    #[command(flatten)]
    pub plugin: super::audio::PluginFlags,
}

/// A syntax of any kind of model.
#[derive(Clone, Copy)]
pub enum Reader {
    Parameters(Syntax),
    Tables(tables::Format),
    Machines(machines::read::Format),
    Formulas,
}

/// A model of any kind. Each command has a branch for each.
#[allow(clippy::large_enum_variant, reason = "there is one for the whole process")]
pub enum AnyModel {
    Parameters(Model),
    Tables(tables::Model),
    Machines(machines::read::Model),
    Formulas(mcdc::Formulas),
    /// Tests of Rust code, with the decisions that they evaluated.
    Measured(mcdc::Suite),
}

impl Reader {
    /// The reader that a file's ending or content asks for, unless it is a model of parameters.
    pub fn of(path: &Path, bytes: &[u8]) -> Option<Reader> {
        // Standard input has no ending to say that it is a sheet, which may hold a decision table.
        let is_sheet = path == "-" && Source::decode("-", bytes).is_ok_and(|own| Syntax::of(&own) == Syntax::Sheet);
        let name = if is_sheet { "-.csv".to_owned() } else { path.display().to_string() };
        let reader = mcdc::Formulas::is_file(path).then_some(Reader::Formulas);
        let reader = reader.or_else(|| machines::read::Format::of(&name, bytes).map(Reader::Machines));
        reader.or_else(|| tables::Format::of(&name, bytes).map(Reader::Tables))
    }
}

impl std::str::FromStr for Reader {
    type Err = String;

    fn from_str(name: &str) -> Result<Reader, String> {
        match name.to_lowercase().as_str() {
            "dmn" => Ok(Reader::Tables(tables::Format::Dmn)),
            "jdm" => Ok(Reader::Tables(tables::Format::Jdm)),
            "table" => Ok(Reader::Tables(tables::Format::Sheet)),
            "scxml" => Ok(Reader::Machines(machines::read::Format::Scxml)),
            "graphwalker" => Ok(Reader::Machines(machines::read::Format::GraphWalker)),
            "uml-rt" | "umlrt" | "art" | "papyrus-rt" | "emx" => Ok(Reader::Machines(machines::read::Format::UmlRt)),
            "bool" => Ok(Reader::Formulas),
            _ => name.parse().map(Reader::Parameters).map_err(|error: String| {
                format!("{error}\nother kinds of model are dmn, jdm, table, scxml, graphwalker, uml-rt and bool")
            }),
        }
    }
}

impl ModelFlags {
    pub fn new(path: PathBuf, from: Option<Reader>) -> ModelFlags {
        ModelFlags {
            path,
            from,
            machines: MachineFlags::default(),
            #[cfg(feature = "audio")]
            plugin: Default::default(),
        }
    }

    #[cfg(feature = "audio")]
    pub fn with_plugin(self, plugin: super::audio::PluginFlags) -> ModelFlags {
        ModelFlags { plugin, ..self }
    }

    /// Whether the model is an audio plugin.
    pub fn is_plugin(&self) -> bool {
        #[cfg(feature = "audio")]
        return self.from.is_none() && super::audio::is_meant(&self.path);
        #[cfg(not(feature = "audio"))]
        false
    }

    /// Reads the model and shows its warnings. The file is read once, as it may be a pipe.
    pub fn read(&self) -> Result<AnyModel, Failure> {
        let mut model = self.read_whole()?;
        match (&mut model, &self.machines.capsule) {
            (AnyModel::Machines(model), Some(name)) => model.pick(name).map_err(diagnosed)?,
            (AnyModel::Machines(_), None) => {}
            _ => refuse(&self.machines.given(), "is for state machines")?,
        }
        Ok(model)
    }

    /// The files of a folder that holds state machines, and no model of parameters.
    fn machine_files(&self) -> Vec<PathBuf> {
        let is_meant =
            matches!(self.from, Some(Reader::Machines(_))) || self.from.is_none() && !model_file(&self.path).is_file();
        let files = (is_meant && self.path.is_dir()).then(|| machines::read::files(&self.path));
        files.into_iter().flatten().map(|file| file.0).collect()
    }

    fn read_whole(&self) -> Result<AnyModel, Failure> {
        #[cfg(feature = "audio")]
        if let Some(model) = self.plugin.read(&self.path, self.is_plugin())? {
            return Ok(AnyModel::Parameters(model));
        }
        if self.from.is_none() && mcdc::Suite::is_recording(&self.path) {
            return mcdc::Suite::read_recording(&self.path).map(AnyModel::Measured).map_err(diagnosed);
        }
        if !self.machine_files().is_empty() {
            let format = if let Some(Reader::Machines(format)) = self.from { Some(format) } else { None };
            let model = machines::read::Model::read(&self.path, format).map_err(diagnosed)?;
            terminal::say(&model.warnings.iter().join("\n\n"));
            return Ok(AnyModel::Machines(model));
        }
        let path = model_file(&self.path);
        let bytes = read_bytes(&path).map_err(diagnosed)?;
        let name = path.display().to_string();
        let source = || Source::decode(&name, &bytes);
        if self.from.is_none() && mcdc::Suite::is_file(&bytes) {
            return source().and_then(|own| mcdc::Suite::parse(&own)).map(AnyModel::Measured).map_err(diagnosed);
        }
        let model = match self.from.or_else(|| (!is_workbook(&bytes)).then(|| Reader::of(&path, &bytes))?) {
            Some(Reader::Machines(format)) => {
                machines::read::Model::decode(&path, &bytes, Some(format)).map(AnyModel::Machines)
            }
            Some(Reader::Formulas) => mcdc::Formulas::parse(&source().map_err(diagnosed)?).map(AnyModel::Formulas),
            Some(Reader::Tables(format)) => tables::Model::decode(&name, &bytes, Some(format)).map(AnyModel::Tables),
            Some(Reader::Parameters(syntax)) => decode_model(&path, &bytes, Some(syntax)).map(AnyModel::Parameters),
            None if is_workbook(&bytes) => of_workbook(&name, &bytes),
            None if name == "-" && source().is_ok_and(|own| may_be_csv(&own)) => {
                let cure = "add --from sheet, --from table or --from pict";
                return Err(Failure::BadInput(format!("standard input may be CSV or a PICT model; {cure}")));
            }
            None => decode_model(&path, &bytes, None).map(AnyModel::Parameters),
        };
        let model = model.map_err(diagnosed)?;
        let warnings = match &model {
            AnyModel::Parameters(model) => &model.warnings,
            AnyModel::Tables(model) => &model.warnings,
            AnyModel::Machines(model) => &model.warnings,
            AnyModel::Formulas(_) | AnyModel::Measured(_) => return Ok(model),
        };
        terminal::say(&warnings.iter().join("\n\n"));
        Ok(model)
    }

    /// Every file that may be part of the model: a folder holds its model, and a CASA model comes as a pair.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        let pair = ["constraints", "model", "citmodel"].map(|ending| self.path.with_extension(ending));
        [self.path.clone(), self.path.join("fewest.toml")].into_iter().chain(pair).chain(self.machine_files())
    }

    /// A report on this model, with nothing below its headline.
    pub fn page(&self, command: &str, headline: &str, is_well: bool) -> fewest::report::Page {
        fewest::report::Page::new(command, &self.path.display().to_string(), headline, is_well)
    }

    /// The refusal of a model that allows no test at all.
    pub fn contradiction(&self, space: &Space) -> Failure {
        flaws::contradiction(space, &self.path.display().to_string(), "--step lists more, and --method sobol draws any")
    }
}

/// The model at `path` if it is one of parameters, and no plugin.
pub fn read_parameters(path: PathBuf, from: Option<&str>) -> Result<Option<Model>, Failure> {
    let flags = ModelFlags::new(path, from.map(str::parse).transpose().map_err(Failure::BadInput)?);
    Ok(match (!flags.is_plugin()).then(|| flags.read()).transpose()? {
        Some(AnyModel::Parameters(model)) => Some(model),
        _ => None,
    })
}

/// Only its cells tell what a workbook holds. They are slow to unpack, so that is done once.
fn of_workbook(name: &str, bytes: &[u8]) -> Result<AnyModel, Diagnostics> {
    let grids = Grid::decode_all(name, bytes)?;
    match tables::Model::of_grids(name, &grids) {
        Some(model) => model.map(AnyModel::Tables),
        None => model_of_grids(&grids).map(AnyModel::Parameters),
    }
}

/// PICT allows a comma in place of the colon, so it would read CSV as some other model. Only an ending tells them apart.
fn may_be_csv(source: &Source) -> bool {
    let lines = source.text().lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let has_comma_first = |line: &str| line.split_once(',').is_some_and(|(before, _)| !before.contains(':'));
    Syntax::of(source) == Syntax::Pict && lines.take(2).any(has_comma_first)
}
