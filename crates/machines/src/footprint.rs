//! What code may read and write, found without running it.

use std::collections::BTreeSet;

use fixedbitset::FixedBitSet;

use crate::code::{Binary, Builtin, Code, Effect, Expr, LocalId, Mode, Queueing, Statement};
use crate::machine::{Guard, Machine, Site, VariableId};
use crate::value::{Name, Type};

/// All that some code may do.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Footprint {
    /// The payload counts as one more variable, after the last.
    pub reads: BTreeSet<VariableId>,
    pub writes: BTreeSet<VariableId>,
    pub writes_locals: BTreeSet<LocalId>,
    /// Whether it changes a JavaScript object, which any variable may share.
    pub mutates: bool,
    pub sends: bool,
    pub logs: bool,
    /// Whether it queues events, starts or cancels timers, or stops the machine. A throw that the chart hears is an event.
    pub steers: bool,
    /// The events of the timers that opaque code in it may start or cancel.
    pub timers: BTreeSet<Name>,
    pub queueing: Queueing,
    /// Whether it asserts, or divides or indexes by something that varies.
    pub may_fault: bool,
    /// Whether it may overflow, or meet a list that is too short. Nearly any counter may, so that is looked into apart.
    pub may_exceed: bool,
    pub may_throw: bool,
    /// Whether it may leave by `return`, or by a `break` or `continue` of a loop around it.
    pub jumps: bool,
    pub is_opaque: bool,
}

impl Footprint {
    /// Whether running it leaves no trace but its value.
    pub fn is_pure(&self) -> bool {
        self.writes.is_empty()
            && self.writes_locals.is_empty()
            && !(self.mutates || self.sends || self.logs || self.steers || self.may_throw)
    }
}

/// The footprints of a machine's functions, which give those of any of its code.
#[derive(Debug)]
pub(crate) struct Footprints<'m> {
    machine: &'m Machine,
    functions: Vec<Footprint>,
    pub hears_errors: bool,
}

impl<'m> Footprints<'m> {
    pub fn new(machine: &'m Machine) -> Footprints<'m> {
        let functions = vec![Footprint::default(); machine.functions.len()];
        let mut all = Footprints { machine, functions, hears_errors: machine.hears_errors() };
        let mut callers = vec![Vec::new(); machine.functions.len()];
        for (caller, code) in machine.functions.iter().enumerate() {
            code.visit(&mut |expr| {
                if let Expr::Call(called, _) = expr {
                    callers[*called].push(caller);
                }
            });
        }
        let mut stale: BTreeSet<_> = (0..machine.functions.len()).collect();
        while let Some(function) = stale.pop_last() {
            let grown = all.of_block(&machine.functions[function].body);
            if grown != all.functions[function] {
                all.functions[function] = grown;
                stale.extend(&callers[function]);
            }
        }
        all
    }

    pub fn of_block(&self, block: &[Statement]) -> Footprint {
        let mut footprint = Footprint::default();
        self.add_block(block, Within::default(), &mut footprint);
        footprint
    }

    pub fn of_expr(&self, expr: &Expr) -> Footprint {
        let mut footprint = Footprint::default();
        self.add_expr(expr, &mut footprint);
        footprint
    }

    fn add_block(&self, block: &[Statement], within: Within, footprint: &mut Footprint) {
        for statement in block {
            match statement {
                Statement::Do(expr) => self.add_expr(expr, footprint),
                Statement::If(condition, yes, no) => {
                    self.add_expr(condition, footprint);
                    self.add_block(yes, within, footprint);
                    self.add_block(no, within, footprint);
                }
                Statement::Loop { condition, body, next, .. } => {
                    self.add_expr(condition, footprint);
                    self.add_block(body, Within { breakable: true, a_loop: true }, footprint);
                    self.add_block(next, within, footprint);
                }
                Statement::Breakable(body) => self.add_block(body, Within { breakable: true, ..within }, footprint),
                Statement::Break => footprint.jumps |= !within.breakable,
                Statement::Continue => footprint.jumps |= !within.a_loop,
                Statement::Return(expr) => {
                    self.add_expr(expr, footprint);
                    footprint.jumps = true;
                }
            }
        }
    }

    fn add_expr(&self, expr: &Expr, footprint: &mut Footprint) {
        match expr {
            Expr::Variable(variable) => _ = footprint.reads.insert(*variable),
            Expr::Payload | Expr::Argument(_) => _ = footprint.reads.insert(self.machine.variables.len()),
            Expr::Assign(place, _) => add_place(place, footprint),
            Expr::Member(Mode::Script, base, _) => footprint.may_throw |= **base != Expr::Payload,
            Expr::Member(_, _, key) => {
                footprint.may_fault |= !matches!(**key, Expr::Constant(_));
                footprint.may_exceed |= !matches!(**key, Expr::Constant(crate::value::Value::Text(_)));
            }
            Expr::Binary(Binary::Divide | Binary::Remainder, Mode::Int(_), _, divisor) => {
                footprint.may_fault |= !matches!(**divisor, Expr::Constant(_));
                footprint.may_exceed = true;
            }
            Expr::Binary(Binary::Add | Binary::Subtract | Binary::Multiply, Mode::Int(width), ..) => {
                footprint.may_exceed |= width.is_signed;
            }
            Expr::Binary(Binary::ShiftLeft | Binary::ShiftRight, Mode::Int(_), _, count) => {
                footprint.may_exceed |= !matches!(**count, Expr::Constant(_));
            }
            Expr::Convert(Type::Int(_), number) => footprint.may_exceed |= !self.is_whole(number),
            Expr::Builtin(builtin, Mode::Script, _) => footprint.may_throw |= builtin.is_method(),
            Expr::Builtin(builtin, ..) => footprint.may_exceed |= *builtin != Builtin::Length,
            Expr::Call(function, _) => {
                let called = &self.functions[*function];
                footprint.reads.extend(&called.reads);
                footprint.writes.extend(&called.writes);
                footprint.mutates |= called.mutates;
                footprint.sends |= called.sends;
                footprint.logs |= called.logs;
                footprint.steers |= called.steers;
                footprint.timers.extend(called.timers.iter().cloned());
                footprint.queueing = footprint.queueing.max(called.queueing);
                footprint.may_fault |= called.may_fault;
                footprint.may_exceed |= called.may_exceed;
                footprint.may_throw |= called.may_throw;
                footprint.is_opaque |= called.is_opaque;
            }
            Expr::Opaque(snippet) => {
                let opaque = &self.machine.opaque[*snippet];
                footprint.writes.extend(&opaque.writes);
                footprint.writes_locals.extend(&opaque.writes_locals);
                footprint.sends |= opaque.may_send;
                footprint.timers.extend(opaque.timers.iter().cloned());
                footprint.queueing = footprint.queueing.max(opaque.queueing);
                footprint.may_throw |= opaque.may_throw && self.hears_errors;
                footprint.is_opaque = true;
            }
            Expr::Effect(Effect::Send | Effect::Reply, _) => footprint.sends = true,
            Expr::Effect(Effect::Log, _) => footprint.logs = true,
            Expr::Effect(Effect::Assert, _) => footprint.may_fault = true,
            Expr::Effect(Effect::Eval(_), _) => footprint.may_throw = true,
            Expr::Effect(Effect::Foreign(snippet), values) => {
                self.add_expr(&Expr::Opaque(*snippet), footprint);
                footprint.mutates |= values.iter().any(|value| !matches!(value, Expr::Constant(_)));
            }
            Expr::Effect(Effect::Push | Effect::Pop { .. }, _) => {
                (footprint.mutates, footprint.may_throw) = (true, true)
            }
            Expr::Effect(..) => footprint.steers = true,
            _ => {}
        }
        footprint.steers |= footprint.may_throw && self.hears_errors;
        expr.operands().into_iter().for_each(|operand| self.add_expr(operand, footprint));
    }

    /// Whether the expression is sure to give a whole number, which any integer type takes without a fault.
    fn is_whole(&self, expr: &Expr) -> bool {
        let kind = match expr {
            Expr::Variable(variable) => &self.machine.variables[*variable].kind,
            Expr::Convert(kind, _) => kind,
            _ => return matches!(expr, Expr::Binary(_, Mode::Int(_), ..) | Expr::Constant(_)),
        };
        matches!(kind, Type::Bool | Type::Int(_) | Type::Enum(_))
    }

    /// See [`Interpreter::deciding_variables`](crate::interpreter::Interpreter::deciding_variables).
    pub fn deciding_variables(&self, minds_errors: bool) -> FixedBitSet {
        self.variables_in(&self.deciding(minds_errors))
    }

    /// The deciding variables, and all on which a fault can depend that strikes at such a site.
    pub fn faulting_variables(&self, is_such: impl Fn(&Site) -> bool) -> FixedBitSet {
        let is_in_function = self.machine.functions.iter().any(|function| is_such(&function.site));
        let mut flows = Vec::new();
        for code in self.machine.actions() {
            let mut calls = false;
            code.visit(&mut |expr| calls |= matches!(expr, Expr::Call(..)));
            if is_such(&code.site) || is_in_function && calls {
                self.list_flows(&code.body, &BTreeSet::new(), &mut flows);
            }
        }
        let mut read = FixedBitSet::with_capacity(self.machine.variables.len() + 1);
        read.extend(flows.into_iter().filter(|flow| flow.may_exceed).flat_map(|flow| flow.reads));
        self.variables_in(&self.with_sources(read, true))
    }

    fn variables_in(&self, sources: &FixedBitSet) -> FixedBitSet {
        let mut variables = FixedBitSet::with_capacity(self.machine.variables.len());
        variables.extend(sources.ones().filter(|&own| own < self.machine.variables.len()));
        variables
    }

    /// Whether payloads do more than show in outputs.
    pub fn do_payloads_decide(&self) -> bool {
        self.deciding(true).contains(self.machine.variables.len())
    }

    /// Whether the name of an event is read, or its payload decides.
    pub fn do_events_decide(&self) -> bool {
        self.machine.has(|expr| *expr == Expr::EventName) || self.do_payloads_decide()
    }

    fn deciding(&self, minds_errors: bool) -> FixedBitSet {
        self.with_sources(FixedBitSet::with_capacity(self.machine.variables.len() + 1), minds_errors)
    }

    /// The deciding variables, and those on which it can depend which way an action goes.
    pub fn branching_variables(&self) -> FixedBitSet {
        self.variables_in(&self.branching())
    }

    /// Whether it can depend on a payload which way a guard or an action goes.
    pub fn do_payloads_branch(&self) -> bool {
        self.branching().contains(self.machine.variables.len())
    }

    fn branching(&self) -> FixedBitSet {
        let mut read = FixedBitSet::with_capacity(self.machine.variables.len() + 1);
        for code in self.machine.code() {
            code.visit(&mut |expr| {
                if let Expr::Choose(condition, ..) | Expr::And(condition, _) | Expr::Or(condition, _) = expr {
                    read.extend(self.of_expr(condition).reads);
                }
            });
        }
        let mut blocks: Vec<_> = self.machine.code().map(|code| &code.body).collect();
        while let Some(block) = blocks.pop() {
            for statement in block {
                match statement {
                    Statement::If(condition, one, other)
                    | Statement::Loop { condition, body: one, next: other, .. } => {
                        read.extend(self.of_expr(condition).reads);
                        blocks.extend([one, other]);
                    }
                    Statement::Breakable(body) => blocks.push(body),
                    _ => {}
                }
            }
        }
        self.with_sources(read, true)
    }

    /// Adds the variables that guards read, and all from which a value may flow into one of those.
    fn with_sources(&self, mut deciding: FixedBitSet, minds_errors: bool) -> FixedBitSet {
        self.machine.guards().for_each(|guard| deciding.extend(self.of_block(&guard.body).reads));
        let mut flows = Vec::new();
        self.machine.actions().for_each(|code| self.list_flows(&code.body, &BTreeSet::new(), &mut flows));
        loop {
            let before = deciding.count_ones(..);
            for flow in &flows {
                let is_local = flow.jumps || !flow.writes_locals.is_empty();
                let may_stop = flow.may_fault || flow.may_throw && minds_errors;
                let may_queue = !flow.timers.is_empty() || flow.queueing > Queueing::Nothing;
                let is_seen = flow.steers || flow.mutates || may_stop || may_queue;
                if is_local || is_seen || flow.writes.iter().any(|&variable| deciding.contains(variable)) {
                    deciding.extend(flow.reads.iter().copied());
                }
            }
            if deciding.count_ones(..) == before {
                return deciding;
            }
        }
    }

    /// The footprint of each simple statement, with the variables that decide whether it runs among its reads.
    fn list_flows(&self, block: &[Statement], deciding: &BTreeSet<VariableId>, flows: &mut Vec<Footprint>) {
        for statement in block {
            let mut flow = match statement {
                Statement::If(condition, ..) => self.of_expr(condition),
                _ => self.of_block(std::slice::from_ref(statement)),
            };
            flow.reads.extend(deciding);
            if let Statement::If(_, yes, no) = statement {
                self.list_flows(yes, &flow.reads, flows);
                self.list_flows(no, &flow.reads, flows);
            }
            flows.push(flow);
        }
    }
}

/// What lies between a statement and the start of the code whose footprint is taken.
#[derive(Clone, Copy, Default)]
struct Within {
    breakable: bool,
    a_loop: bool,
}

fn add_place(place: &Expr, footprint: &mut Footprint) {
    match place {
        Expr::Variable(variable) => _ = footprint.writes.insert(*variable),
        Expr::Local(local) => _ = footprint.writes_locals.insert(*local),
        Expr::Member(Mode::Script, ..) => footprint.mutates = true,
        Expr::Member(_, whole, _) => add_place(whole, footprint),
        _ => {}
    }
}

impl Machine {
    /// The code of every guard.
    pub fn guards(&self) -> impl Iterator<Item = &Code> {
        self.transitions.iter().flat_map(|transition| transition.guards())
    }

    /// All code that is neither a guard nor a function.
    pub fn actions(&self) -> impl Iterator<Item = &Code> {
        let of_states = self.states.iter().flat_map(|state| state.entry.iter().chain(&state.exit).chain(&state.result));
        self.setup.iter().chain(of_states).chain(self.transitions.iter().flat_map(|transition| &transition.action))
    }

    /// All code.
    pub fn code(&self) -> impl Iterator<Item = &Code> {
        self.guards().chain(self.actions()).chain(&self.functions)
    }

    /// Whether any of its code holds such an expression.
    pub(crate) fn has(&self, is_such: impl Fn(&Expr) -> bool) -> bool {
        let mut has = false;
        self.code().for_each(|code| code.visit(&mut |expr| has |= is_such(expr)));
        has
    }

    /// The transitions whose guards or actions run an opaque snippet.
    pub fn opaque_transitions(&self) -> Vec<usize> {
        let footprints = Footprints::new(self);
        let is_opaque = |at: &usize| {
            let transition = &self.transitions[*at];
            transition.guards().chain(&transition.action).any(|code| footprints.of_block(&code.body).is_opaque)
        };
        (0..self.transitions.len()).filter(is_opaque).collect()
    }
}

impl crate::machine::Transition {
    /// The code of its guard and of its triggers' guards.
    pub fn guards(&self) -> impl Iterator<Item = &Code> {
        let own = if let Guard::When(code) = &self.guard { Some(code) } else { None };
        self.triggers.iter().filter_map(|trigger| trigger.guard.as_ref()).chain(own)
    }
}

impl Code {
    /// Calls `visit` on each expression and all its operands, but not on those of called functions.
    pub fn visit<'c>(&'c self, visit: &mut impl FnMut(&'c Expr)) {
        let mut blocks = vec![&self.body];
        let mut exprs = Vec::new();
        while let Some(block) = blocks.pop() {
            for statement in block {
                match statement {
                    Statement::Do(expr) | Statement::Return(expr) => exprs.push(expr),
                    Statement::If(condition, one, other)
                    | Statement::Loop { condition, body: one, next: other, .. } => {
                        exprs.push(condition);
                        blocks.extend([one, other]);
                    }
                    Statement::Breakable(body) => blocks.push(body),
                    Statement::Break | Statement::Continue => {}
                }
            }
        }
        while let Some(expr) = exprs.pop() {
            visit(expr);
            exprs.extend(expr.operands());
        }
    }
}
