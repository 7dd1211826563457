//! TOML values with their places, and errors for those of the wrong kind.

use fewest_logic::Value;
use toml::Spanned;
use toml::de::DeValue;

use crate::read::draft::Step;
use crate::read::values::text_choice;
use crate::{Choice, Diagnostic, Source, Span};

#[derive(Clone)]
pub(super) struct Item<'t> {
    pub source: &'t Source,
    pub value: &'t DeValue<'t>,
    pub span: Span,
}

/// A key of a table.
pub(super) type Key<'t> = Spanned<&'t str>;

impl<'t> Item<'t> {
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.source.error(self.span.clone(), message)
    }

    pub fn get(&self, key: &str) -> Option<Item<'t>> {
        self.value.as_table()?.get(key).map(|value| self.child(value))
    }

    pub fn require(&self, key: &str) -> Step<Item<'t>> {
        self.get(key).ok_or_else(|| self.error(format!("the key `{key}` is missing here")))
    }

    /// The elements of the list at `key`; none if there is no such key.
    pub fn list(&self, key: &str) -> Step<Vec<Item<'t>>> {
        self.get(key).map_or(Ok(Vec::new()), |list| list.elements())
    }

    /// The entries of the table at `key`; none if there is no such key.
    pub fn table(&self, key: &str) -> Step<Vec<(Key<'t>, Item<'t>)>> {
        self.get(key).map_or(Ok(Vec::new()), |table| table.entries())
    }

    pub fn elements(&self) -> Step<Vec<Item<'t>>> {
        let elements = self.value.as_array().ok_or_else(|| self.mismatch("a list"))?;
        Ok(elements.iter().map(|value| self.child(value)).collect())
    }

    pub fn entries(&self) -> Step<Vec<(Key<'t>, Item<'t>)>> {
        let table = self.value.as_table().ok_or_else(|| self.mismatch("a table"))?;
        Ok(table.iter().map(|(key, value)| (Spanned::new(key.span(), &**key.get_ref()), self.child(value))).collect())
    }

    pub fn allow_only(&self, keys: &[&str]) -> Step {
        let Some((key, _)) = self.entries()?.into_iter().find(|(key, _)| !keys.contains(key.get_ref())) else {
            return Ok(());
        };
        let error = self.source.error(key.span(), format!("there is no key `{}` here", key.get_ref()));
        Err(error.with_nearest(key.get_ref(), keys.iter().copied()))
    }

    pub fn text(&self) -> Step<&'t str> {
        self.value.as_str().ok_or_else(|| self.mismatch("text in quotes"))
    }

    /// A list of texts, or one text.
    pub fn texts(&self) -> Step<Vec<&'t str>> {
        if self.value.is_array() { self.elements()?.iter().map(Item::text).collect() } else { Ok(vec![self.text()?]) }
    }

    pub fn integer(&self) -> Step<i64> {
        let integer = self.value.as_integer().ok_or_else(|| self.mismatch("a whole number"))?;
        i64::from_str_radix(integer.as_str(), integer.radix()).map_err(|_| self.error("this number is too large"))
    }

    pub fn positive<T: TryFrom<i64>>(&self) -> Step<T> {
        match self.integer()? {
            ..=0 => Err(self.error("expected a number of 1 or more")),
            number => number.try_into().map_err(|_| self.error("this number is too large")),
        }
    }

    pub fn real(&self) -> Step<f64> {
        match self.value {
            DeValue::Integer(_) => Ok(self.integer()? as f64),
            DeValue::Float(real) => {
                let real = real.as_str().parse().ok().filter(|real: &f64| real.is_finite());
                real.ok_or_else(|| {
                    self.error("this number is not finite").with_help("put it in quotes to make it text")
                })
            }
            _ => Err(self.mismatch("a number")),
        }
    }

    /// The item as a parameter's value. A number prints as written, but for TOML's `_` between digits.
    pub fn choice(&self) -> Step<Choice> {
        let written = &self.source.text()[self.span.clone()];
        let value = match self.value {
            DeValue::String(text) => return Ok(text_choice(text)),
            DeValue::Datetime(_) => return Ok(text_choice(written)),
            DeValue::Boolean(truth) => Value::Bool(*truth),
            DeValue::Integer(_) => Value::Int(self.integer()?),
            DeValue::Float(_) => Value::Real(self.real()?),
            DeValue::Array(_) | DeValue::Table(_) => return Err(self.mismatch("text, a number, `true` or `false`")),
        };
        Ok(Choice::new(value, written.replace('_', "")))
    }

    pub fn mismatch(&self, wanted: &str) -> Diagnostic {
        self.error(format!("expected {wanted}, but this is of the type {}", self.value.type_str()))
    }

    fn child(&self, value: &'t Spanned<DeValue<'t>>) -> Item<'t> {
        Item { source: self.source, value: value.get_ref(), span: value.span() }
    }
}
