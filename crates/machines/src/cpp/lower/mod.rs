//! Lowers the C++ of one capsule. Every expression gets its C++ type, and every conversion is spelled out.
//!
//! A reference or pointer is followed while lowering, so it has to mean one object for all of its life. What cannot be
//! interpreted becomes an unknown value, with an account of what it may write: see [`opaque`].

mod calls;
mod containers;
mod expressions;
mod instances;
mod library;
mod objects;
mod opaque;
mod operators;
mod runtime;
mod statements;
mod types;

use std::rc::Rc;

use fewest_model::Span;
use rustc_hash::{FxHashMap, FxHashSet};

use super::parse::Parser;
use super::program::{ClassId, EnumId, Program, Symbol};
use super::prune::prune;
use super::syntax::{Excerpt, Passage, Snippet};
use crate::code::{Code, Expr, FunctionId, LocalId, Statement};
use crate::machine::{Machine, Site, VariableId};
use crate::value::{Field, Name, Type, Value};
use calls::Instance;
use opaque::Escapes;
pub(crate) use runtime::{DATA, Port, Received, Service, Signal};
use types::{Layout, Ty};

/// A guard or an action.
#[derive(Debug)]
pub(crate) struct Behavior {
    pub code: Rc<Snippet>,
    /// The capsule that declares it.
    pub class: String,
    /// The one that it redefines, which `CALLSUPER` runs.
    pub inherited: Option<Rc<Behavior>>,
}

/// A lowered expression. That of a pointer is the object that it points to.
#[derive(Clone, Debug, PartialEq)]
struct Operand {
    ty: Ty,
    expr: Expr,
}

/// What is known within one guard, action or function.
struct Frame {
    passage: Passage,
    /// The statement that is being lowered.
    at: Excerpt,
    /// The class or namespace in which names are looked up.
    scope: String,
    this: Option<Operand>,
    /// Local names, the innermost last.
    names: Vec<(String, Operand)>,
    locals: usize,
    result: Ty,
    gives_reference: bool,
    /// Arguments that were passed as copies in place of references, and go back with the result.
    copied_out: Vec<LocalId>,
    is_function: bool,
    loops: usize,
    switches: usize,
    received: Received,
    inherited: Option<Rc<Behavior>>,
    inherited_function: Option<FunctionId>,
    escapes: Escapes,
}

pub(crate) struct Lowering<'p> {
    program: &'p Program,
    class: ClassId,
    ports: &'p [Port],
    pub machine: Machine,
    frame: Frame,
    /// How deep the lowering has recursed, and how often.
    depth: usize,
    work: usize,
    layouts: FxHashMap<ClassId, Option<Rc<Layout>>>,
    enumerators: FxHashMap<EnumId, Vec<i128>>,
    members: FxHashMap<(ClassId, usize), Operand>,
    globals: FxHashMap<usize, Operand>,
    /// The variables that all capsules share, by their positions among the program's globals.
    shared: Vec<(usize, VariableId)>,
    /// The code that gives globals their values, each after those that it uses.
    statics: Vec<Code>,
    /// For each `static` local, its variable and the one that says whether it has its value.
    static_locals: FxHashMap<(Site, Span, String), [VariableId; 2]>,
    /// The variables that say where in its container the capsule is.
    positions: Vec<VariableId>,
    /// The variables that no opaque code may write.
    constants: Vec<VariableId>,
    instances: Vec<(Instance, FunctionId)>,
    escapes: Escapes,
    /// How far all unknown code reaches, since some has been given the capsule itself or a port.
    exposure: opaque::Reach,
}

impl<'p> Lowering<'p> {
    /// Starts with the members and the constructor. `None` if the name of the machine is not that of one class.
    pub fn new(program: &'p Program, ports: &'p [Port], machine: Machine) -> Option<Lowering<'p>> {
        let class = program.class_named(&machine.name)?;
        let code = Snippet::new(String::new(), machine.states[0].site.clone());
        let mut lowering = Lowering {
            frame: Frame::new(program.passage(&code), &machine.name, Some(Operand::of(Ty::Capsule))),
            program,
            class,
            ports,
            machine,
            depth: 0,
            work: 0,
            layouts: FxHashMap::default(),
            enumerators: FxHashMap::default(),
            members: FxHashMap::default(),
            globals: FxHashMap::default(),
            shared: Vec::new(),
            statics: Vec::new(),
            static_locals: FxHashMap::default(),
            positions: Vec::new(),
            constants: Vec::new(),
            instances: Vec::new(),
            escapes: Escapes::default(),
            exposure: opaque::Reach::Nothing,
        };
        let frame = Frame::new(program.passage(&code), &lowering.machine.name, Some(Operand::of(Ty::Capsule)));
        let setup = lowering.code(frame, |lowering| vec![Statement::Do(lowering.construct_capsule())]);
        lowering.machine.setup.push(setup);
        Some(lowering)
    }

    pub fn action(&mut self, behavior: &Behavior, received: &Received) -> Code {
        self.behavior(behavior, received, Ty::Void)
    }

    pub fn guard(&mut self, behavior: &Behavior, received: &Received) -> Code {
        self.behavior(behavior, received, Ty::Bool)
    }

    /// What the capsule does with a message that triggers nothing, if it overrides the run-time's doing nothing.
    pub fn fallback(&mut self) -> Option<Code> {
        let (name, overloads) = ["unhandledMessage", "unexpectedMessage"].into_iter().find_map(|name| {
            if let Symbol::Functions(all) = self.program.member(self.class, name)? { Some((name, all)) } else { None }
        })?;
        let body = self.program.functions[overloads[0]].item.body.as_ref();
        let site =
            body.map_or(self.machine.states[0].site.clone(), |body| Excerpt::of(&body.code, &body.tokens).site());
        let (code, class) = (Snippet::new(format!("{name}();"), site), self.machine.name.clone());
        Some(self.action(&Behavior { code, class, inherited: None }, &Received::default()))
    }

    fn behavior(&mut self, behavior: &Behavior, received: &Received, result: Ty) -> Code {
        let frame = Frame::new(self.program.passage(&behavior.code), &behavior.class, Some(Operand::of(Ty::Capsule)));
        let frame = Frame { result, received: received.clone(), inherited: behavior.inherited.clone(), ..frame };
        self.code(frame, |lowering| {
            let (passage, is_guard) = (lowering.frame.passage.clone(), lowering.frame.result == Ty::Bool);
            let statements = lowering.parse(&passage, |parser| if is_guard { parser.guard() } else { parser.body() });
            let mut body = lowering.block(&statements);
            if is_guard && !always_returns(&body) {
                body.push(Statement::Return(lowering.unknown("may end without an answer").expr));
            }
            body
        })
    }

    fn parse<T>(&self, passage: &Passage, rule: impl FnOnce(Parser) -> T) -> T {
        rule(Parser::new(passage, &|name| self.is_type(name)))
    }

    /// Lowers a body in a frame of its own.
    fn code(&mut self, frame: Frame, lower: impl FnOnce(&mut Self) -> Vec<Statement>) -> Code {
        let written = frame.at.clone();
        let outer = std::mem::replace(&mut self.frame, frame);
        let body = lower(self);
        let frame = std::mem::replace(&mut self.frame, outer);
        frame.escapes.settle(&mut self.machine);
        Code { site: written.site(), text: written.code.text[written.span].to_owned(), body }
    }

    /// Lowers a part of a declaration, which sees no local names.
    fn elsewhere<T>(&mut self, scope: &str, this: Option<Operand>, lower: impl FnOnce(&mut Self) -> T) -> T {
        let scope = std::mem::replace(&mut self.frame.scope, scope.to_owned());
        let this = std::mem::replace(&mut self.frame.this, this);
        let (names, at) = (std::mem::take(&mut self.frame.names), self.frame.at.clone());
        let result = lower(self);
        (self.frame.scope, self.frame.this, self.frame.names, self.frame.at) = (scope, this, names, at);
        result
    }

    fn local(&mut self) -> Expr {
        self.frame.locals += 1;
        Expr::Local(self.frame.locals - 1)
    }

    /// An argument of the start, which the test chooses.
    fn start_argument(&mut self, name: &str, kind: Type) -> Option<Expr> {
        let (parameters, field) = (&mut self.machine.start_parameters, Field { name: name.into(), kind });
        match parameters.iter().find(|own| own.name == field.name) {
            Some(own) if *own != field => return None,
            Some(_) => {}
            None => parameters.insert(if name == runtime::DATA { 0 } else { parameters.len() }, field),
        }
        Some(member(Expr::Payload, name))
    }

    /// Lowers the functions that are called, and gives the globals that the capsule's code writes.
    pub fn complete(&mut self) -> FxHashSet<usize> {
        self.lower_instances();
        let mut written = FxHashSet::default();
        for code in self.machine.code() {
            code.visit(&mut |expr| match expr {
                Expr::Assign(place, _) => {
                    written.extend(if let Expr::Variable(own) = *root(place) { Some(own) } else { None })
                }
                Expr::Opaque(id) => written.extend(&self.machine.opaque[*id].writes),
                _ => {}
            });
        }
        self.shared.iter().filter(|(_, own)| written.contains(own)).map(|(at, _)| *at).collect()
    }

    /// Gives the machine. A global that other capsules write is theirs to set, so it becomes a parameter of the start.
    pub fn finish(mut self, is_written_elsewhere: impl Fn(usize) -> bool) -> Machine {
        let mut body = Vec::new();
        for (_, variable) in self.shared.clone().into_iter().filter(|(global, _)| is_written_elsewhere(*global)) {
            let crate::machine::Variable { name, kind, .. } = self.machine.variables[variable].clone();
            let argument = is_plain(&kind).then(|| self.start_argument(&name, kind)).flatten();
            let value = argument.unwrap_or_else(|| self.unknown(format!("other capsules write `{name}`")).expr);
            body.push(Statement::Do(Expr::Variable(variable).assign(value)));
        }
        self.statics.extend((!body.is_empty()).then(|| Code { body, ..Code::default() }));
        self.machine.setup.splice(..0, std::mem::take(&mut self.statics));
        self.settle_escapes();
        prune(&mut self.machine);
        self.add_port_indexes();
        self.add_position_arguments();
        self.machine
    }
}

impl Frame {
    fn new(passage: Passage, scope: &str, this: Option<Operand>) -> Frame {
        Frame {
            at: Excerpt::of(&passage.code, &passage.tokens),
            passage,
            scope: scope.to_owned(),
            this,
            names: Vec::new(),
            locals: 0,
            result: Ty::Void,
            copied_out: Vec::new(),
            is_function: false,
            loops: 0,
            switches: 0,
            received: Received::default(),
            inherited: None,
            inherited_function: None,
            gives_reference: false,
            escapes: Escapes::default(),
        }
    }
}

impl Operand {
    fn new(ty: Ty, expr: Expr) -> Operand {
        Operand { ty, expr }
    }

    /// Something that has no value at run time, such as a port.
    fn of(ty: Ty) -> Operand {
        Operand::new(ty, NOTHING)
    }

    fn truth(holds: bool) -> Operand {
        Operand::new(Ty::Bool, Expr::Constant(Value::Bool(holds)))
    }

    /// The same, once `earlier` has been evaluated.
    fn after(self, earlier: impl IntoIterator<Item = Expr>) -> Operand {
        Operand::new(self.ty, sequence(earlier, self.expr))
    }
}

const NOTHING: Expr = Expr::Constant(Value::Undefined);

fn sequence(earlier: impl IntoIterator<Item = Expr>, last: Expr) -> Expr {
    let mut all: Vec<Expr> = earlier.into_iter().filter(has_effects).collect();
    if all.is_empty() {
        return last;
    }
    all.push(last);
    Expr::Sequence(all)
}

fn always_returns(block: &[Statement]) -> bool {
    block.iter().any(|statement| match statement {
        Statement::If(_, yes, no) => always_returns(yes) && always_returns(no),
        _ => matches!(statement, Statement::Return(_)),
    })
}

fn is_plain(kind: &Type) -> bool {
    match kind {
        Type::List(element, _) => is_plain(element),
        Type::Record(fields) => fields.iter().all(|field| is_plain(&field.kind)),
        _ => *kind != Type::Dynamic,
    }
}

pub(super) fn has_effects(expr: &Expr) -> bool {
    matches!(expr, Expr::Assign(..) | Expr::Call(..) | Expr::Effect(..) | Expr::Opaque(_))
        || expr.operands().into_iter().any(has_effects)
}

fn member(record: Expr, name: impl Into<Name>) -> Expr {
    item(record, Expr::text(name))
}

fn item(list: Expr, position: Expr) -> Expr {
    Expr::Member(crate::code::Mode::Plain, list.into(), position.into())
}

fn choose(condition: Expr, yes: Expr, no: Expr) -> Expr {
    match condition {
        Expr::Constant(Value::Bool(holds)) => {
            if holds {
                yes
            } else {
                no
            }
        }
        _ => Expr::Choose(condition.into(), yes.into(), no.into()),
    }
}

/// What a chain of members starts from.
fn root(expr: &Expr) -> &Expr {
    if let Expr::Member(_, whole, _) = expr { root(whole) } else { expr }
}

/// Whether a value can be stored there.
fn is_place(expr: &Expr) -> bool {
    matches!(root(expr), Expr::Variable(_) | Expr::Local(_))
}
