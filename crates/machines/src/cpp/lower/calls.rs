//! Calls of the model's own functions.
//!
//! The language of actions passes values only. So a function is lowered once for each set of members that its
//! references stand for. A local that is passed by reference goes in as a copy, and comes back with the result.

use std::rc::Rc;

use itertools::Itertools;

use super::objects::is_auto;
use super::opaque::Reach;
use super::types::Ty;
use super::{Frame, Lowering, NOTHING, Operand, Received, has_effects, item, root, sequence};
use crate::code::{Code, Expr, FunctionId, LocalId, Statement};
use crate::cpp::program::{Scoped, Symbol, last_part};
use crate::cpp::syntax::{Expression, Function, TypeName, Variable};
use crate::cpp::tokens::Token;

/// How many lowered functions a capsule may have.
const MOST_INSTANCES: usize = 5000;

/// A function as it is lowered for some of its calls.
#[derive(Clone, PartialEq)]
pub(super) struct Instance {
    function: usize,
    /// What `this` points to and what the parameters are, in terms of the function's own locals.
    this: Option<Operand>,
    parameters: Vec<Operand>,
    arguments: usize,
    copied_out: Vec<LocalId>,
    received: Received,
}

/// What a call passes.
#[derive(Default)]
struct Passed {
    values: Vec<Expr>,
    /// The caller's locals that are passed by reference, each with its position among the values.
    copies: Vec<(Expr, LocalId)>,
}

impl Passed {
    fn value(&mut self, value: Expr) -> Expr {
        self.values.push(value);
        Expr::Local(self.values.len() - 1)
    }

    /// The same object as the function sees it.
    fn alias(&mut self, place: Expr) -> Expr {
        match place {
            Expr::Member(mode, whole, key) => {
                let whole = self.alias(*whole);
                let key = if matches!(*key, Expr::Constant(_)) { *key } else { self.value(*key) };
                Expr::Member(mode, whole.into(), key.into())
            }
            Expr::Local(_) => match self.copies.iter().find(|(own, _)| *own == place) {
                Some((_, copy)) => Expr::Local(*copy),
                None => {
                    self.copies.push((place.clone(), self.values.len()));
                    self.value(place)
                }
            },
            _ if is_lasting(&place) => place,
            _ => self.value(place),
        }
    }
}

/// Whether it means the same in every frame.
fn is_lasting(root: &Expr) -> bool {
    matches!(root, Expr::Variable(_) | Expr::Payload | Expr::Argument(_)) || *root == NOTHING
}

/// Whether the code may make this pointer point elsewhere.
fn is_moved(name: &str, tokens: &[Token]) -> bool {
    let text = |at: Option<usize>| at.and_then(|at| tokens.get(at)).map_or("", |token| &*token.text);
    let mut uses = tokens.iter().positions(|token| token.is(name));
    uses.any(|at| match (text(at.checked_sub(1)), text(Some(at + 1))) {
        ("." | "->", _) | ("++" | "--" | "&", "->" | "[") => false,
        ("++" | "--" | "&", _) | (_, "++" | "--") => true,
        ("*" | "auto" | "const", _) => false,
        (_, after) => matches!(after, "=" | "+=" | "-="),
    })
}

impl Lowering<'_> {
    /// Whether the variable can be taken for another name of `value`, in code with these tokens.
    pub(super) fn is_alias(&mut self, variable: &Variable, value: &Operand, tokens: &[Token]) -> bool {
        let is_fixed = matches!(root(&value.expr), Expr::Local(_)) || is_lasting(root(&value.expr));
        let (declared, own) = match (variable.ty.plain(), &value.ty) {
            (TypeName::Reference(declared), own) if !matches!(own, Ty::Pointer(_)) => (&**declared, own),
            _ if is_moved(&variable.name, tokens) => return false,
            (TypeName::Pointer(declared) | TypeName::Array(declared, _), Ty::Pointer(own) | Ty::Array(own, _)) => {
                (&**declared, &**own)
            }
            (TypeName::Pointer(_) | TypeName::Array(..), Ty::Buffer) => return is_fixed,
            (declared, Ty::Pointer(_)) => return is_fixed && self.resolve(declared) == Ty::Foreign,
            _ => return false,
        };
        is_fixed
            && match (self.resolve(declared), own) {
                (Ty::Class(base), Ty::Class(own)) => self.program.lineage(*own).contains(&base),
                (Ty::Void, _) | (_, Ty::Capsule | Ty::Port(_) | Ty::Message) => true,
                (resolved, own) => resolved == *own || is_auto(declared),
            }
    }

    /// The value of a variable that is no alias. A reference that is not followed lets its object escape.
    pub(super) fn copy_for(&mut self, variable: &Variable, value: Operand) -> Operand {
        let ty = match (&variable.ty, &value.ty) {
            (TypeName::Reference(referred), own) if !referred.is_constant() && *own != Ty::Stream => {
                self.escape(&value);
                Ty::Foreign
            }
            (ty, own) if is_auto(ty) => own.decayed(),
            (TypeName::Array(element, _), _) => self.resolve(&TypeName::Pointer(element.clone())),
            (ty, _) => self.resolve(ty),
        };
        Operand::new(ty.clone(), self.convert(value, &ty))
    }

    pub(super) fn call(&mut self, callee: &Expression, arguments: &[Expression]) -> Operand {
        match callee {
            Expression::Member(receiver, name) => {
                let object = self.expression(receiver);
                self.method(object, name, arguments)
            }
            Expression::Name(name) if !self.frame.names.iter().any(|(own, _)| own == name) => {
                self.function(name, arguments)
            }
            _ => self.indirect_call(callee, arguments),
        }
    }

    fn indirect_call(&mut self, callee: &Expression, arguments: &[Expression]) -> Operand {
        let operands = [vec![self.expression(callee)], self.expressions(arguments)].concat();
        self.opaque("calls through a pointer or an object", operands, Reach::Escaped)
    }

    fn function(&mut self, name: &str, arguments: &[Expression]) -> Operand {
        match self.program.find(&self.frame.scope, name) {
            Some(Symbol::Functions(overloads)) => {
                let arguments = self.arguments(overloads, arguments);
                self.invoke(overloads, self.frame.this.clone(), arguments, !name.contains("::"))
            }
            _ if self.is_type(name) => self.temporary(name, arguments),
            Some(Symbol::Global(_) | Symbol::Field(..)) => {
                self.indirect_call(&Expression::Name(name.into()), arguments)
            }
            _ => {
                let arguments = self.expressions(arguments);
                let known = self.runtime_function(name, &arguments).or_else(|| self.library_function(name, &arguments));
                let reach = if self.may_be_own_code(name) { Reach::Everything } else { Reach::Escaped };
                let arguments = [
                    arguments,
                    self.frame
                        .this
                        .iter()
                        .filter(|this| reach == Reach::Everything && this.ty != Ty::Capsule)
                        .cloned()
                        .collect(),
                ]
                .concat();
                known.unwrap_or_else(|| {
                    self.opaque(format!("calls `{name}`, which the model does not define"), arguments, reach)
                })
            }
        }
    }

    fn method(&mut self, object: Operand, name: &str, arguments: &[Expression]) -> Operand {
        let class = match object.ty {
            Ty::Class(class) => Some(class),
            Ty::Capsule => Some(self.capsule_scope()),
            Ty::Port(port) => return self.port_method(port, name, arguments).after([object.expr]),
            _ => None,
        };
        if let Some(Symbol::Functions(overloads)) = class.and_then(|class| self.program.member(class, name)) {
            let arguments = self.arguments(overloads, arguments);
            return self.invoke(overloads, Some(object), arguments, !name.contains("::"));
        }
        let arguments = match (&object.ty, arguments) {
            (Ty::Sequence(element, _), [list @ Expression::List(..)]) => {
                vec![Operand::new((**element).clone(), self.initial_value(element, Some(list), false))]
            }
            _ => self.expressions(arguments),
        };
        if let Some(known) =
            self.runtime_method(&object, name, &arguments).or_else(|| self.library_method(&object, name, &arguments))
        {
            return known;
        }
        let reason = format!("calls the method `{name}`, which is not interpreted");
        if object.ty == Ty::Capsule {
            return self.opaque(reason, arguments, Reach::Everything);
        }
        // It may give out a pointer into its object.
        self.escape(&object);
        self.opaque(reason, [vec![object], arguments].concat(), Reach::Escaped)
    }

    /// A list in braces takes its type from the parameter, if there is only one function.
    fn arguments(&mut self, overloads: &[usize], written: &[Expression]) -> Vec<Operand> {
        let only = overloads.iter().exactly_one().ok().map(|&at| &self.program.functions[at]);
        let lower = |(at, argument): (usize, &Expression)| match (only, argument) {
            (Some(function), Expression::List(_, _)) if at < function.item.parameters.len() => {
                let ty = self.elsewhere(&function.scope, None, |own| own.resolve(&function.item.parameters[at].ty));
                Operand::new(ty.clone(), self.initial_value(&ty, Some(argument), false))
            }
            _ => self.expression(argument),
        };
        written.iter().enumerate().map(lower).collect()
    }

    fn parameter_types(&mut self, function: usize) -> Vec<Ty> {
        let Scoped { scope, item: function } = &self.program.functions[function];
        self.elsewhere(scope, None, |lowering| {
            function.parameters.iter().map(|own| lowering.resolve(&own.ty)).collect()
        })
    }

    /// Calls the model's own operator for a class, if it has one.
    pub(super) fn overloaded(&mut self, mark: &str, left: &Operand, right: &Operand) -> Option<Operand> {
        let Ty::Class(class) = left.ty else { return None };
        let name = format!("operator{mark}");
        let (Symbol::Functions(all), this, operands) = (match self.program.member(class, &name) {
            Some(own) => (own, Some(left.clone()), vec![right.clone()]),
            None => (self.program.find(&self.frame.scope, &name)?, None, vec![left.clone(), right.clone()]),
        }) else {
            return None;
        };
        let fits = |(declared, own): (&Ty, &Operand)| *declared == own.ty || declared.is_number() && own.ty.is_number();
        let fitting =
            all.iter().copied().filter(|&at| self.parameter_types(at).iter().zip(&operands).all(fits)).collect_vec();
        (!fitting.is_empty()).then(|| self.invoke(&fitting, this, operands, true))
    }

    /// The one overload that fits best.
    fn overload(&mut self, overloads: &[usize], arguments: &[Operand]) -> Option<usize> {
        let functions = &self.program.functions;
        let takes = |&at: &usize| {
            let rest = functions[at].item.parameters.get(arguments.len()..);
            rest.is_some_and(|rest| rest.iter().all(|parameter| parameter.initial.is_some()))
        };
        let fit = |(declared, argument): (&Ty, &Operand)| match (declared, &argument.ty) {
            (declared, own) if *declared == own.decayed() || declared == own => 3,
            (declared, own) if *declared == own.promoted() || (declared, own) == (&Ty::Double, &Ty::Float) => 2,
            (Ty::Enum(..), _) => 0,
            (declared, own) => {
                u32::from(declared.is_number() && own.is_number() || declared.is_text() && own.is_text())
            }
        };
        let fitting = overloads.iter().copied().filter(takes).collect_vec();
        if fitting.len() > 1
            && arguments.iter().any(|own| own.ty.is_foreign())
            && !self.program.constructors(self.class).contains(&fitting[0])
        {
            return None;
        }
        let scored =
            fitting.into_iter().map(|at| (self.parameter_types(at).iter().zip(arguments).map(fit).sum::<u32>(), at));
        scored.max_set_by_key(|(score, _)| *score).into_iter().exactly_one().ok().map(|(_, at)| at)
    }

    /// The function that a virtual call of `function` runs.
    fn overrider(&mut self, function: usize, this: &Operand) -> usize {
        let program = self.program;
        let class = if let Ty::Class(class) = this.ty { class } else { self.class };
        let (name, types) = (last_part(&program.functions[function].item.name), self.parameter_types(function));
        let versions = program.lineage(class).into_iter().flat_map(|class| match program.member(class, name) {
            Some(Symbol::Functions(all)) => &all[..],
            _ => &[],
        });
        let versions = versions.copied().filter(|&at| self.parameter_types(at) == types).collect_vec();
        let is_virtual =
            versions.iter().skip_while(|&&at| at != function).any(|&at| program.functions[at].item.is_virtual);
        if is_virtual { versions[0] } else { function }
    }

    pub(super) fn invoke(
        &mut self,
        overloads: &[usize],
        this: Option<Operand>,
        mut arguments: Vec<Operand>,
        is_dynamic: bool,
    ) -> Operand {
        let program = self.program;
        let chosen = self.overload(overloads, &arguments);
        let Scoped { scope, item: named } = &program.functions[chosen.unwrap_or(overloads[0])];
        let is_method = |this: &Operand| {
            let class = if let Ty::Class(class) = this.ty { class } else { self.class };
            program.class_named(scope).is_some_and(|own| program.lineage(class).contains(&own))
        };
        let this = this.filter(is_method);
        let chosen = chosen.map(|at| this.as_ref().filter(|_| is_dynamic).map_or(at, |this| self.overrider(at, this)));
        let body = chosen.and_then(|at| program.functions[at].item.body.as_ref());
        let (Some(function), Some(body), true) = (chosen, body, self.instances.len() < MOST_INSTANCES) else {
            let why = if chosen.is_some() { "whose body is not in the model" } else { "and it is not clear which one" };
            let is_own = this.as_ref().is_some_and(|this| this.ty == Ty::Capsule);
            // What is passed by value stays as it is.
            for (argument, parameter) in arguments.iter_mut().zip(&named.parameters).filter(|_| chosen.is_some()) {
                if parameter.ty.is_constant() || matches!(parameter.ty, TypeName::Named(_)) && argument.ty.is_number() {
                    argument.expr = sequence([argument.expr.clone()], NOTHING);
                }
            }
            let operands = this.into_iter().filter(|_| !is_own).chain(arguments).collect();
            let reason = format!("calls `{}`, {why}", named.name);
            return self.opaque(reason, operands, if is_own { Reach::Everything } else { Reach::Escaped });
        };
        for default in named.parameters[arguments.len()..].iter().filter_map(|own| own.initial.as_ref()) {
            arguments.push(self.elsewhere(scope, None, |lowering| lowering.expression(default)));
        }
        let (mut passed, Scoped { scope, item: called }) = (Passed::default(), &program.functions[function]);
        let this = this.map(|this| Operand::new(this.ty, passed.alias(this.expr)));
        let pass = |(parameter, argument): (&Variable, Operand)| {
            self.elsewhere(scope, None, |lowering| {
                if lowering.is_alias(parameter, &argument, &body.tokens) {
                    return Operand::new(argument.ty, passed.alias(argument.expr));
                }
                let copy = lowering.copy_for(parameter, argument);
                Operand::new(copy.ty, passed.value(copy.expr))
            })
        };
        let parameters = called.parameters.iter().zip(arguments).map(pass).collect();
        let (copied_out, arguments) = (passed.copies.iter().map(|(_, copy)| *copy).collect(), passed.values.len());
        let uses_message = body.tokens.iter().any(|token| token.is("msg") || token.is("getMsg"));
        let received = if uses_message { self.frame.received.clone() } else { Received::default() };
        let id = self.instance(Instance { function, this, parameters, arguments, copied_out, received });
        let result = self.result_of(id, function, passed);
        self.spoil_escaped_locals(result)
    }

    fn instance(&mut self, instance: Instance) -> FunctionId {
        if let Some((_, known)) = self.instances.iter().find(|(own, _)| *own == instance) {
            return *known;
        }
        self.machine.functions.push(Code::default());
        self.instances.push((instance, self.machine.functions.len() - 1));
        self.machine.functions.len() - 1
    }

    /// The call, and the copying back.
    fn result_of(&mut self, id: FunctionId, function: usize, passed: Passed) -> Operand {
        let Passed { mut values, copies } = passed;
        let ty = self.result_type(function);
        if copies.is_empty() {
            return Operand::new(ty, Expr::Call(id, values));
        }
        // The other arguments may change a local before the function sees it.
        let mut steps = Vec::new();
        for value in values.iter_mut().filter(|value| has_effects(value)) {
            *value = self.kept(std::mem::replace(value, NOTHING), &mut steps);
        }
        let all = self.kept(Expr::Call(id, values), &mut steps);
        steps
            .extend(copies.into_iter().zip(1..).map(|((local, _), at)| local.assign(item(all.clone(), Expr::int(at)))));
        Operand::new(ty, sequence(steps, item(all, Expr::int(0))))
    }

    /// A reference to what can be changed is not followed.
    fn result_type(&mut self, function: usize) -> Ty {
        let Scoped { scope, item: Function { result, .. } } = &self.program.functions[function];
        self.elsewhere(
            scope,
            None,
            |own| if result.is_constant() { own.resolve(result) } else { own.stored_type(result) },
        )
    }

    /// Lowers each function that is called, and those that it calls in turn.
    pub(super) fn lower_instances(&mut self) {
        let mut done = 0;
        while let Some((instance, id)) = self.instances.get(done).cloned() {
            done += 1;
            let Scoped { scope, item: function } = &self.program.functions[instance.function];
            let Some(body) = &function.body else { continue };
            let frame = Frame {
                names: function.parameters.iter().map(|own| own.name.clone()).zip(instance.parameters).collect(),
                locals: instance.arguments,
                result: self.result_type(instance.function),
                gives_reference: matches!(function.result, TypeName::Reference(_)) && !function.result.is_constant(),
                copied_out: instance.copied_out,
                received: instance.received,
                is_function: true,
                ..Frame::new(body.clone(), scope, instance.this)
            };
            self.machine.functions[id] = self.code(frame, |lowering| {
                let class = lowering.program.class_named(scope);
                let class = class.filter(|&class| lowering.program.constructors(class).contains(&instance.function));
                let start = class.zip(lowering.frame.this.clone());
                let start = start.map(|(class, this)| lowering.initialize(class, this, &function.initializers));
                let statements = lowering.parse(body, |parser| parser.body());
                let own = lowering.block(&statements);
                start.map(Statement::Do).into_iter().chain(own).chain([lowering.returning(NOTHING)]).collect()
            });
        }
    }

    /// `CALLSUPER`: runs the guard or action that this one redefines.
    pub(super) fn call_inherited(&mut self) -> Operand {
        let result = self.frame.result.clone();
        let Some(inherited) = self.frame.inherited.as_ref().map(Rc::clone) else { return Operand::truth(true) };
        let id = *match self.frame.inherited_function {
            Some(ref known) => known,
            None => {
                let code = self.behavior(&inherited, &self.frame.received.clone(), result.clone());
                self.machine.functions.push(code);
                self.frame.inherited_function.insert(self.machine.functions.len() - 1)
            }
        };
        Operand::new(result, Expr::Call(id, Vec::new()))
    }
}
