//! How objects come to be: initial values, constructors, the capsule's members, and globals.

use std::sync::Arc;

use itertools::Itertools;

use super::expressions::address;
use super::opaque::Reach;
use super::types::{LONG, Ty, duration_unit, whole_number};
use super::{Frame, Lowering, NOTHING, Operand, sequence};
use crate::code::{Expr, Statement};
use crate::cpp::program::{ClassId, Scoped, last_part};
use crate::cpp::syntax::{Brackets, Expression, Passage, TypeName, Variable};
use crate::machine::VariableId;
use crate::value::{Type, Value};

impl Lowering<'_> {
    /// The declared type, with `auto` and the length of `[]` taken from the initial value, and that value.
    pub(super) fn declared(&mut self, variable: &Variable, is_zeroed: bool) -> Operand {
        let ty = match (&variable.ty, &variable.initial) {
            (ty, Some(initial)) if is_auto(ty) => {
                let value = self.expression(sole(initial));
                let ty = value.ty.decayed();
                return Operand::new(ty.clone(), self.convert(value, &ty));
            }
            (TypeName::Array(element, None), Some(Expression::List(values, _))) => {
                let length = Expression::Number(values.len().to_string().into());
                self.resolve(&TypeName::Array(element.clone(), Some(length.into())))
            }
            (ty, _) => self.stored_type(ty),
        };
        Operand::new(ty.clone(), self.initial_value(&ty, variable.initial.as_ref(), is_zeroed))
    }

    /// The value of a new object. Without an initialiser its numbers are unknown, unless it is zeroed.
    pub(super) fn initial_value(&mut self, ty: &Ty, initial: Option<&Expression>, is_zeroed: bool) -> Expr {
        let lower = |lowering: &mut Self| match initial {
            Some(Expression::List(values, Brackets::Curly)) if matches!(ty, Ty::Sequence(..)) => {
                lowering.listed_items(ty, values)
            }
            Some(Expression::List(values, _)) => lowering.listed_value(ty, values),
            Some(value) => {
                let value = lowering.expression(value);
                lowering.convert(value, ty)
            }
            None => lowering.default_value(ty, is_zeroed),
        };
        self.deeper(lower).unwrap_or_else(|| self.too_deep().expr)
    }

    fn default_value(&mut self, ty: &Ty, is_zeroed: bool) -> Expr {
        match ty {
            Ty::Class(class) => self.construct(*class, Vec::new(), is_zeroed),
            Ty::Array(element, length) if !is_plain(element) => {
                Expr::List((0..*length).map(|_| self.initial_value(element, None, is_zeroed)).collect())
            }
            _ => Expr::Constant(self.blank(ty, is_zeroed, &mut None)),
        }
    }

    /// An object before any constructor has run. All its unknown parts share one snippet to blame.
    fn blank(&mut self, ty: &Ty, is_zeroed: bool, blame: &mut Option<usize>) -> Value {
        match ty {
            Ty::Class(class) => {
                let fields = self.fields(*class).into_iter();
                Value::record(fields.map(|(name, ty)| (name, self.blank(&ty, is_zeroed, blame))).collect_vec())
            }
            Ty::Array(element, length) => Value::list(vec![self.blank(element, is_zeroed, blame); *length]),
            Ty::Text => Value::text(""),
            Ty::Sequence(..) => Value::list([]),
            Ty::Handle => Value::Null,
            Ty::Stream => Value::Undefined,
            Ty::Time => Value::Int(0),
            Ty::Bool if is_zeroed => Value::Bool(false),
            Ty::Int(_) | Ty::Enum(..) if is_zeroed => Value::Int(0),
            Ty::Float | Ty::Double if is_zeroed => Value::real(0.0),
            Ty::Buffer if is_zeroed => Value::text(""),
            Ty::CText if is_zeroed => Value::Null,
            Ty::Foreign | Ty::Library => Value::Unknown(self.blame("has a type that is not interpreted")),
            _ => Value::Unknown(*blame.get_or_insert_with(|| self.blame("is read before it has been given a value"))),
        }
    }

    fn listed_value(&mut self, ty: &Ty, values: &[Expression]) -> Expr {
        let is_aggregate = match ty {
            Ty::Class(class) => self.program.constructors(*class).is_empty(),
            _ => matches!(ty, Ty::Array(..)),
        };
        if values.is_empty() {
            return self.default_value(ty, true);
        } else if is_aggregate {
            return self.aggregate(ty, values);
        }
        let mut values = self.expressions(values);
        match (ty, &values[..]) {
            (_, [one]) if one.ty == *ty => values.remove(0).expr,
            (Ty::Class(class), _) => self.construct(*class, values, false),
            (Ty::Time, [seconds, nanoseconds]) => {
                let (seconds, rest) =
                    (self.duration(seconds.clone(), 1_000_000_000), self.duration(nanoseconds.clone(), 1));
                let [seconds, rest] = [seconds, rest].map(|own| Operand::new(Ty::Int(LONG), own.expr));
                self.operate("+", seconds, rest).expr
            }
            (Ty::Stream, _) => sequence(values.into_iter().map(|value| value.expr), NOTHING),
            (Ty::Foreign, _) => {
                self.opaque("makes an object of a type that is not interpreted", values, Reach::Escaped).expr
            }
            (_, [_]) => self.convert(values.remove(0), ty),
            _ => self.opaque("uses a constructor that is not interpreted", values, Reach::Nothing).expr,
        }
    }

    /// A temporary object such as `T(a, b)`.
    pub(super) fn temporary(&mut self, name: &str, arguments: &[Expression]) -> Operand {
        if let (Some(unit), [count]) = (duration_unit(name), arguments) {
            let count = self.expression(count);
            return self.duration(count, unit);
        }
        let ty = self.resolve(&TypeName::Named(name.into()));
        Operand::new(ty.clone(), self.listed_value(&ty, arguments))
    }

    /// An array or a structure from the values of its parts, or a copy.
    fn aggregate(&mut self, ty: &Ty, values: &[Expression]) -> Expr {
        let (whole, default) = (self.local(), self.default_value(ty, true));
        let object = Operand::new(ty.clone(), whole.clone());
        let (mut steps, mut parts) = (vec![whole.clone().assign(default)], self.parts(&object).into_iter());
        for value in values {
            let (part, value) = match designated(value) {
                Some((name, value)) => (Some(self.field(object.clone(), name)), value),
                None => (parts.next(), value),
            };
            let Some(part) = part.filter(|part| super::is_place(&part.expr)) else {
                let value = self.expression(value);
                steps.push(
                    self.opaque("has a list that does not fit its type", vec![value, object.clone()], Reach::Escaped)
                        .expr,
                );
                continue;
            };
            let stored = match value {
                Expression::List(_, _) => self.initial_value(&part.ty, Some(value), false),
                _ => match self.expression(value) {
                    copied if values.len() == 1 && (copied.ty == *ty || copied.ty.is_foreign()) => return copied.expr,
                    value => self.convert(value, &part.ty),
                },
            };
            steps.push(part.expr.assign(stored));
        }
        folded(&steps).map_or_else(|| sequence(steps, whole), Expr::Constant)
    }

    pub(super) fn construct(&mut self, class: ClassId, arguments: Vec<Operand>, is_zeroed: bool) -> Expr {
        let (ty, whole) = (Ty::Class(class), self.local());
        let blank = Expr::Constant(self.blank(&ty, is_zeroed, &mut None));
        let constructor = self.run_constructor(class, Operand::new(ty, whole.clone()), arguments);
        if super::has_effects(&constructor) {
            Expr::Sequence(vec![whole.clone().assign(blank), constructor, whole])
        } else {
            blank
        }
    }

    fn run_constructor(&mut self, class: ClassId, this: Operand, arguments: Vec<Operand>) -> Expr {
        let constructors = self.program.constructors(class);
        let is_undefined = |&at: &usize| self.program.functions[at].item.body.is_none();
        if constructors.is_empty()
            || this.ty == Ty::Capsule && arguments.len() <= 2 && constructors.iter().all(is_undefined)
        {
            return self.initialize(class, this, &[]);
        }
        self.invoke(constructors, Some(this), arguments, false).expr
    }

    /// What a constructor does before its body. The initialisers see the current names.
    pub(super) fn initialize(&mut self, class: ClassId, this: Operand, initializers: &[(String, Expression)]) -> Expr {
        let own = &self.program.classes[class];
        let given =
            |name: &str| initializers.iter().find(|(own, _)| last_part(own) == last_part(name)).map(|(_, value)| value);
        let arguments = |lowering: &mut Self, list: Option<&Expression>| match list {
            Some(Expression::List(values, _)) => lowering.expressions(values),
            _ => vec![Operand::of(Ty::Controller); if this.ty == Ty::Capsule && own.has_machine { 2 } else { 0 }],
        };
        if let Some(list) = given(&own.name) {
            let arguments = arguments(self, Some(list));
            return self.run_constructor(class, this, arguments);
        }
        let mut steps = Vec::new();
        for (at, (name, base)) in own.bases.iter().enumerate() {
            let mut arguments = arguments(self, given(name).or(given("SUPER").filter(|_| at == 0)));
            let Some(base) = *base else { continue };
            arguments.retain(|own| own.ty != Ty::Controller || self.program.classes[base].has_machine);
            steps.extend(self.deeper(|lowering| lowering.run_constructor(base, this.clone(), arguments)));
        }
        for field in &own.fields {
            let place =
                self.elsewhere(&own.name, Some(this.clone()), |lowering| lowering.field(this.clone(), &field.name));
            if let (TypeName::Reference(_), Some(Expression::List(referred, _))) = (&field.ty, given(&field.name)) {
                self.expressions(referred).into_iter().for_each(|own| self.escape(&address(own)));
            }
            let value = match given(&field.name) {
                Some(value) => self.initial_value(&place.ty, Some(value), false),
                None if field.initial.is_none() && is_plain(&place.ty) => continue,
                None => self.elsewhere(&own.name, Some(this.clone()), |lowering| {
                    lowering.frame.at = field.at.clone();
                    let has_constructor = matches!(place.ty, Ty::Class(_)) && field.initial.is_none();
                    match place.ty {
                        // In place, so that a zeroed whole stays so.
                        Ty::Class(class) if has_constructor => {
                            let built =
                                lowering.deeper(|lowering| lowering.run_constructor(class, place.clone(), Vec::new()));
                            sequence(built, place.expr.clone())
                        }
                        _ => lowering.initial_value(&place.ty, field.initial.as_ref(), false),
                    }
                }),
            };
            if value != place.expr {
                steps.push(place.expr.assign(value));
            }
        }
        sequence(steps, NOTHING)
    }

    pub(super) fn variable(&mut self, name: &str, ty: &Ty, initial: Value) -> VariableId {
        self.work += self.count_values(ty);
        let kind = self.machine_type(ty, &mut |_| Type::Dynamic);
        self.machine.add_variable(crate::machine::Variable { name: name.into(), kind, initial })
    }

    /// Makes the members, and runs the constructor. What that takes beyond the run-time's two arguments, the test gives.
    pub(super) fn construct_capsule(&mut self) -> Expr {
        for class in self.program.lineage(self.class).into_iter().rev() {
            let own = &self.program.classes[class];
            for (at, field) in own.fields.iter().enumerate() {
                let member = self.elsewhere(&own.name, None, |lowering| {
                    lowering.frame.at = field.at.clone();
                    let ty = match field.ty {
                        TypeName::Array(_, None) => lowering.declared(field, false).ty,
                        _ => lowering.stored_type(&field.ty),
                    };
                    let blank = lowering.blank(&ty, false, &mut None);
                    let variable = lowering.variable(&field.name, &ty, blank);
                    lowering.constants.extend(field.ty.is_constant().then_some(variable));
                    Operand::new(ty, Expr::Variable(variable))
                });
                self.members.insert((class, at), member);
            }
        }
        let constructors = self.program.constructors(self.class).iter().map(|&at| &self.program.functions[at]);
        let simplest = constructors.min_by_key(|constructor| constructor.item.parameters.len());
        let mut arguments = Vec::new();
        for parameter in simplest.iter().flat_map(|constructor| &constructor.item.parameters) {
            let ty = self.resolve(&parameter.ty);
            let argument = self.plain_type(&ty).and_then(|kind| self.start_argument(&parameter.name, kind));
            self.frame.at = parameter.at.clone();
            arguments.push(argument.map_or_else(
                || self.unknown("is given by whoever creates the capsule"),
                |expr| Operand::new(ty, expr),
            ));
        }
        self.run_constructor(self.class, Operand::of(Ty::Capsule), arguments)
    }

    /// A global becomes a variable when it is first named, unless it is a constant.
    pub(super) fn global(&mut self, at: usize) -> Operand {
        if let Some(known) = self.globals.get(&at) {
            return known.clone();
        }
        let Scoped { scope, item: variable } = &self.program.globals[at];
        let cyclic = self.unknown(format!("uses `{}` in its own definition", variable.name));
        self.globals.insert(at, cyclic);
        let name =
            if scope.is_empty() { variable.name.clone() } else { format!("{scope}::{}", last_part(&variable.name)) };
        let global = self.lasting(&name, scope, variable);
        if let (Expr::Variable(own), false) = (&global.expr, variable.ty.is_constant()) {
            self.shared.push((at, *own));
        }
        self.globals.insert(at, global.clone());
        global
    }

    /// A variable that outlives every step, and gets its value before the capsule is made.
    fn lasting(&mut self, name: &str, scope: &str, variable: &Variable) -> Operand {
        let passage = Passage { code: variable.at.code.clone(), tokens: [].into() };
        let mut lasting = Operand::of(Ty::Void);
        let code = self.code(Frame { at: variable.at.clone(), ..Frame::new(passage, scope, None) }, |lowering| {
            let mut value = lowering.declared(variable, true);
            if variable.is_extern && variable.initial.is_none() {
                value.expr = Expr::Constant(Value::Unknown(lowering.blame("is defined outside the model")));
            }
            if matches!(value.expr, Expr::Constant(_)) && variable.ty.is_constant() {
                lasting = value;
                return Vec::new();
            }
            let own = lowering.variable(name, &value.ty, Value::Undefined);
            lowering.constants.extend(variable.ty.is_constant().then_some(own));
            lasting = Operand::new(value.ty, Expr::Variable(own));
            vec![Statement::Do(Expr::Variable(own).assign(value.expr))]
        });
        self.statics.extend((!code.body.is_empty()).then_some(code));
        lasting
    }
}

/// The constant that these assignments build, the first to the whole and the others to its parts.
fn folded(steps: &[Expr]) -> Option<Value> {
    let mut whole = Value::Undefined;
    for step in steps {
        let Expr::Assign(place, value) = step else { return None };
        let part = match (&**place, &mut whole) {
            (Expr::Member(_, _, key), Value::List(items)) => {
                Arc::make_mut(items).get_mut(whole_number(key)? as usize)?
            }
            (Expr::Member(_, _, key), Value::Record(fields)) => {
                &mut Arc::make_mut(fields).iter_mut().find(|field| Expr::text(field.0.clone()) == **key)?.1
            }
            (Expr::Local(_), whole) => whole,
            _ => return None,
        };
        let Expr::Constant(value) = &**value else { return None };
        *part = value.clone();
    }
    Some(whole)
}

/// The two sides of `.name = value`.
fn designated(value: &Expression) -> Option<(&str, &Expression)> {
    let Expression::Unary(".", assignment) = value else { return None };
    let Expression::Assign(None, name, value) = &**assignment else { return None };
    if let Expression::Name(name) = &**name { Some((name, value)) } else { None }
}

/// Whether an object of this type has no constructor to run.
fn is_plain(ty: &Ty) -> bool {
    if let Ty::Array(element, _) = ty { is_plain(element) } else { !matches!(ty, Ty::Class(_)) }
}

pub(super) fn is_auto(ty: &TypeName) -> bool {
    match ty {
        TypeName::Named(name) => name == "auto",
        TypeName::Constant(inner) | TypeName::Pointer(inner) | TypeName::Reference(inner) => is_auto(inner),
        TypeName::Array(..) => false,
    }
}

/// The value of `(value)` or `{value}`.
pub(super) fn sole(initial: &Expression) -> &Expression {
    match initial {
        Expression::List(values, _) if values.len() == 1 => &values[0],
        _ => initial,
    }
}
