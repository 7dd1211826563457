//! What variables and payloads hold, and their types.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use fewest_logic::symbolic::{Scalar, Term};

use crate::code::OpaqueId;

/// A name that is cheap to clone.
pub type Name = Arc<str>;

/// The value of a variable, a payload or an expression. Lists and records are copied on assignment.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Value {
    /// JavaScript's `undefined`, and C++'s `void`.
    #[default]
    Undefined,
    /// JavaScript's `null`, and a null pointer.
    Null,
    /// A truth value.
    Bool(bool),
    /// A whole number, a character or an enumerator. JavaScript numbers are held so while that is exact.
    Int(i128),
    /// A floating-point number.
    Real(Real),
    /// Text.
    Text(Name),
    /// An array.
    List(Arc<Vec<Value>>),
    /// A structure or an object, its fields in order.
    Record(Arc<Vec<(Name, Value)>>),
    /// A truth value or number that depends on symbolic payloads. It is never a constant.
    Symbolic(Term),
    /// Whatever this opaque snippet made it.
    Unknown(OpaqueId),
}

/// A floating-point number that equals exactly those with the same bits.
#[derive(Clone, Copy, Debug)]
pub struct Real(pub f64);

impl PartialEq for Real {
    fn eq(&self, other: &Real) -> bool {
        self.0.to_bits() == other.0.to_bits()
    }
}

impl Eq for Real {}

impl Hash for Real {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.to_bits().hash(state);
    }
}

impl Value {
    /// A floating-point number.
    pub fn real(number: f64) -> Value {
        Value::Real(Real(number))
    }

    /// Text.
    pub fn text(text: impl Into<Name>) -> Value {
        Value::Text(text.into())
    }

    /// An array.
    pub fn list(items: impl IntoIterator<Item = Value>) -> Value {
        Value::List(Arc::new(items.into_iter().collect()))
    }

    /// A structure or an object.
    pub fn record(fields: impl IntoIterator<Item = (Name, Value)>) -> Value {
        Value::Record(Arc::new(fields.into_iter().collect()))
    }

    /// The items of a list or the fields of a record.
    pub fn parts(&self) -> impl Iterator<Item = &Value> {
        let items = if let Value::List(items) = self { &items[..] } else { &[] };
        items.iter().chain(self.fields().iter().map(|field| &field.1))
    }

    /// The fields of a record. Any other value has none.
    pub fn fields(&self) -> &[(Name, Value)] {
        if let Value::Record(fields) = self { fields } else { &[] }
    }

    /// The snippet to blame, if any part of the value is unknown.
    pub fn blame(&self) -> Option<OpaqueId> {
        if let Value::Unknown(blame) = self { Some(*blame) } else { self.parts().find_map(Value::blame) }
    }

    /// Whether no part of it is symbolic or unknown.
    pub fn is_concrete(&self) -> bool {
        !matches!(self, Value::Symbolic(_) | Value::Unknown(_)) && self.parts().all(Value::is_concrete)
    }

    /// The value with each symbolic part replaced.
    pub fn map_terms(&self, replace: &mut impl FnMut(Term) -> Value) -> Value {
        match self {
            Value::Symbolic(term) => replace(*term),
            Value::List(items) => Value::list(items.iter().map(|item| item.map_terms(replace))),
            Value::Record(fields) => Value::record(fields.iter().map(|own| (own.0.clone(), own.1.map_terms(replace)))),
            _ => self.clone(),
        }
    }
}

impl From<Scalar> for Value {
    fn from(scalar: Scalar) -> Value {
        match scalar {
            Scalar::Bool(truth) => Value::Bool(truth),
            Scalar::Int(number) => Value::Int(number),
            Scalar::Real(number) => Value::real(number),
        }
    }
}

/// The width and sign of an integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Width {
    /// From 1 to 64.
    pub bits: u32,
    /// Whether it has negative values.
    pub is_signed: bool,
}

impl Width {
    /// C++'s `int`.
    pub const INT: Width = Width { bits: 32, is_signed: true };

    /// The least value.
    pub fn min(self) -> i128 {
        if self.is_signed { -(1 << (self.bits - 1)) } else { 0 }
    }

    /// The greatest value.
    pub fn max(self) -> i128 {
        self.min() + (1 << self.bits) - 1
    }

    /// The value of this width that has the same low bits as `number`.
    pub fn wrap(self, number: i128) -> i128 {
        (number.wrapping_sub(self.min()) & ((1 << self.bits) - 1)) + self.min()
    }
}

/// The type of a variable or of an event's parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    /// Any value, as in JavaScript.
    Dynamic,
    /// A truth value.
    Bool,
    /// A whole number.
    Int(Width),
    /// A floating-point number of 32 bits.
    Float,
    /// A floating-point number of 64 bits.
    Double,
    /// Text.
    Text,
    /// One of these named whole numbers.
    Enum(Vec<(Name, i128)>),
    /// An array of a fixed length.
    List(Box<Type>, usize),
    /// A structure.
    Record(Vec<Field>),
    /// A type that is not understood. Its values are unknown, and this snippet is to blame.
    Opaque(OpaqueId),
}

/// A field of a structure, or a parameter of an event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    /// Its name.
    pub name: Name,
    /// Its type.
    pub kind: Type,
}
