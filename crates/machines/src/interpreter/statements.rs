//! Runs code, statement by statement.

use std::sync::Arc;

use super::{Bound, FaultKind, Halt, Message, Question, Run};
use crate::code::{Code, OpaqueId, Statement};
use crate::footprint::Footprint;
use crate::machine::Semantics;
use crate::value::Value;

/// How a statement ended.
enum Flow {
    Next,
    Break,
    Continue,
    Return(Value),
}

impl<'m> Run<'_, 'm> {
    pub(super) fn run_all(&mut self, blocks: &'m [Code]) -> Result<(), Halt> {
        blocks.iter().try_for_each(|code| self.run_block(code).map(drop))
    }

    /// Whether a guard holds.
    pub(super) fn test(&mut self, guard: &'m Code) -> Result<bool, Halt> {
        let answer = self.run_block(guard)?;
        let outer = self.code.replace(guard);
        let holds = self.holds(&answer);
        self.code = outer;
        holds
    }

    /// Runs a guard or an action. In SCXML, an error ends only this block and becomes an event.
    pub(super) fn run_block(&mut self, code: &'m Code) -> Result<Value, Halt> {
        let result = self.call(code, Vec::new());
        self.catch(result)
    }

    pub(super) fn catch(&mut self, result: Result<Value, Halt>) -> Result<Value, Halt> {
        match result {
            Err(fault) if self.machine.semantics == Semantics::Scxml && matches!(fault.kind, FaultKind::Thrown(_)) => {
                self.raised.push_back(Message { event: "error.execution".into(), payload: Value::Undefined });
                Ok(Value::Undefined)
            }
            result => result,
        }
    }

    pub(super) fn call(&mut self, code: &'m Code, arguments: Vec<Value>) -> Result<Value, Halt> {
        let outer = (self.code.replace(code), std::mem::replace(&mut self.frame, self.locals.len()));
        self.locals.extend(arguments);
        let flow = self.execute_all(&code.body);
        self.locals.truncate(self.frame);
        (self.code, self.frame) = outer;
        Ok(if let Flow::Return(value) = flow? { value } else { Value::Undefined })
    }

    /// Does `work` one level deeper, so that no code can exhaust the stack.
    pub(super) fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T, Halt>) -> Result<T, Halt> {
        self.step.work += 1;
        self.within(Bound::Operations, self.step.work as usize)?;
        self.within(Bound::Depth, self.depth + 1)?;
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    fn execute_all(&mut self, block: &[Statement]) -> Result<Flow, Halt> {
        for statement in block {
            let flow = self.nested(|run| run.execute(statement))?;
            if !matches!(flow, Flow::Next) {
                return Ok(flow);
            }
        }
        Ok(Flow::Next)
    }

    fn execute(&mut self, statement: &Statement) -> Result<Flow, Halt> {
        match statement {
            Statement::Do(expr) => self.evaluate(expr).map(|_| Flow::Next),
            Statement::If(condition, yes, no) => {
                let condition = self.evaluate(condition)?;
                if let Some(flow) = self.pass_over(statement, &condition) {
                    return Ok(flow);
                }
                let block = if self.holds(&condition)? { yes } else { no };
                self.execute_all(block)
            }
            Statement::Loop { condition, body, next, runs_once } => {
                let mut is_tested = !runs_once;
                loop {
                    if std::mem::replace(&mut is_tested, true) {
                        let condition = self.evaluate(condition)?;
                        if let Some(flow) = self.pass_over(statement, &condition) {
                            return Ok(flow);
                        }
                        if !self.holds(&condition)? {
                            return Ok(Flow::Next);
                        }
                    }
                    match self.execute_all(body)? {
                        Flow::Break => return Ok(Flow::Next),
                        Flow::Return(value) => return Ok(Flow::Return(value)),
                        Flow::Next | Flow::Continue => self.execute_all(next)?,
                    };
                }
            }
            Statement::Breakable(body) => {
                self.execute_all(body).map(|flow| if matches!(flow, Flow::Break) { Flow::Next } else { flow })
            }
            Statement::Break => Ok(Flow::Break),
            Statement::Continue => Ok(Flow::Continue),
            Statement::Return(expr) => self.evaluate(expr).map(Flow::Return),
        }
    }

    /// Gets past a statement whose condition is unknown without a guess, by making unknown all that it may change.
    ///
    /// If it may jump, the same goes for the whole code. That is no help where it may queue events or touch timers.
    fn pass_over(&mut self, statement: &Statement, condition: &Value) -> Option<Flow> {
        let &Value::Unknown(blame) = condition else { return None };
        let footprints = &self.interpreter.footprints;
        let own = footprints.of_block(std::slice::from_ref(statement));
        let (flow, footprint) = match own.jumps {
            true => (Flow::Return(condition.clone()), footprints.of_block(&self.code?.body)),
            false => (Flow::Next, own),
        };
        (!footprint.steers).then(|| self.obscure(&footprint, blame)).map(|()| flow)
    }

    /// Makes unknown all that code with this footprint may change.
    pub(super) fn obscure(&mut self, footprint: &Footprint, blame: OpaqueId) {
        let is_object = |value: &Value| matches!(value, Value::List(_) | Value::Record(_));
        let has_objects = self.machine.semantics != Semantics::UmlRt;
        let written = footprint.writes.iter().map(|&variable| &self.step.configuration.variables[variable]);
        let written_locals = footprint.writes_locals.iter().filter_map(|local| self.locals.get(self.frame + local));
        // Any JavaScript object may be shared with one that is written.
        if footprint.mutates || has_objects && written.chain(written_locals).any(is_object) {
            let all = Arc::make_mut(&mut self.step.configuration.variables).iter_mut().chain(&mut self.locals);
            all.filter(|value| is_object(value)).for_each(|value| *value = Value::Unknown(blame));
        }
        for &variable in &footprint.writes {
            self.set_variable(variable, Value::Unknown(blame));
        }
        for &local in &footprint.writes_locals {
            *self.local(local) = Value::Unknown(blame);
        }
        if footprint.sends {
            self.step.open_outputs.get_or_insert(blame);
        }
        footprint.timers.iter().for_each(|event| self.obscure_timers(event, blame));
        self.obscure_queues(footprint.queueing, blame);
    }

    /// Guesses whether unknown code throws, if the chart would hear it. Elsewhere it is taken not to, as it is not to fault.
    pub(super) fn throw_perhaps(&mut self, blame: OpaqueId) -> Result<(), Halt> {
        if self.interpreter.footprints.hears_errors && !self.ask(Question::Unknown(blame))? {
            return Err(self.fault(FaultKind::Thrown("by opaque code".to_owned())));
        }
        Ok(())
    }
}
