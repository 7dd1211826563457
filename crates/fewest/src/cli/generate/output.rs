//! Where `gen` writes, and in which format.

use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use fewest::model::SuiteFormat;

use crate::cli::destination::Destination;
use crate::cli::input::ModelFlags;
use crate::cli::machines::Diagram;
use crate::cli::outcome::Failure;
use crate::cli::pages::{PageFlags, Pages};

#[derive(clap::Args)]
pub struct OutputFlags {
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The suite's format [default: by the ending of FILE, or tsv]
    #[arg(long, value_name = "NAME", ignore_case = true, default_value_if("json", "true", "json"))]
    format: Option<Format>,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    #[command(flatten)]
    report: PageFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Tab-separated text
    #[value(alias = "text")]
    Tsv,
    /// Comma-separated text
    Csv,
    /// Typed values, and an id for each test
    Json,
    /// A table
    #[value(alias = "md")]
    Markdown,
    /// An Excel workbook
    Xlsx,
    /// A GitHub Actions matrix on one line
    #[value(aliases = ["matrix", "github-matrix", "github-actions", "gha"])]
    Github,
    /// DMN TCK test cases, for decision tables
    #[value(alias = "xml")]
    Tck,
    /// A state machine with its coverage, for Graphviz
    #[value(alias = "graphviz")]
    Dot,
    /// The same for Mermaid
    Mermaid,
}

impl OutputFlags {
    /// Finds out now whether the suite and the reports can be written.
    pub fn open(&self, model: &ModelFlags) -> Result<(Destination, Pages), Failure> {
        let output = self.output.as_deref();
        Ok((Destination::open_apart(output, model.files(), "the model")?, self.report.open(output)?))
    }

    /// Whether a table's tests are wanted as DMN TCK test cases.
    pub fn is_tck(&self) -> bool {
        let is_xml =
            self.output.as_deref().and_then(Path::extension).is_some_and(|own| own.eq_ignore_ascii_case("xml"));
        self.format.map_or(is_xml, |format| matches!(format, Format::Tck))
    }

    /// The diagram that is wanted in place of a machine's tests, if any.
    pub fn diagram(&self) -> Option<Diagram> {
        match self.format {
            Some(Format::Dot) => Some(Diagram::Dot),
            Some(Format::Mermaid) => Some(Diagram::Mermaid),
            Some(_) => None,
            None => self.output.as_deref().and_then(Diagram::of_ending),
        }
    }

    /// The flag decides, then the format of a suite that is being updated, then the file's ending.
    pub fn format(&self, destination: &Destination, in_place: Option<SuiteFormat>) -> Result<SuiteFormat, Failure> {
        let output = self.output.as_deref().unwrap_or(Path::new(""));
        let is_foreign = |ending: &str| output.extension().is_some_and(|own| own.eq_ignore_ascii_case(ending));
        let format = match self.format {
            Some(Format::Tsv) => SuiteFormat::Tsv,
            Some(Format::Csv) => SuiteFormat::Csv,
            Some(Format::Json) => SuiteFormat::Json,
            Some(Format::Markdown) => SuiteFormat::Markdown,
            Some(Format::Xlsx) => SuiteFormat::Xlsx,
            Some(Format::Github) => SuiteFormat::Github,
            Some(Format::Dot | Format::Mermaid) => {
                return Err(Failure::BadInput("diagrams are for state machines".to_owned()));
            }
            Some(Format::Tck) => return Err(Failure::BadInput("--format tck is for decision tables".to_owned())),
            None if ["xls", "xlsm", "ods", "gz", "xml", "yml", "yaml", "html"].into_iter().any(is_foreign) => {
                let endings = ".tsv, .csv, .json, .md or .xlsx";
                let message = format!("no format fits {}; end it in {endings}, or add --format", output.display());
                return Err(Failure::BadInput(message));
            }
            None => in_place.or_else(|| SuiteFormat::of_path(output)).unwrap_or_default(),
        };
        if format == SuiteFormat::Xlsx && matches!(destination, Destination::Stdout) && io::stdout().is_terminal() {
            return Err(Failure::BadInput("a workbook cannot be shown on a terminal; add -o FILE.xlsx".to_owned()));
        }
        Ok(format)
    }
}
