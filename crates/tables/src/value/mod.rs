//! The values that decisions take and give.

mod json;
pub(crate) mod number;
mod temporal;

use std::cmp::Ordering;
use std::fmt;
use std::sync::Arc;

use bigdecimal::ToPrimitive;
use itertools::Itertools;

pub use self::number::Number;
pub use self::temporal::Temporal;

/// The name of an input, an output or a field.
pub type Name = Arc<str>;

/// A value of FEEL. The order of this type keeps each kind together; it is not FEEL's, which has none between kinds.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    /// No value, which is also what an operation gives that has no result.
    #[default]
    Null,
    /// A truth value.
    Bool(bool),
    /// An exact decimal. Results are rounded to 34 digits.
    Number(Number),
    /// A date, a time of day, both, or a duration.
    Temporal(Temporal),
    /// Text.
    Text(Arc<str>),
    /// Values in order.
    List(Arc<Vec<Value>>),
    /// Named values, in the order in which they were given.
    Record(Arc<Vec<(Name, Value)>>),
}

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[allow(missing_docs)]
pub enum Kind {
    Null,
    Bool,
    Number,
    Date,
    Time,
    DateTime,
    /// A duration in days, hours, minutes and seconds.
    Seconds,
    /// A duration in years and months.
    Months,
    Text,
    List,
    Record,
}

impl Kind {
    /// The kind that a type of DMN, Camunda or JSON Schema stands for, and whether its numbers are whole.
    pub(crate) fn named(name: &str) -> Option<(Kind, bool)> {
        let kind = match name.to_lowercase().replace([' ', '-'], "").as_str() {
            "integer" | "int" | "long" | "wholenumber" => return Some((Kind::Number, true)),
            "number" | "double" | "decimal" | "float" | "real" => Kind::Number,
            "string" | "text" => Kind::Text,
            "boolean" | "bool" => Kind::Bool,
            "date" => Kind::Date,
            "time" => Kind::Time,
            "dateandtime" | "datetime" => Kind::DateTime,
            "daysandtimeduration" | "daytimeduration" => Kind::Seconds,
            "yearsandmonthsduration" | "yearmonthduration" => Kind::Months,
            "list" | "array" => Kind::List,
            _ => return None,
        };
        Some((kind, false))
    }

    pub(crate) fn is_temporal(self) -> bool {
        (Kind::Date..=Kind::Months).contains(&self)
    }

    /// A plain value of this kind.
    pub(crate) fn example(self) -> Value {
        match self {
            Kind::Null => Value::Null,
            Kind::Bool => Value::Bool(false),
            Kind::Number => 1.into(),
            Kind::Text => "other".into(),
            Kind::List => Value::list([]),
            Kind::Record => Value::record([]),
            _ => Value::Temporal(Temporal::example(self)),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Kind::Null => "null",
            Kind::Bool => "a boolean",
            Kind::Number => "a number",
            Kind::Date => "a date",
            Kind::Time => "a time",
            Kind::DateTime => "a date and time",
            Kind::Seconds => "a duration in days and time",
            Kind::Months => "a duration in years and months",
            Kind::Text => "text",
            Kind::List => "a list",
            Kind::Record => "a structure",
        })
    }
}

/// Names in a wide record mostly differ in their last letter, which is sooner compared than the whole.
fn position(fields: &[(Name, Value)], name: &str) -> Option<usize> {
    let last = name.as_bytes().last();
    fields.iter().position(|field| field.0.as_bytes().last() == last && &*field.0 == name)
}

impl Value {
    /// A list.
    pub fn list(items: impl IntoIterator<Item = Value>) -> Value {
        Value::List(Arc::new(items.into_iter().collect()))
    }

    /// A record.
    pub fn record(fields: impl IntoIterator<Item = (Name, Value)>) -> Value {
        Value::Record(Arc::new(fields.into_iter().collect()))
    }

    /// The type.
    pub fn kind(&self) -> Kind {
        match self {
            Value::Null => Kind::Null,
            Value::Bool(_) => Kind::Bool,
            Value::Number(_) => Kind::Number,
            Value::Temporal(temporal) => temporal.kind(),
            Value::Text(_) => Kind::Text,
            Value::List(_) => Kind::List,
            Value::Record(_) => Kind::Record,
        }
    }

    /// The fields of a record; none of any other value.
    pub fn fields(&self) -> &[(Name, Value)] {
        if let Value::Record(fields) = self { fields } else { &[] }
    }

    /// A field of a record.
    pub fn get(&self, name: &str) -> Option<&Value> {
        position(self.fields(), name).map(|at| &self.fields()[at].1)
    }

    /// The field of this name, which is added if it is missing. Any other value becomes a record first.
    pub(crate) fn entry(&mut self, name: &Name) -> &mut Value {
        if self.kind() != Kind::Record {
            *self = Value::record([]);
        }
        let Value::Record(fields) = self else { unreachable!("it has just become one") };
        let fields = Arc::make_mut(fields);
        let at = position(fields, name).unwrap_or(fields.len());
        fields.extend((at == fields.len()).then(|| (name.clone(), Value::Null)));
        &mut fields[at].1
    }

    /// Lays `other` over this value, field by field. Nulls change nothing, and neither do records of nulls.
    pub(crate) fn merge(&mut self, other: &Value) {
        match other {
            Value::Record(fields) => {
                fields.iter().filter(|own| !own.1.is_void()).for_each(|(name, own)| self.entry(name).merge(own));
            }
            Value::Null => {}
            _ => *self = other.clone(),
        }
    }

    fn is_void(&self) -> bool {
        matches!(self, Value::Null | Value::Record(_)) && self.fields().iter().all(|field| field.1.is_void())
    }

    /// The values below nested records, under their dotted paths.
    pub fn leaves(&self) -> Vec<(String, &Value)> {
        let mut leaves = Vec::new();
        for (name, value) in self.fields() {
            if value.fields().is_empty() {
                leaves.push((name.to_string(), value));
            }
            leaves.extend(value.leaves().into_iter().map(|(path, leaf)| (format!("{name}.{path}"), leaf)));
        }
        leaves
    }

    /// The items of a list; none of any other value.
    pub fn items(&self) -> &[Value] {
        if let Value::List(items) = self { items } else { &[] }
    }

    pub(crate) fn truth(&self) -> Option<bool> {
        if let Value::Bool(truth) = self { Some(*truth) } else { None }
    }

    pub(crate) fn number(&self) -> Option<&Number> {
        if let Value::Number(number) = self { Some(number) } else { None }
    }

    pub(crate) fn whole(&self) -> Option<i64> {
        self.number().filter(|number| number.is_integer())?.to_i64()
    }

    pub(crate) fn text(&self) -> Option<&str> {
        if let Value::Text(text) = self { Some(text) } else { None }
    }

    pub(crate) fn temporal(&self) -> Option<Temporal> {
        if let Value::Temporal(temporal) = self { Some(*temporal) } else { None }
    }

    /// FEEL's equality, in which the order of fields does not count.
    pub fn equals(&self, other: &Value) -> bool {
        match (self, other) {
            (Value::List(own), Value::List(theirs)) => {
                own.len() == theirs.len() && own.iter().zip(theirs.iter()).all(|(own, theirs)| own.equals(theirs))
            }
            (Value::Record(own), Value::Record(theirs)) => {
                own.len() == theirs.len()
                    && own.iter().all(|(name, own)| other.get(name).is_some_and(|v| own.equals(v)))
            }
            _ => self == other,
        }
    }

    /// How two scalars of one kind are ordered.
    pub(crate) fn order(&self, other: &Value) -> Option<Ordering> {
        (self.kind() == other.kind() && (Kind::Bool..=Kind::Text).contains(&self.kind())).then(|| self.cmp(other))
    }

    /// Where a number, date, time or duration lies on its line: in days for dates, and else in seconds or months.
    pub(crate) fn position(&self) -> Option<Number> {
        self.number().cloned().or_else(|| Some(self.temporal()?.position()))
    }

    /// The value of the same kind and time zone at another position, if there is one.
    pub(crate) fn at(&self, position: Number) -> Option<Value> {
        match self {
            Value::Number(_) => Some(Value::Number(position)),
            _ => self.temporal()?.at(&position).map(Value::Temporal),
        }
    }

    /// The value without quotes or the name of its type, as a cell shows it. Lists and records are JSON.
    pub fn plain(&self) -> String {
        match self {
            Value::Text(text) => text.to_string(),
            Value::Temporal(temporal) => temporal.to_string(),
            _ => self.to_string(),
        }
    }
}

/// Values print as JSON, with every digit of a number.
impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let quoted = |text: &str| serde_json::Value::from(text);
        match self {
            Value::Null => out.write_str("null"),
            Value::Bool(truth) => write!(out, "{truth}"),
            Value::Number(own) => out.write_str(&number::spelling(own)),
            Value::Temporal(temporal) => write!(out, "\"{temporal}\""),
            Value::Text(text) => write!(out, "{}", quoted(text)),
            Value::List(items) => write!(out, "[{}]", items.iter().format(",")),
            Value::Record(fields) => {
                let members =
                    fields.iter().format_with(",", |(name, own), f| f(&format_args!("{}:{own}", quoted(name))));
                write!(out, "{{{members}}}")
            }
        }
    }
}

impl From<bool> for Value {
    fn from(truth: bool) -> Value {
        Value::Bool(truth)
    }
}

impl From<i64> for Value {
    fn from(number: i64) -> Value {
        Value::Number(number.into())
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Value {
        Value::Text(text.into())
    }
}

impl From<String> for Value {
    fn from(text: String) -> Value {
        Value::Text(text.into())
    }
}
