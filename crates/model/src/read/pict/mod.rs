//! PICT's language: parameters, then sub-models, then constraints.

mod constraints;
mod terms;

use fewest_logic::Value;
use itertools::Itertools;

use super::Model;
use super::draft::{Draft, Step, folded};
use super::values::{faithful_number, retype};
use crate::{Choice, Diagnostic, Diagnostics, Parameter, Source, Space};

/// The choices that PICT's command line offers for reading a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PictOptions {
    /// Stands between values.
    pub value_separator: char,
    /// Stands between the aliases of one value.
    pub alias_separator: char,
    /// Starts a negative value.
    pub negative_prefix: char,
    /// Whether names and values that differ only in case are different.
    pub is_case_sensitive: bool,
}

impl Default for PictOptions {
    fn default() -> PictOptions {
        PictOptions { value_separator: ',', alias_separator: '|', negative_prefix: '~', is_case_sensitive: false }
    }
}

/// A PICT model that is read up to its constraints. PICT's exit codes tell mistakes in the two parts apart.
#[derive(Debug)]
pub struct PictDeclarations<'s> {
    draft: Draft<'s>,
    options: PictOptions,
    /// Each parameter's values as text, which `<Name>` takes over.
    written: Vec<Vec<Choice>>,
    constraints_start: usize,
}

impl<'s> PictDeclarations<'s> {
    /// Reads the parameters and sub-models.
    pub fn parse(source: &'s Source, options: PictOptions) -> Result<PictDeclarations<'s>, Diagnostics> {
        let mut draft = Draft::new(source);
        draft.ignores_case = !options.is_case_sensitive;
        let mut model =
            PictDeclarations { draft, options, written: Vec::new(), constraints_start: source.text().len() };
        let mut lines = source.text().lines().filter(|line| !line.trim().is_empty() && !is_comment(line)).peekable();
        let mut previous = None;
        while let Some(line) = lines.next_if(|line| !is_submodel(line) && !is_constraint(line)) {
            let step = model.check_colon(line, previous).and_then(|()| model.parameter(line));
            model.draft.note(step)?;
            previous = Some(line);
        }
        model.draft.end_parameters()?;
        while let Some(line) = lines.next_if(|line| !is_constraint(line)) {
            let step = model.submodel(line.trim());
            model.draft.note(step)?;
        }
        model.draft.checkpoint()?;
        if let Some(line) = lines.next() {
            model.constraints_start = source.span_of(line).start;
        }
        Ok(model)
    }

    /// The parameters and sub-models.
    pub fn space(&self) -> &Space {
        &self.draft.space
    }

    /// Reads the rest of the model.
    pub fn with_constraints(mut self) -> Result<Model, Diagnostics> {
        constraints::read(&mut self.draft, &self.written, self.constraints_start)?;
        self.draft.finish()
    }

    /// PICT allows a separator in place of the colon, so a wrapped list or a table would pass for parameters.
    fn check_colon(&mut self, line: &str, previous: Option<&str>) -> Step {
        let separator = self.options.value_separator;
        if line.contains(':') {
            return Ok(());
        }
        let is_open = |previous: &str| previous.contains(':') && previous.trim_end().ends_with(separator);
        if line.starts_with(char::is_whitespace) && previous.is_some_and(is_open) {
            let error = self.draft.error(line.trim(), "this line seems to go on with the values above it");
            return Err(error.with_help("put all values of a parameter on one line, or a `:` after a new name"));
        }
        let is_first_such = previous.is_none_or(|previous| previous.contains(':'));
        if let Some((name, _)) = line.split_once(separator).filter(|_| is_first_such) {
            self.draft.warn(|draft| {
                let message = format!("this line has no `:`, so `{}` is taken for a parameter's name", name.trim());
                draft
                    .error(line.trim(), message)
                    .with_help("a table with a column for each parameter needs `--from sheet`")
            });
        }
        Ok(())
    }

    /// Warns of what PICT makes part of a value, though it was hardly meant so.
    fn check_values(&mut self, values: &str) {
        let separator = self.options.value_separator;
        let (part, message, help) = if let Some(start) = values.trim_start().find(" # ") {
            let help = "a comment needs a line of its own".to_owned();
            (values.trim_start()[start..].trim(), "this is taken for part of a value", help)
        } else if !values.contains(separator) && values.contains([';', '，', '、']) {
            (values.trim(), "this is taken for a single value", format!("put `{separator}` between values"))
        } else {
            return;
        };
        self.draft.warn(|draft| draft.error(part, message).with_help(help));
    }

    fn parameter(&mut self, line: &str) -> Step {
        let separator = self.options.value_separator;
        let parts = line.split_once(':').or_else(|| line.split_once(separator));
        let (head, values) = parts.filter(|_| !is_unmarked_constraint(line)).ok_or_else(|| self.no_parameter(line))?;
        let (name, strength) = match head.split('@').collect_tuple().and_then(|(name, own)| Some((name, number(own)?)))
        {
            Some((name, strength)) => (name.trim(), Some(strength as usize).filter(|&strength| strength > 0)),
            None => (head.trim(), None),
        };
        let span = self.draft.source.span_of(name);
        self.check_values(values);
        let mut written = Vec::new();
        for value in values.split(separator).map(str::trim) {
            match value.strip_prefix('<').and_then(|rest| self.draft.find(rest.strip_suffix('>')?)) {
                Some(other) => written.extend_from_slice(&self.written[other]),
                None => written.push(self.options.choice(value)),
            }
            self.draft.check_size(written.len() as u128, span.clone())?;
        }
        let parameter = Parameter { strength, is_result: name.starts_with('$'), ..Parameter::new(name, written) };
        let declared = self.draft.declare(parameter, span)?;
        let choices = &mut self.draft.space.parameters[declared].choices;
        self.written.push(choices.clone());
        retype(choices, faithful_number);
        Ok(())
    }

    fn no_parameter(&self, line: &str) -> Diagnostic {
        let error = self.draft.error(line.trim(), "expected a parameter, such as `Name: a, b`");
        if is_unmarked_constraint(line) {
            return error.with_help("the first constraint must start with `IF`, `[`, or `(` and then a `[Name]`");
        }
        if line.to_uppercase().contains(" THEN ") {
            return error.with_help("a constraint puts names in brackets: `IF [A] = \"a\" THEN [B] > 1;`");
        }
        error
    }

    fn submodel(&mut self, line: &str) -> Step {
        let Some((list, rest)) = line.strip_prefix('{').and_then(|rest| rest.split_once('}')) else {
            let error = self.draft.error(line, "expected a sub-model, such as `{ A, B, C } @ 2`");
            return Err(error.with_help("parameters come first, then sub-models, then constraints"));
        };
        let members = |separator: char| -> Step<Vec<usize>> {
            let names = list.trim().split(separator).map(str::trim);
            names.map(|name| self.draft.require(name, self.draft.source.span_of(name))).collect()
        };
        let members = members(',').or_else(|_| members(self.options.value_separator))?;
        let rest = rest.trim();
        let strength = rest.strip_prefix('@').and_then(number).map(|strength| strength as usize);
        if strength.is_none() && !rest.is_empty() {
            return Err(self.draft.error(rest, "expected `@` and a strength"));
        }
        self.draft.group(members, strength, self.draft.source.span_of(rest))?.is_submodel = true;
        Ok(())
    }
}

impl PictOptions {
    /// The form in which names and values are compared.
    pub fn folded(&self, name: &str) -> String {
        folded(name, !self.is_case_sensitive)
    }

    /// Reads `~name | alias (weight)`, as a value of the type text.
    fn choice(&self, written: &str) -> Choice {
        let weighted = written
            .strip_suffix(')')
            .and_then(|rest| rest.rsplit_once('('))
            .and_then(|(names, weight)| Some((names.trim(), number(weight)? as u32)).filter(|&(_, weight)| weight > 0));
        let (names, weight) = weighted.unwrap_or((written, 1));
        let mut names = names.split(self.alias_separator).map(str::trim).collect_vec();
        let negative = names[0].strip_prefix(self.negative_prefix).map(str::trim);
        names[0] = negative.unwrap_or(names[0]);
        let prefix = negative.map(|_| self.negative_prefix.to_string()).unwrap_or_default();
        let spellings = names.iter().map(|name| [&prefix, *name].concat()).collect();
        Choice {
            value: Value::Text(names[0].to_owned()),
            spellings,
            is_negative: negative.is_some(),
            weight,
            args: None,
        }
    }
}

/// A number as C reads it, which is how PICT does.
fn number(text: &str) -> Option<f64> {
    let text = text.trim();
    let (sign, digits) = text.strip_prefix('-').map_or((1.0, text), |digits| (-1.0, digits));
    match digits.strip_prefix("0x").or_else(|| digits.strip_prefix("0X")) {
        Some(digits) => u128::from_str_radix(digits, 16).ok().map(|whole| sign * whole as f64),
        None => text.parse().ok(),
    }
}

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}

fn is_submodel(line: &str) -> bool {
    line.trim_start().starts_with('{') && line.contains('}')
}

/// Whether the constraints start at this line. As in PICT, except that `Iface: a[0]` is a parameter.
fn is_constraint(line: &str) -> bool {
    let line = line.trim();
    let starts_with_if = line.get(..2).is_some_and(|start| start.eq_ignore_ascii_case("IF"));
    if !starts_with_if && !line.starts_with(['[', '(']) {
        return false;
    }
    let (head, rest) = line.split_once('[').unwrap_or((line, ""));
    let head = head.to_uppercase();
    let calls = head.contains("ISNEGATIVE") || head.contains("ISPOSITIVE");
    let only_opens = head.trim_start_matches("IF").replace("NOT", "").chars().all(|c| c == '(' || c.is_whitespace());
    !head.contains(':') && (rest.contains(']') || calls || (only_opens && !line.starts_with('[')))
}

/// A constraint that PICT takes for a parameter, and so drops if it holds a comma.
fn is_unmarked_constraint(line: &str) -> bool {
    let start: String = line.chars().filter(|c| !c.is_whitespace()).take(11).collect();
    ["NOT[", "NOT(", "NOTISNEGATI", "NOTISPOSITI", "ISNEGATIVE(", "ISPOSITIVE("]
        .iter()
        .any(|own| start.to_uppercase().starts_with(own))
        && !line.split('"').next().is_some_and(|unquoted| unquoted.contains(':'))
}
