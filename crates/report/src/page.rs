//! All that a report shows, and its JSON.

use serde::{Deserialize, Serialize};

use crate::{Section, frame, markdown};

/// The version of a page's JSON, and of the JSON that pages are made from.
pub(crate) const VERSION: u64 = 1;

/// A report.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Page {
    /// The command that it comes from, such as `gen`.
    pub command: String,
    /// The name of the model or the folder.
    pub subject: String,
    /// The result in one line.
    pub headline: String,
    /// Whether there are no findings.
    #[serde(rename = "well")]
    pub is_well: bool,
    /// The parts of a bar below the headline.
    pub shares: Vec<Share>,
    /// Reasons to doubt the result, and what the page leaves out.
    pub warnings: Vec<String>,
    /// The body, the most important first.
    pub sections: Vec<Section>,
}

/// A part of a whole.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Share {
    /// What follows its number, such as `pass`.
    pub name: String,
    /// Its size.
    pub count: u64,
    /// Its colour.
    pub tone: Tone,
}

/// How good something is. Words always say the same as the colour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Tone {
    /// As it should be.
    Good,
    /// A fault.
    Bad,
    /// Perhaps a fault.
    Doubtful,
    /// Neither.
    #[default]
    Plain,
}

/// Why no page can be made. Each message is the rest of a sentence about the folder or file.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs)]
pub enum Error {
    #[error("holds an unfinished run; repeat its command to finish it")]
    Unfinished,
    #[error("holds no report; give a folder of results, the JSON of `run --json`, or that of `--report FILE.json`")]
    NoReport,
    #[error("is of version {0}, and this program reads version {VERSION}")]
    Version(u64),
    #[error("is damaged: {file}: {reason}")]
    Damaged { file: &'static str, reason: String },
    #[error("cannot be read: {0}")]
    Io(#[from] std::io::Error),
}

#[derive(Serialize, Deserialize)]
struct Versioned<P> {
    version: u64,
    page: P,
}

impl Tone {
    pub(crate) fn class(self) -> &'static str {
        match self {
            Tone::Good => "good",
            Tone::Bad => "bad",
            Tone::Doubtful => "doubtful",
            Tone::Plain => "plain",
        }
    }
}

impl Page {
    /// A page with nothing below its headline.
    pub fn new(command: &str, subject: &str, headline: &str, is_well: bool) -> Page {
        let [command, subject, headline] = [command, subject, headline].map(|own| own.replace('\n', "; "));
        Page { command, subject, headline, is_well, ..Page::default() }
    }

    /// Appends a section, unless it has nothing to show.
    pub fn add(&mut self, section: impl Into<Section>) {
        self.sections.extend(Some(section.into()).filter(|section| !section.drawing().is_empty()));
    }

    /// Appends a part to the bar, unless it is none.
    pub fn add_share(&mut self, name: &str, count: u64, tone: Tone) {
        self.shares.extend((count > 0).then(|| Share { name: name.to_owned(), count, tone }));
    }

    /// Makes the bar one of what is covered and what is not.
    pub fn add_coverage(&mut self, covered: u64, required: u64) {
        self.add_share("covered", covered, Tone::Good);
        self.add_share("missing", required.saturating_sub(covered), Tone::Bad);
    }

    /// A document that needs no other file, and loads none.
    pub fn html(&self) -> String {
        frame::document(self)
    }

    /// A summary that fits a comment on a pull request.
    pub fn markdown(&self) -> String {
        markdown::summary(self)
    }

    /// What [`Page::of_json`] reads.
    pub fn json(&self) -> String {
        serde_json::to_string(&Versioned { version: VERSION, page: self }).expect("all keys are text") + "\n"
    }

    /// Reads a page's own JSON, or else that of a run, a state machine or MC/DC, which is then called `name`.
    pub fn of_json(name: &str, json: &[u8]) -> Result<Page, Error> {
        #[derive(Deserialize)]
        struct Kind {
            page: Option<serde::de::IgnoredAny>,
            causes: Option<serde::de::IgnoredAny>,
        }
        match serde_json::from_slice(json) {
            Ok(Kind { page: Some(_), .. }) => Ok(parse::<Versioned<Page>>("the page", json)?.page),
            Ok(Kind { causes: Some(_), .. }) => Page::of_run(name, crate::Run { report: json, ..Default::default() }),
            Ok(_) => {
                let mut page = Page::new("report", name, "", true);
                page.add_json(json).map(|()| page)
            }
            Err(error) if json.trim_ascii_start().starts_with(b"{") => Err(damaged("the JSON")(error)),
            _ => Err(Error::NoReport),
        }
    }

    /// Whether a file that starts so is a report in any of the three forms, and so may be replaced by another.
    pub fn is_report(start: &[u8]) -> bool {
        let json = format!("{{\"version\":{VERSION},\"page\":");
        [frame::MARK, markdown::MARK, &json].iter().any(|mark| start.starts_with(mark.as_bytes()))
    }
}

pub(crate) fn damaged(file: &'static str) -> impl Fn(serde_json::Error) -> Error {
    move |error| Error::Damaged { file, reason: error.to_string() }
}

/// Reads JSON of our version. Another version is named as such, whether it would fit or not.
pub(crate) fn parse<'j, T: Deserialize<'j>>(file: &'static str, json: &'j [u8]) -> Result<T, Error> {
    #[derive(Deserialize)]
    struct Head {
        version: u64,
    }
    match serde_json::from_slice(json).map_err(damaged(file))? {
        Head { version: VERSION } => serde_json::from_slice(json).map_err(damaged(file)),
        Head { version } => Err(Error::Version(version)),
    }
}
