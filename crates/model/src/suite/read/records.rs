//! Suites in which every test names its parameters: JSON, and the listing that ACTS prints.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::lookup::NULL;
use super::sheet::{Line, Sheet};
use crate::suite::json::VERSION;
use crate::{Cell, Diagnostic, Source, SuiteFormat};

/// Records times distinct names. Beyond this a small file could ask for any amount of memory.
const MOST_CELLS: usize = 100_000_000;

/// Gathers records into columns.
struct Columns<'a> {
    source: &'a Source,
    places: HashMap<String, usize>,
    header: Vec<Cell>,
    /// The number of each record's line, and its cells with their columns.
    lines: Vec<(usize, Vec<(usize, Cell)>)>,
    format: SuiteFormat,
    holds_more: bool,
}

impl<'a> Columns<'a> {
    fn new(source: &'a Source, format: SuiteFormat) -> Columns<'a> {
        Columns { source, places: HashMap::new(), header: Vec::new(), lines: Vec::new(), format, holds_more: false }
    }

    /// Starts the record that is written at `part`.
    fn start(&mut self, part: &str) -> Result<(), Diagnostic> {
        let span = self.source.span_of(part);
        if self.lines.len() * self.header.len() > MOST_CELLS {
            return Err(self.source.error(span, format!("the suite spans more than the limit of {MOST_CELLS} cells")));
        }
        self.lines.push((self.source.line_at(span.start), Vec::new()));
        Ok(())
    }

    /// Gives the last record a value, which is written at `part`.
    fn set(&mut self, name: &str, value: &str, part: &str) {
        let span = self.source.span_of(part);
        let column = self.places.get(name).copied().unwrap_or_else(|| {
            self.places.insert(name.to_owned(), self.header.len());
            self.header.push(Cell::new(name, span.clone()));
            self.header.len() - 1
        });
        let Some((_, cells)) = self.lines.last_mut() else { return };
        cells.push((column, Cell::new(value, span)));
    }

    /// The sheet, once it is given the source, which is borrowed until now.
    fn finish(self) -> impl FnOnce(Source) -> Sheet + use<> {
        let Columns { header, lines, format, holds_more, .. } = self;
        let lines = lines.into_iter().map(|(number, cells)| Line::of_record(number, cells)).collect();
        move |source| Sheet { source, format, header, lines, holds_more }
    }
}

const CONFIGURATION: &str = "Configuration #";

pub(super) fn is_acts_listing(text: &str) -> bool {
    text.lines().any(|line| line.trim().strip_prefix(CONFIGURATION) == Some("1:"))
}

/// Reads `Configuration #1:`, followed by a line such as `2 = name=value` for each parameter.
pub(super) fn acts_listing(source: Source) -> Result<Sheet, Diagnostic> {
    let mut columns = Columns { holds_more: true, ..Columns::new(&source, SuiteFormat::Tsv) };
    for line in source.text().lines().map(str::trim) {
        let setting = line.split_once(" = ").filter(|(number, _)| number.parse::<usize>().is_ok());
        if line.starts_with(CONFIGURATION) {
            columns.start(line)?;
        } else if let Some((name, value)) = setting.and_then(|(_, setting)| setting.split_once('=')) {
            columns.set(name, value, value);
        }
    }
    let sheet = columns.finish();
    Ok(sheet(source))
}

type Object<'a> = BTreeMap<Cow<'a, str>, &'a RawValue>;

/// Whether text without a telling ending is JSON. A header may start with a bracket too, but does not go on like this.
pub(super) fn is_json(text: &str) -> bool {
    let mut marks = text.chars().filter(|c| !c.is_whitespace());
    matches!((marks.next(), marks.next()), (Some('{'), Some('"')) | (Some('['), Some('{' | '[')))
}

/// Reads our own JSON, a GitHub matrix, PICT's JSON, or a plain list of objects.
pub(super) fn json(source: Source) -> Result<Sheet, Diagnostic> {
    let mut columns = Columns::new(&source, SuiteFormat::Json);
    let whole: &RawValue = columns.parse(source.text())?;
    let tests = if whole.get().starts_with('{') { columns.tests_in(whole)? } else { whole };
    for test in columns.parse::<Vec<&RawValue>>(tests.get())? {
        columns.test(test, true)?;
    }
    let sheet = columns.finish();
    Ok(sheet(source))
}

impl<'a> Columns<'a> {
    /// Parses `part`, a slice of the source.
    fn parse<T: Deserialize<'a>>(&self, part: &'a str) -> Result<T, Diagnostic> {
        let no_suite = |error: &Diagnostic| format!("this is not a suite in JSON: {}", error.message);
        self.source.parse_json(part).map_err(|error| Diagnostic { message: no_suite(&error), ..error })
    }

    fn tests_in(&mut self, whole: &'a RawValue) -> Result<&'a RawValue, Diagnostic> {
        let mut object: Object = self.parse(whole.get())?;
        let error = |part: &RawValue, message: &str| self.source.error(self.source.span_of(part.get()), message);
        if let Some(version) = object.remove("version").filter(|version| version.get() != VERSION.to_string()) {
            return Err(error(version, &format!("this release of fewest reads suites of version {VERSION}")));
        }
        let matrix = object.remove("include").inspect(|_| self.format = SuiteFormat::Github);
        let tests = matrix.or_else(|| object.remove("tests"));
        self.holds_more |= !object.is_empty();
        tests.ok_or_else(|| error(whole, "a suite in JSON has a list of \"tests\""))
    }

    fn test(&mut self, test: &'a RawValue, may_be_batch: bool) -> Result<(), Diagnostic> {
        if test.get().starts_with('[') {
            return self.pict_test(test);
        }
        let mut object: Object = self.parse(test.get())?;
        if let Some(batch) = object.get("tests").filter(|tests| may_be_batch && tests.get().starts_with('[')) {
            self.holds_more |= object.len() > 2;
            return self.parse::<Vec<&RawValue>>(batch.get())?.into_iter().try_for_each(|test| self.test(test, false));
        }
        self.start(test.get())?;
        if object.get("values").is_none_or(|values| !values.get().starts_with('{')) {
            return self.set_all(object);
        }
        // Spellings come last, to replace the typed values.
        for key in ["values", "expect", "spelled"] {
            object.remove(key).map_or(Ok(()), |members| self.set_all(self.parse(members.get())?))?;
        }
        self.holds_more |= object.keys().any(|key| key != "id");
        Ok(())
    }

    fn pict_test(&mut self, test: &'a RawValue) -> Result<(), Diagnostic> {
        #[derive(Deserialize)]
        struct Setting<'a> {
            key: String,
            #[serde(borrow)]
            value: &'a RawValue,
        }
        self.start(test.get())?;
        let settings: Vec<Setting> = self.parse(test.get())?;
        self.set_all(settings.into_iter().map(|setting| (setting.key.into(), setting.value)).collect())
    }

    fn set_all(&mut self, members: Object<'a>) -> Result<(), Diagnostic> {
        for (name, value) in members {
            // A number's own digits tell 3.10 from 3.1.
            match value.get() {
                "null" => self.set(&name, NULL, value.get()),
                text if text.starts_with('"') => self.set(&name, &self.parse::<String>(text)?, text),
                text => self.set(&name, text, text),
            }
        }
        Ok(())
    }
}
