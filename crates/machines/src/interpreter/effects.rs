//! Outputs and queued events.

use std::cell::RefCell;
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Bound, FaultKind, Halt, Interpreter, Message, Run, script};
use crate::code::{Effect, Expr, OpaqueId, Queueing, UNSOLVED};
use crate::javascript::{self, Evaluated};
use crate::machine::Trigger;
use crate::value::{Name, Value};

/// How many texts of `eval` are remembered.
const MOST_EVALUATED: usize = 10_000;

/// Exploring meets the same texts again and again, and parsing one takes as long as many steps.
fn evaluated(text: &Name) -> Rc<Evaluated> {
    thread_local!(static KNOWN: RefCell<FxHashMap<Name, Rc<Evaluated>>> = RefCell::default());
    KNOWN.with_borrow_mut(|known| {
        if known.len() == MOST_EVALUATED {
            known.clear();
        }
        known.entry(text.clone()).or_insert_with(|| Rc::new(javascript::evaluated(text))).clone()
    })
}

impl Run<'_, '_> {
    pub(super) fn effect(&mut self, effect: &Effect, arguments: &[Value]) -> Result<Value, Halt> {
        let argument = |at: usize| arguments.get(at).unwrap_or(&Value::Undefined);
        let message = || Message { event: script::to_text(argument(0)), payload: argument(1).clone() };
        let blame = (!argument(0).is_concrete()).then(|| argument(0).blame().unwrap_or(UNSOLVED));
        match (effect, blame) {
            (Effect::Send | Effect::Reply, Some(blame)) => _ = self.step.open_outputs.get_or_insert(blame),
            (Effect::Send, None) => self.step.outputs.push(message()),
            (Effect::Reply, None) => {
                let port = self.message.event.rsplit_once('.').map_or("", |parts| parts.0);
                let Message { event, payload } = message();
                self.step.outputs.push(Message { event: format!("{port}.{event}").into(), payload });
            }
            (Effect::Raise | Effect::Post | Effect::StartTimer { .. }, Some(blame)) => {
                self.step.guess.get_or_insert(blame);
                return Err(self.fault(FaultKind::UnknownEvent));
            }
            (Effect::Raise, None) => self.raised.push_back(message()),
            (Effect::Post, None) => self.posted.push_back(message()),
            (Effect::StartTimer { repeats }, None) => {
                return self.start_timer(message(), argument(2), argument(3), *repeats);
            }
            (Effect::Note { .. }, _) if matches!(argument(0), Value::Unknown(_)) && !self.interpreter.is_coarse => {
                return Ok(argument(0).clone());
            }
            (&Effect::Note { decision, condition }, _) => {
                let holds = self.holds(argument(0))?;
                self.step.notes.push((decision, condition, holds));
                return Ok(Value::Bool(holds));
            }
            (Effect::Defer, _) if self.interpreter.is_coarse && self.may_come_again() => {}
            (Effect::Defer, _) => {
                let deferred = &self.step.configuration.deferred;
                self.within(Bound::Timers, deferred.len() + 1)?;
                self.step.configuration.deferred = deferred.iter().chain([&self.message]).cloned().collect();
            }
            (Effect::Recall { all } | Effect::Purge { all }, _) => {
                let doubt = self.step.configuration.deferred.iter().find_map(Message::doubt);
                let mut taken = self.take_deferred(argument(0), *all);
                let count = doubt
                    .or(self.interpreter.is_coarse.then_some(UNSOLVED))
                    .map_or(Value::Int(taken.len() as i128), Value::Unknown);
                taken.extend(doubt.map(Message::unknown));
                match effect {
                    Effect::Purge { .. } => {}
                    _ if self.holds(argument(1))? => {
                        taken.into_iter().rev().for_each(|own| self.posted.push_front(own))
                    }
                    _ => self.posted.extend(taken),
                }
                return Ok(count);
            }
            (Effect::CancelTimer, _) => return self.cancel_timers(argument(0), blame),
            (Effect::Log, _) if self.interpreter.keeps_logs => {
                self.step.logs.push(arguments.iter().map(script::to_text).join(""))
            }
            (Effect::Log, _) => {}
            (Effect::Assert, _) => {
                self.require(argument(0), || FaultKind::Assertion(script::to_text(argument(1)).to_string()))?
            }
            (Effect::Throw, _) => return Err(self.fault(FaultKind::Thrown(script::to_text(argument(0)).to_string()))),
            (Effect::Push | Effect::Pop { .. }, _) => return self.resize(effect, argument(0), arguments),
            (Effect::Eval(snippet), _) => {
                self.step.work += 200;
                return match argument(0) {
                    Value::Text(text) => match &*evaluated(text) {
                        Evaluated::Constant(expr) => self.evaluate(expr),
                        Evaluated::Malformed => {
                            Err(self.fault(FaultKind::Thrown(format!("`{text}` is no JavaScript"))))
                        }
                        Evaluated::Other => self.evaluate(&Expr::Opaque(*snippet)),
                    },
                    Value::Unknown(_) => self.evaluate(&Expr::Opaque(*snippet)),
                    other => Ok(other.clone()),
                };
            }
            (Effect::Foreign(snippet), _) => {
                if arguments.iter().any(|value| matches!(value, Value::List(_) | Value::Record(_))) {
                    self.mutate(&Value::Unknown(*snippet), Value::Undefined)?;
                }
                return self.evaluate(&Expr::Opaque(*snippet));
            }
            (Effect::Stop, _) => self.step.configuration.has_ended = true,
        }
        Ok(Value::Bool(true))
    }

    /// Whether the event at hand may come at any time, so that a proof need not keep it for its recall.
    ///
    /// From outside it comes only after all that is queued, so there must be nothing that it could be recalled before.
    fn may_come_again(&self) -> bool {
        let (event, Interpreter { is_bare, posts, starts_timers, .. }) = (&self.message.event, self.interpreter);
        let is_input = self.machine.inputs.iter().any(|own| own.name == *event);
        !posts
            && if *is_bare {
                is_input || self.step.configuration.runs_timer_for(event)
            } else {
                is_input && !starts_timers
            }
    }

    fn take_deferred(&mut self, name: &Value, all: bool) -> Vec<Message> {
        let trigger = Trigger { event: script::to_text(name), guard: None };
        let mut kept = self.step.configuration.deferred.to_vec();
        let most = if all { usize::MAX } else { 1 };
        let taken = kept.extract_if(.., |message| trigger.matches(&message.event)).take(most).collect();
        self.step.configuration.deferred = kept.into();
        taken
    }

    /// Pushes onto a JavaScript array, or pops from it.
    fn resize(&mut self, effect: &Effect, list: &Value, arguments: &[Value]) -> Result<Value, Halt> {
        let mut items = match list {
            Value::List(items) => items.to_vec(),
            &Value::Unknown(blame) => {
                self.throw_perhaps(blame)?;
                return self.mutate(list, list.clone()).map(|()| list.clone());
            }
            _ => return Err(self.fault(FaultKind::Thrown(format!("{} is no array", script::to_text(list))))),
        };
        let result = match effect {
            Effect::Pop { .. } if items.is_empty() => Value::Undefined,
            Effect::Pop { is_first } => items.remove(if *is_first { 0 } else { items.len() - 1 }),
            _ => {
                items.extend(arguments.iter().skip(1).cloned());
                Value::Int(items.len() as i128)
            }
        };
        self.mutate(list, Value::list(items)).map(|()| result)
    }

    /// Opaque code may have deferred the event at hand. If any other is deferred, it may have recalled that.
    pub(super) fn obscure_queues(&mut self, queueing: Queueing, blame: OpaqueId) {
        let deferred = &mut self.step.configuration.deferred;
        match queueing {
            Queueing::Nothing => {}
            Queueing::Defers if deferred.iter().all(|own| own.doubt().is_some()) => {
                if deferred.is_empty() && self.interpreter.recalls && !self.interpreter.is_bare {
                    *deferred = [Message::unknown(blame)].into();
                }
            }
            _ => self.posted.push_back(Message::unknown(blame)),
        }
    }
}
