//! Reads a suite, whoever wrote it, against a model.

mod lookup;
mod pieces;
mod records;
mod sheet;

use std::cmp::Reverse;
use std::path::Path;

use itertools::Itertools;

use self::lookup::{Meaning, Names, Values};
use self::sheet::{Line, Sheet};
use super::{OwnColumn, Pick, Suite, SuiteFormat, delimited, markdown, whole_text};
use crate::grid::is_workbook;
use crate::source::{has_ending, read_bytes};
use crate::{Cell, Diagnostic, Grid, Source, Space, Span};

/// A suite that was read, and all in its file that does not fit the model.
#[derive(Clone, Debug)]
pub struct SuiteFile {
    /// The tests. A cell is open if it is blank, has no column, or is one of the `strays`.
    pub suite: Suite,
    /// The format that is nearest to the file's.
    pub format: SuiteFormat,
    /// The file's name; for a workbook, with the sheet's.
    pub name: String,
    /// The line or row of the file that each test stands on.
    pub lines: Vec<usize>,
    /// The cells whose text is no value of their parameter, row by row.
    pub strays: Vec<Stray>,
    /// Columns that are no parameter, and lines that are no test.
    pub warnings: Vec<Diagnostic>,
    /// The parameters that the file has no column for.
    pub absent: Vec<usize>,
    /// Whether the file may hold something that `suite` does not, such as a title or formatting.
    pub holds_more: bool,
}

/// A cell whose text is no value of its parameter.
#[derive(Clone, Debug)]
pub struct Stray {
    /// The test, counted from 0.
    pub test: usize,
    /// The parameter.
    pub parameter: usize,
    /// The text.
    pub written: String,
    /// The cell's place, and the nearest value.
    pub diagnostic: Diagnostic,
}

/// Reads the suite in a file of any format that fewest, PICT or ACTS write, or that someone keeps in a spreadsheet.
pub fn read_suite(path: &Path, space: &Space) -> Result<SuiteFile, Diagnostic> {
    pieces::read(path, space).map_or_else(|| parse_suite(&path.display().to_string(), &read_bytes(path)?, space), Ok)
}

/// As [`read_suite`], from the bytes of a file called `name`.
pub fn parse_suite(name: &str, bytes: &[u8], space: &Space) -> Result<SuiteFile, Diagnostic> {
    let names = Names::new(space);
    let sheet = if is_workbook(bytes) {
        Sheet { holds_more: true, ..Sheet::best(Grid::decode_all(name, bytes)?, &names, SuiteFormat::Xlsx)? }
    } else {
        text_sheet(Source::decode(name, &lookup::with_returns_shown(bytes, space))?, space, &names)?
    };
    let owners = names.owners(&sheet.header).map_err(|(column, parameter)| {
        let message = format!("two columns stand for `{}`", space.parameters[parameter].name);
        sheet.source.error(sheet.header[column].span.clone(), message).with_help("remove or rename one of them")
    })?;
    if owners.iter().all(Option::is_none) && !(sheet.header.is_empty() && sheet.lines.is_empty()) {
        return Err(sheet::no_header(&sheet.source, sheet.header.first(), &names));
    }
    Ok(Reading::new(&sheet, space, owners).finish())
}

fn text_sheet(source: Source, space: &Space, names: &Names) -> Result<Sheet, Diagnostic> {
    // Values can look like any format, so the header that we would write settles the matter first.
    let is_ours = |separator| source.text().starts_with(&delimited::write(space, &Suite::default(), separator));
    if is_ours('\t') || is_ours(',') {
        return separated_sheet(source, names);
    }
    if has_ending(Path::new(source.name()), "json") || records::is_json(source.text()) {
        return records::json(source);
    }
    if records::is_acts_listing(source.text()) {
        return records::acts_listing(source);
    }
    let is_rule = |line: &str| line.contains('|') && line.contains('-') && line.chars().all(|c| "|-: ".contains(c));
    let tables = if source.text().lines().any(is_rule) { markdown::tables(&source) } else { Vec::new() };
    match tables.into_iter().min_by_key(|table| Reverse(names.count(&table[0].cells))) {
        Some(table) => {
            let holds_more = !markdown::is_only(&source, &table);
            Ok(Sheet { holds_more, ..Sheet::best(vec![Grid::new(source, table)], names, SuiteFormat::Markdown)? })
        }
        None => separated_sheet(source, names),
    }
}

fn separated_sheet(source: Source, names: &Names) -> Result<Sheet, Diagnostic> {
    let sheet = Sheet::best(vec![Grid::parse(source)?], names, SuiteFormat::Tsv)?;
    let is_csv = match &sheet.header[..] {
        [first, second, ..] => sheet.source.text()[first.span.end..second.span.start].contains([',', ';']),
        _ => has_ending(Path::new(sheet.source.name()), "csv"),
    };
    Ok(Sheet { format: if is_csv { SuiteFormat::Csv } else { SuiteFormat::Tsv }, ..sheet })
}

/// Turns the lines of a sheet into tests.
struct Reading<'a> {
    sheet: &'a Sheet,
    space: &'a Space,
    /// For each column that stands for a parameter, that and its values.
    known: Vec<Option<(usize, Values<'a>)>>,
    file: SuiteFile,
    /// The line of each test.
    tests: Vec<&'a Line>,
}

impl<'a> Reading<'a> {
    fn new(sheet: &'a Sheet, space: &'a Space, owners: Vec<Option<usize>>) -> Reading<'a> {
        let is_guarded = matches!(sheet.format, SuiteFormat::Tsv | SuiteFormat::Csv);
        let values = |parameter: usize| Values::new(&space.parameters[parameter], is_guarded);
        let known = owners.iter().map(|owner| owner.map(|parameter| (parameter, values(parameter))));
        let mut is_absent = vec![true; space.parameters.len()];
        owners.iter().flatten().for_each(|&parameter| is_absent[parameter] = false);
        let file = SuiteFile {
            suite: Suite::default(),
            format: sheet.format,
            name: sheet.source.name().to_owned(),
            lines: Vec::new(),
            strays: Vec::new(),
            warnings: Vec::new(),
            absent: is_absent.into_iter().positions(|is_absent| is_absent).collect(),
            holds_more: sheet.holds_more,
        };
        Reading { sheet, space, known: known.collect(), file, tests: Vec::new() }
    }

    fn finish(mut self) -> SuiteFile {
        self.sheet.lines.iter().for_each(|line| self.take(line));
        let width = self.tests.iter().map(|line| line.cells.len()).fold(self.sheet.header.len(), usize::max);
        for column in 0..width {
            if self.known.get(column).is_none_or(Option::is_none) {
                self.take_own_column(column);
            }
        }
        self.file.lines = self.tests.iter().map(|line| line.number).collect();
        self.file
    }

    fn take(&mut self, line: &'a Line) {
        let mut test: Vec<Option<Pick>> = vec![None; self.space.parameters.len()];
        let mut unlisted = Vec::new();
        let (mut unknown, mut filled, mut values) = (Vec::new(), 0, 0);
        for (column, cell) in line.by_column() {
            let Some(Some((parameter, lookup))) = self.known.get(column) else { continue };
            let meaning = lookup.meaning(cell);
            filled += usize::from(!cell.text.is_empty());
            values += usize::from(matches!(meaning, Meaning::Value(_) | Meaning::Unlisted(_)));
            match meaning {
                Meaning::Value(pick) => test[*parameter] = Some(pick),
                Meaning::Open => {}
                Meaning::Unlisted(number) => unlisted.push((*parameter, number)),
                Meaning::Unknown => unknown.push((*parameter, cell)),
            }
        }
        let starts_comment = |cell: &Cell| cell.text.starts_with('#') && line.cell(0) == Some(cell);
        let is_comment = values == 0 && unknown.first().is_some_and(|(_, cell)| starts_comment(cell));
        let columns = self.space.parameters.len() - self.file.absent.len();
        // A footer or a heading between the rows fills one cell, and not with a value.
        let is_remark = filled == 1 && unknown.len() == 1 && columns > 1;
        let is_blank = filled == 0 && values < columns;
        if is_remark && !is_comment {
            let skipped = self.unknown_value(unknown[0].0, unknown[0].1);
            self.file.warnings.push(Diagnostic { message: skipped.message + ", so the line is no test", ..skipped });
        }
        if is_comment || is_remark || is_blank || !unknown.is_empty() && self.repeats_header(line) {
            self.file.holds_more |= line.cells.iter().any(|cell| !cell.text.is_empty());
            return;
        }
        for (parameter, cell) in unknown {
            let diagnostic = self.unknown_value(parameter, cell);
            self.file.strays.push(Stray { test: self.tests.len(), parameter, written: cell.text.clone(), diagnostic });
        }
        for (parameter, number) in unlisted {
            let numbers = &mut self.file.suite.numbers;
            numbers.resize(self.space.parameters.len(), Vec::new());
            numbers[parameter].resize(self.tests.len(), None);
            numbers[parameter].push(Some(number));
        }
        self.file.suite.tests.push(test);
        self.tests.push(line);
    }

    fn repeats_header(&self, line: &Line) -> bool {
        let is_heading = |column: usize| line.cell(column).is_some_and(|c| c.text == self.sheet.header[column].text);
        self.known.iter().positions(Option::is_some).all(is_heading)
    }

    fn unknown_value(&self, parameter: usize, cell: &Cell) -> Diagnostic {
        self.space.parameters[parameter].unknown_value(&self.sheet.source, &cell.text, cell.span.clone()).into_warning()
    }

    fn take_own_column(&mut self, column: usize) {
        let heading = self.sheet.header.get(column).filter(|heading| !heading.text.is_empty());
        let cells = || self.tests.iter().map(|line| line.cell(column));
        let Some(first) = heading.or_else(|| cells().flatten().find(|cell| !cell.text.is_empty())) else { return };
        let warn = |span: &Span, message: &str| self.sheet.source.error(span.clone(), message).into_warning();
        let absent = self.file.absent.iter().map(|&parameter| self.space.parameters[parameter].name.as_str());
        let warning = match heading {
            Some(Cell { text, span, .. }) => {
                warn(span, &format!("the column `{text}` is no parameter of the model")).with_nearest(text, absent)
            }
            None => warn(&first.span, "this column has no heading"),
        };
        let text = |cell: Option<&Cell>| cell.map_or("", |cell| self.sheet.as_meant(whole_text(cell))).to_owned();
        let own = OwnColumn { name: text(heading), cells: cells().map(text).collect() };
        // Such a cell may be the user's own formula, which is not written back as one.
        let is_changed = |cell: &Cell| delimited::needs_guard(&cell.text) && !cell.text.starts_with('\'');
        self.file.holds_more |= cells().flatten().any(is_changed);
        self.file.warnings.push(warning);
        self.file.suite.own_columns.push(own);
    }
}
