//! The user's own numbers for tests, elements, faults, or a test and an element together.

use fewest_model::Diagnostic;
use fewest_rank::{COVERED, Evidence, FAULTS, LEAST_COST, Level};
use foldhash::HashMap;
use itertools::Itertools;

use crate::coverage::{Elements, matrix};
use crate::input::Input;
use crate::sheet::{self, Sheet};
use crate::{Names, names};

pub(crate) struct Data {
    name: String,
    sheet: Sheet,
    test: Option<usize>,
    /// The column of elements or faults, and the matrix that has them.
    element: Option<(usize, &'static str)>,
}

impl Data {
    pub fn read(input: &Input) -> Result<Data, Diagnostic> {
        let sheet = Sheet::read(input, &[sheet::TEST, &["element", "fault"]].concat())?;
        let element = sheet.column(&["element"]).zip(Some(COVERED)).or(sheet.column(&["fault"]).zip(Some(FAULTS)));
        // Beside an element, `name` is the element's.
        let test = sheet.column(sheet::TEST).filter(|&column| element.is_none() || sheet.headings[column] != "name");
        Ok(Data { name: input.name(), sheet, test, element })
    }

    pub fn tests(&self) -> Names {
        let cells = self.sheet.rows().iter().filter_map(|row| sheet::cell(row, self.test?));
        cells.map(|cell| cell.text.clone()).collect()
    }

    /// Adds an input for each column of numbers. Returns a warning if some rows are about nothing that is known.
    pub fn add_to<'a>(
        &self,
        evidence: &mut Evidence,
        tests: &Names,
        elements_of: impl Fn(&str) -> Option<Lookup<'a>>,
    ) -> Result<Option<Diagnostic>, Diagnostic> {
        let Data { sheet, .. } = self;
        let over = self.element.map(|(_, over)| over);
        let lookup = over.map(|over| {
            let needed = if over == COVERED { "per-test coverage of code, or a matrix" } else { "--faults" };
            elements_of(over).ok_or_else(|| sheet.header_error(format!("this table needs {needed}")))
        });
        let (lookup, own_tests) = (lookup.transpose()?, self.tests());
        let matched = names::same(&own_tests, tests);
        let matrix = over.and_then(|over| evidence.matrix(over));
        let cells = matrix.filter(|_| self.test.is_some()).map(|matrix| {
            let all = (0..matrix.rows()).flat_map(|test| matrix.ones(test).map(move |column| (test, column)));
            all.zip(0..).collect::<HashMap<_, usize>>()
        });
        let count = cells.as_ref().map_or(matrix.map_or(tests.len(), |matrix| matrix.columns()), HashMap::len);

        let mut places = Vec::new();
        for row in sheet.rows() {
            let test = self.test.map(|column| sheet.require(row, column)).transpose()?;
            let test = test.and_then(|cell| matched[own_tests.get_index_of(&cell.text)?]);
            let element = self.element.map(|(column, _)| sheet.require(row, column)).transpose()?;
            places.push(
                match (element.zip(lookup.as_ref()).map(|(cell, lookup)| lookup.columns(&cell.text)), &cells) {
                    (None, _) => test.into_iter().collect_vec(),
                    (Some(columns), None) => columns,
                    (Some(columns), Some(cells)) => {
                        columns.into_iter().filter_map(|at| cells.get(&(test?, at)).copied()).collect()
                    }
                },
            );
        }
        let unknown = places.iter().filter(|places| places.is_empty()).count();
        if unknown == places.len() {
            let help = "name tests as the other inputs do, and elements by number, FILE, FILE:LINE or FILE:FUNCTION";
            return Err(sheet.header_error("no row of this table is about a known test or element").with_help(help));
        }

        let is_key = |column: usize| self.test == Some(column) || self.element.is_some_and(|(own, _)| own == column);
        let is_numeric = |column: usize| {
            let mut cells = sheet.rows().iter().filter_map(|row| sheet::cell(row, column));
            cells.any(|cell| {
                ['.', ',']
                    .into_iter()
                    .find_map(|mark| sheet::number(&cell.text, mark))
                    .or(with_unit(&cell.text))
                    .is_some()
            }) || sheet.headings[column] == "cost"
        };
        for (column, name) in
            sheet.headings.iter().enumerate().filter(|(at, name)| !name.is_empty() && !is_key(*at) && is_numeric(*at))
        {
            let mut values = vec![None; count];
            let numbers = sheet.numbers(column, with_unit)?;
            for ((places, number), row) in places.iter().zip(&numbers).zip(sheet.rows()) {
                if ["cost", "severity"].contains(&name.as_str()) && number.is_some_and(|number| number < 0.0) {
                    return Err(sheet.error(&row.cells[column], format!("a {name} cannot be negative")));
                }
                places.iter().for_each(|&place| values[place] = number.or(values[place]));
            }
            let values = filled(name, values, evidence.per_test(name).filter(|_| over.is_none()));
            match over {
                None => evidence.set_per_test(name, values),
                Some(over) if cells.is_none() => evidence.set_per_column(name, over, values),
                Some(over) => evidence.set_per_cell(name, over, values),
            }
        }
        let message =
            format!("{unknown} of the rows of {} are about no test or covered element, and are left out", self.name);
        Ok((unknown > 0).then(|| Diagnostic::error(message).into_warning()))
    }
}

/// A percentage as a share, or a duration in seconds.
fn with_unit(text: &str) -> Option<f64> {
    text.strip_suffix('%')
        .map_or_else(|| sheet::seconds(text), |percent| Some(sheet::number(percent.trim(), '.')? / 100.0))
}

/// What a table leaves out keeps its `earlier` value. Else it is 0; but a weight is 1, and a cost the mean of the others.
fn filled(name: &str, values: Vec<Option<f64>>, earlier: Option<&[f64]>) -> Vec<f64> {
    let (usual, least) = match name {
        "criticality" | "severity" => (1.0, f64::MIN),
        "cost" => {
            (values.iter().flatten().sum::<f64>() / values.iter().flatten().count().max(1) as f64, LEAST_COST / 1e3)
        }
        _ => (0.0, f64::MIN),
    };
    let each = values.into_iter().enumerate();
    each.map(|(at, value)| value.or(earlier.map(|earlier| earlier[at])).unwrap_or(usual).max(least)).collect()
}

/// Finds columns by the names that a table gives to elements.
pub(crate) enum Lookup<'a> {
    Numbered(&'a matrix::Numbering),
    Named(HashMap<String, Vec<usize>>),
}

impl<'a> Lookup<'a> {
    pub fn of(elements: &'a Elements) -> Option<Lookup<'a>> {
        let (files, sites) = match elements {
            Elements::Numbered(used) => return Some(Lookup::Numbered(used)),
            Elements::Combinations => return None,
            Elements::Code { files, sites } => (files, sites),
        };
        let mut columns: HashMap<String, Vec<usize>> = HashMap::default();
        let here = std::env::current_dir().unwrap_or_default();
        for (column, site) in sites.iter().enumerate() {
            let full = files[site.file].as_str();
            let relative = std::path::Path::new(full).strip_prefix(&here).ok().and_then(|path| path.to_str());
            for file in relative.into_iter().chain([full]) {
                let line = (site.level != Level::File).then(|| format!("{file}:{}", site.lines.start));
                let function = site.name.as_ref().map(|name| format!("{file}:{name}"));
                for name in [Some(file.to_owned()), line, function].into_iter().flatten() {
                    columns.entry(name).or_default().push(column);
                }
            }
        }
        Some(Lookup::Named(columns))
    }

    fn columns(&self, name: &str) -> Vec<usize> {
        match self {
            Lookup::Numbered(used) => {
                name.parse().ok().and_then(|id| matrix::column_of(used, id)).into_iter().collect()
            }
            Lookup::Named(columns) => columns.get(name).cloned().unwrap_or_default(),
        }
    }
}
