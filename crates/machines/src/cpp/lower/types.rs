//! C++'s types, as on 64-bit Linux, and the conversions between them.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use itertools::Itertools;

use super::opaque::Reach;
use super::{Lowering, NOTHING, Operand, item, member};
use crate::code::{Binary, Expr, Mode};
use crate::cpp::parse::is_among;
use crate::cpp::program::{ClassId, EnumId, Symbol};
use crate::cpp::syntax::{Expression, Snippet, TypeName};
use crate::value::{Field, Name, Type, Value, Width};

/// How many plain values an object may hold. A larger one is not interpreted.
const MOST_VALUES: usize = 4096;

/// How deep the lowering may recurse, through expressions, types and initial values together.
const MOST_DEPTH: usize = 200;

/// How often it may go deeper for one capsule, and how many plain values its variables may hold. Initial values that use
/// one another could take without end.
const MOST_WORK: usize = 5_000_000;

pub(super) const LONG: Width = Width { bits: 64, is_signed: true };
pub(super) const SIZE: Width = Width { bits: 64, is_signed: false };

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Ty {
    Void,
    Bool,
    Int(Width),
    Enum(EnumId, Width),
    Float,
    Double,
    /// `std::string` and `RTString`.
    Text,
    /// A `char *`, taken for the text that it points to.
    CText,
    /// An array of `char`, taken for the text that it holds.
    Buffer,
    Class(ClassId),
    Array(Rc<Ty>, usize),
    /// A `vector`, `deque`, `list`, `stack` or `queue`, and whether it is the last of these.
    Sequence(Rc<Ty>, bool),
    Pointer(Rc<Ty>),
    Null,
    /// The identity of a timer or of a capsule that was created; null if it is not valid.
    Handle,
    /// A duration, in milliseconds.
    Time,
    /// Any other type. Its values are always unknown.
    Foreign,
    /// A foreign type from the standard or run-time library, whose methods change only their own object.
    Library,
    /// An output stream, which tests do not see.
    Stream,
    /// What `this` points to in the capsule.
    Capsule,
    /// A port, or whichever one the current message came to.
    Port(Option<usize>),
    /// What `port.signal(…)` gives. Its expression is the payload.
    Signal(Option<usize>, Name),
    /// The current message.
    Message,
    /// The data of that message, before a cast says what it is.
    Data,
    /// The thread's controller.
    Controller,
}

impl Ty {
    pub const INT: Ty = Ty::Int(Width::INT);

    pub fn is_foreign(&self) -> bool {
        matches!(self, Ty::Foreign | Ty::Library)
    }

    pub fn is_text(&self) -> bool {
        matches!(self, Ty::Text | Ty::CText | Ty::Buffer)
    }

    pub fn is_real(&self) -> bool {
        matches!(self, Ty::Float | Ty::Double)
    }

    pub fn is_number(&self) -> bool {
        self.is_real() || self.width().is_some()
    }

    pub fn width(&self) -> Option<Width> {
        match self {
            Ty::Bool => Some(Width { bits: 1, is_signed: false }),
            Ty::Int(width) | Ty::Enum(_, width) => Some(*width),
            _ => None,
        }
    }

    /// After integral promotion.
    pub fn promoted(&self) -> Ty {
        self.width().map_or(self.clone(), |width| if width.bits < 32 { Ty::INT } else { Ty::Int(width) })
    }

    /// What the usual arithmetic conversions make of two numbers.
    pub fn common(&self, other: &Ty) -> Ty {
        let rank = |ty: &Ty| match ty {
            Ty::Int(width) => (width.bits, !width.is_signed),
            _ => (u32::MAX, *ty == Ty::Double),
        };
        std::cmp::max_by_key(self.promoted(), other.promoted(), rank)
    }

    pub fn mode(&self) -> Mode {
        match self {
            Ty::Int(width) => Mode::Int(*width),
            Ty::Float | Ty::Double => Mode::Real,
            _ => Mode::Plain,
        }
    }

    /// The type of a copy, as `auto` makes it.
    pub fn decayed(&self) -> Ty {
        match self {
            Ty::Buffer => Ty::CText,
            Ty::Pointer(_) | Ty::Port(_) | Ty::Signal(..) => Ty::Foreign,
            _ => self.clone(),
        }
    }

    pub fn pointer(self) -> Ty {
        Ty::Pointer(self.into())
    }
}

/// The fields of a class, inherited ones first.
pub(super) struct Layout {
    pub fields: Vec<(Name, Ty)>,
    values: usize,
}

fn built_in(name: &str) -> Option<Ty> {
    let name = name.strip_prefix("std::").unwrap_or(name);
    let bits = |bits| Ty::Int(Width { bits, is_signed: !name.starts_with("unsigned") });
    Some(match name.trim_start_matches("unsigned ").trim_start_matches("signed ") {
        "void" => Ty::Void,
        "bool" => Ty::Bool,
        "char" => bits(8),
        "short" => bits(16),
        "int" | "unsigned" | "signed" => bits(32),
        "long" => bits(64),
        "float" => Ty::Float,
        "double" => Ty::Double,
        "string" | "string_view" | "RTString" => Ty::Text,
        "RTTimerId" | "UMLRTTimerId" | "RTActorId" | "UMLRTCapsuleId" => Ty::Handle,
        "RTTimespec" | "UMLRTTimespec" => Ty::Time,
        "ostream" | "ofstream" => Ty::Stream,
        _ if duration_unit(name).is_some() => Ty::Time,
        _ => return None,
    })
}

/// The nanoseconds in a unit of `std::chrono`, named by its type or by the suffix of its literals.
pub(super) fn duration_unit(name: &str) -> Option<i128> {
    Some(match name.trim_start_matches("std::").trim_start_matches("chrono::") {
        "nanoseconds" | "\"ns" => 1,
        "microseconds" | "\"us" => 1_000,
        "milliseconds" | "\"ms" => 1_000_000,
        "seconds" | "\"s" => 1_000_000_000,
        "minutes" | "\"min" => 60_000_000_000,
        "hours" | "\"h" => 3_600_000_000_000,
        _ => return None,
    })
}

impl Lowering<'_> {
    /// Goes one level deeper, unless that is too deep.
    pub(super) fn deeper<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.depth += 1;
        self.work += 1;
        let result = (self.depth <= MOST_DEPTH && self.work <= MOST_WORK).then(|| lower(self));
        self.depth -= 1;
        result
    }

    pub(super) fn is_type(&self, name: &str) -> bool {
        match self.program.find(&self.frame.scope, name) {
            Some(_) => self.program.is_type(&self.frame.scope, name),
            None => built_in(name).is_some() && (name.contains("::") || name.contains("RT") || name == "string"),
        }
    }

    /// A type that a model gives as text.
    pub(super) fn written_type(&mut self, code: &Rc<Snippet>) -> Ty {
        let name = self.parse(&self.program.passage(code), |parser| parser.whole_type());
        name.map_or(Ty::Foreign, |name| self.resolve(&name))
    }

    /// The type of an object that is declared so. A reference counts as what it refers to.
    pub(super) fn resolve(&mut self, name: &TypeName) -> Ty {
        let resolved = self.deeper(|lowering| match name {
            TypeName::Constant(inner) | TypeName::Reference(inner) => lowering.resolve(inner),
            TypeName::Pointer(inner) => {
                if is_char(inner) {
                    Ty::CText
                } else {
                    Ty::Foreign
                }
            }
            TypeName::Array(inner, _) if is_char(inner) => Ty::Buffer,
            TypeName::Array(inner, length) => {
                let element = lowering.resolve(inner);
                let length = length.as_ref().and_then(|length| lowering.constant(length));
                lowering.array(element, length).unwrap_or(Ty::Foreign)
            }
            TypeName::Named(name) => lowering.named_type(name).unwrap_or(Ty::Foreign),
        });
        resolved.unwrap_or(Ty::Foreign)
    }

    fn named_type(&mut self, name: &str) -> Option<Ty> {
        match self.program.find(&self.frame.scope, name) {
            Some(Symbol::Class(class)) => self.layout(*class).map(|_| Ty::Class(*class)),
            Some(Symbol::Enum(id)) => self.enum_type(*id),
            Some(Symbol::Alias(alias)) if !matches!(alias.item, TypeName::Reference(_)) => {
                Some(self.elsewhere(&alias.scope, None, |lowering| lowering.resolve(&alias.item)))
            }
            Some(_) => None,
            None => built_in(name).or_else(|| self.library_type(name)),
        }
    }

    fn library_type(&mut self, name: &str) -> Option<Ty> {
        let (template, arguments) = name.trim_start_matches("std::").split_once('<').unwrap_or((name, ""));
        if let Some((element, length)) = arguments.strip_suffix('>').and_then(|all| all.rsplit_once(','))
            && template == "array"
        {
            return Some(self.written_type(&self.snippet(format!("{element}[({length})]"))))
                .filter(|ty| *ty != Ty::Buffer);
        }
        if let Some(element) =
            arguments.strip_suffix('>').filter(|_| is_among(template, "vector deque list stack queue"))
        {
            let element = self.written_type(&self.snippet(element.into()));
            return Some(if element.is_foreign() {
                Ty::Library
            } else {
                Ty::Sequence(element.into(), template == "queue")
            });
        }
        let containers = "priority_queue map set unordered_map unordered_set bitset optional \
            pair stringstream ostringstream ifstream";
        is_among(template.trim_start_matches("std::"), containers).then_some(Ty::Library)
    }

    pub(super) fn snippet(&self, text: String) -> Rc<Snippet> {
        Snippet::new(text, self.frame.at.site())
    }

    pub(super) fn array(&mut self, element: Ty, length: Option<i128>) -> Option<Ty> {
        let length = usize::try_from(length?).ok().filter(|&length| length > 0 && !element.is_foreign())?;
        (length.checked_mul(self.count_values(&element))? <= MOST_VALUES).then(|| Ty::Array(element.into(), length))
    }

    pub(super) fn count_values(&mut self, ty: &Ty) -> usize {
        match ty {
            Ty::Array(element, length) => length * self.count_values(element),
            Ty::Class(class) => self.layout(*class).map_or(1, |layout| layout.values),
            _ => 1,
        }
    }

    /// `None` for a class that is not interpreted, such as one with a state machine or an unknown base.
    pub(super) fn layout(&mut self, class: ClassId) -> Option<Rc<Layout>> {
        if let Some(known) = self.layouts.get(&class) {
            return known.clone();
        }
        self.layouts.insert(class, None);
        let mut fields = Vec::new();
        for own in self.program.lineage(class).into_iter().rev().map(|class| &self.program.classes[class]) {
            if own.has_machine || own.bases.iter().any(|base| base.1.is_none()) {
                return None;
            }
            for field in &own.fields {
                let ty = self.elsewhere(&own.name, None, |lowering| lowering.stored_type(&field.ty));
                fields.push((Name::from(field.name.as_str()), ty));
            }
        }
        let values = 1 + fields.iter().map(|(_, ty)| self.count_values(ty)).sum::<usize>();
        let is_plain = values <= MOST_VALUES && fields.iter().map(|(name, _)| name).all_unique();
        let layout = is_plain.then(|| Rc::new(Layout { fields, values }));
        self.layouts.insert(class, layout.clone());
        layout
    }

    /// The type of a field or a global. Such a reference outlives the code that binds it, so it is not followed.
    pub(super) fn stored_type(&mut self, name: &TypeName) -> Ty {
        if matches!(name, TypeName::Reference(_)) { Ty::Foreign } else { self.resolve(name) }
    }

    pub(super) fn fields(&mut self, class: ClassId) -> Vec<(Name, Ty)> {
        self.layout(class).map_or(Vec::new(), |layout| layout.fields.clone())
    }

    /// Works out the enumerators, each of which may use those before it.
    pub(super) fn enum_type(&mut self, id: EnumId) -> Option<Ty> {
        let declared = &self.program.enums[id];
        self.elsewhere(&declared.name, None, |lowering| {
            if let Entry::Vacant(unseen) = lowering.enumerators.entry(id) {
                unseen.insert(Vec::new());
                for (_, written) in &declared.values {
                    let next = lowering.enumerators[&id].last().map_or(0, |last| last + 1);
                    let value = written.as_ref().map_or(Some(next), |written| lowering.constant(written))?;
                    lowering.enumerators.entry(id).or_default().push(value);
                }
            }
            let values = lowering.enumerators.get(&id).filter(|values| values.len() == declared.values.len())?;
            let holds = |width: &Width| values.iter().all(|&value| width.wrap(value) == value);
            let widths = [Width::INT, Width { bits: 32, is_signed: false }, LONG, SIZE];
            let width = match &declared.underlying {
                Some(TypeName::Named(name)) if !matches!(lowering.program.find("", name), Some(Symbol::Enum(_))) => {
                    lowering.deeper(|lowering| lowering.named_type(name))??.width()
                }
                _ => widths.into_iter().find(holds),
            };
            Some(Ty::Enum(id, width?))
        })
    }

    pub(super) fn constant(&mut self, expression: &Expression) -> Option<i128> {
        let operand = self.expression(expression);
        operand.ty.width().and_then(|_| whole_number(&operand.expr))
    }

    /// The type as the machine knows it, with `foreign` for each part that has no such type.
    pub(super) fn machine_type(&mut self, ty: &Ty, foreign: &mut dyn FnMut(&mut Self) -> Type) -> Type {
        match ty {
            Ty::Bool => Type::Bool,
            Ty::Int(width) => Type::Int(*width),
            Ty::Enum(_, width) if self.enumerators_of(ty).is_empty() => Type::Int(*width),
            Ty::Enum(..) => Type::Enum(self.enumerators_of(ty)),
            Ty::Float => Type::Float,
            Ty::Double => Type::Double,
            Ty::Text | Ty::CText | Ty::Buffer => Type::Text,
            Ty::Array(element, length) => Type::List(self.machine_type(element, foreign).into(), *length),
            Ty::Class(class) => {
                let fields = self.fields(*class).into_iter();
                Type::Record(fields.map(|(name, ty)| Field { name, kind: self.machine_type(&ty, foreign) }).collect())
            }
            _ => foreign(self),
        }
    }

    fn enumerators_of(&self, ty: &Ty) -> Vec<(Name, i128)> {
        let Ty::Enum(id, _) = ty else { return Vec::new() };
        let names = self.program.enums[*id].values.iter().map(|(name, _)| name.as_str().into());
        names.zip(self.enumerators[id].iter().copied()).collect()
    }

    /// The machine's type, if it has one for every part.
    pub(super) fn plain_type(&mut self, ty: &Ty) -> Option<Type> {
        Some(self.machine_type(ty, &mut |_| Type::Dynamic)).filter(super::is_plain)
    }

    /// An implicit conversion or a cast.
    pub(super) fn convert(&mut self, from: Operand, to: &Ty) -> Expr {
        let converted = |kind, expr: Expr| Expr::Convert(kind, expr.into());
        match (&from.ty, to) {
            (own, _) if own == to || own.is_foreign() => from.expr,
            (_, Ty::Void | Ty::Stream) => super::sequence([from.expr], NOTHING),
            (own, Ty::Bool) if own.is_number() => match whole_number(&from.expr) {
                Some(number) => Operand::truth(number != 0).expr,
                None => converted(Type::Bool, from.expr),
            },
            (own, Ty::Int(width) | Ty::Enum(_, width)) if own.is_number() => {
                let fits = |own: Width| own.min() >= width.min() && own.max() <= width.max();
                match whole_number(&from.expr) {
                    Some(number) => Expr::int(width.wrap(number)),
                    None if *own != Ty::Bool && own.width().is_some_and(fits) => from.expr,
                    None => converted(Type::Int(*width), from.expr),
                }
            }
            (Ty::Float, Ty::Double) => from.expr,
            (own, Ty::Double) if own.is_number() => match whole_number(&from.expr) {
                Some(number) => Expr::Constant(Value::real(number as f64)),
                None => converted(Type::Double, from.expr),
            },
            (own, Ty::Float) if own.is_number() => converted(Type::Float, from.expr),
            (Ty::Buffer, Ty::CText) => {
                self.escape(&from);
                from.expr
            }
            (own, _) if own.is_text() && to.is_text() => from.expr,
            (Ty::Null, Ty::CText | Ty::Handle) => from.expr,
            (Ty::CText | Ty::Handle | Ty::Null, Ty::Bool) => {
                !Expr::binary(Binary::Equal, Mode::Plain, from.expr, Expr::Constant(Value::Null))
            }
            (Ty::Pointer(inner), Ty::Bool) if **inner != Ty::Data => Operand::truth(true).after([from.expr]).expr,
            (Ty::Class(own), Ty::Class(base)) if self.program.lineage(*own).contains(base) => {
                let (whole, fields) = (self.local(), self.fields(*base));
                let sliced = fields.into_iter().map(|(name, _)| (name.clone(), member(whole.clone(), name))).collect();
                Expr::Sequence(vec![whole.assign(from.expr), Expr::Record(sliced)])
            }
            (_, Ty::Class(class)) if !self.program.constructors(*class).is_empty() => {
                let built = self.deeper(|lowering| lowering.construct(*class, vec![from], false));
                built.unwrap_or_else(|| self.too_deep().expr)
            }
            (_, Ty::Foreign | Ty::Library) => {
                self.escape_if_address(&from);
                self.opaque("makes a value of a type that is not interpreted", vec![from], Reach::Nothing).expr
            }
            _ => self.opaque("converts in a way that is not interpreted", vec![from], Reach::Nothing).expr,
        }
    }

    /// The parts of an array or a structure.
    pub(super) fn parts(&mut self, whole: &Operand) -> Vec<Operand> {
        match &whole.ty {
            Ty::Array(element, length) => (0..*length)
                .map(|at| Operand::new((**element).clone(), item(whole.expr.clone(), Expr::int(at as i128))))
                .collect(),
            Ty::Class(class) => self
                .fields(*class)
                .into_iter()
                .map(|(name, ty)| Operand::new(ty, member(whole.expr.clone(), name)))
                .collect(),
            _ => Vec::new(),
        }
    }
}

fn is_char(name: &TypeName) -> bool {
    match name {
        TypeName::Constant(inner) => is_char(inner),
        _ => matches!(name, TypeName::Named(name) if name == "char"),
    }
}

pub(super) fn whole_number(expr: &Expr) -> Option<i128> {
    match expr {
        Expr::Constant(Value::Int(number)) => Some(*number),
        Expr::Constant(Value::Bool(holds)) => Some((*holds).into()),
        _ => None,
    }
}
