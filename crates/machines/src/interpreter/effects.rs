//! Outputs, queued events, timers and the clock.

use itertools::Itertools;

use super::{Bound, FaultKind, Halt, Input, Message, Question, Run, Timer, script};
use crate::code::{Effect, Expr, UNSOLVED};
use crate::javascript::{self, Evaluated};
use crate::machine::Trigger;
use crate::value::Value;

/// New handles of timers count from here, above the numbers that variables commonly hold.
const FIRST_HANDLE: i128 = 1 << 20;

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
            (Effect::Note { .. }, _) if matches!(argument(0), Value::Unknown(_)) => return Ok(argument(0).clone()),
            (&Effect::Note { decision, condition }, _) => {
                let holds = self.holds(argument(0))?;
                self.step.notes.push((decision, condition, holds));
                return Ok(Value::Bool(holds));
            }
            (Effect::Defer, _) => {
                let deferred = &self.step.configuration.deferred;
                self.within(Bound::Timers, deferred.len() + 1)?;
                self.step.configuration.deferred = deferred.iter().chain([&self.message]).cloned().collect();
            }
            (Effect::Recall { all } | Effect::Purge { all }, _) => {
                let taken = self.take_deferred(argument(0), *all);
                let count = Value::Int(taken.len() as i128);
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
                    Value::Text(text) => match javascript::evaluated(text) {
                        Evaluated::Constant(expr) => self.evaluate(&expr),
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
            Value::Unknown(_) => return self.mutate(list, list.clone()).map(|()| list.clone()),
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

    fn start_timer(&mut self, message: Message, delay: &Value, handle: &Value, repeats: bool) -> Result<Value, Halt> {
        let configuration = &self.step.configuration;
        self.within(Bound::Timers, configuration.timers.len() + 1)?;
        // Numbers are used again, or no two configurations would be alike; but not while a variable could cancel by one.
        fn holds(value: &Value, handle: &Value) -> bool {
            value == handle || value.parts().any(|part| holds(part, handle))
        }
        let held = configuration
            .variables
            .iter()
            .chain(&self.locals)
            .chain(configuration.timers.iter().map(|own| &own.handle));
        let mut fresh = (FIRST_HANDLE..).map(Value::Int).filter(|new| !held.clone().any(|value| holds(value, new)));
        let handle = if *handle == Value::Undefined { fresh.next().unwrap_or_default() } else { handle.clone() };
        let left = delay.is_concrete().then(|| script::to_number(delay).ceil() as u64);
        let mut timers = configuration.timers.to_vec();
        timers.push(Timer { message, left, period: repeats.then_some(left), handle: handle.clone() });
        self.set_timers(timers);
        Ok(handle)
    }

    fn set_timers(&mut self, mut timers: Vec<Timer>) {
        timers.sort_by_key(|timer| timer.left.unwrap_or(u64::MAX));
        self.step.configuration.timers = timers.into();
    }

    fn cancel_timers(&mut self, handle: &Value, blame: Option<usize>) -> Result<Value, Halt> {
        let (running, mut kept) = (self.step.configuration.timers.clone(), Vec::new());
        for timer in running.iter() {
            let is_meant = match blame.or(timer.handle.blame()) {
                Some(blame) => self.ask(Question::Unknown(blame))?,
                None => timer.handle == *handle,
            };
            kept.extend((!is_meant).then(|| timer.clone()));
        }
        let was_running = kept.len() < running.len();
        self.set_timers(kept);
        Ok(Value::Bool(was_running))
    }

    /// Moves the clock on to the input, and if that is a timer's event, lets the timer expire.
    pub(super) fn pass_time(&mut self, input: &Input) {
        if self.step.configuration.timers.is_empty() {
            return;
        }
        let mut timers = self.step.configuration.timers.to_vec();
        let is_exact = |timer: &Timer| timer.message == input.message && timer.left.unwrap_or(0) == input.after;
        let is_named = |timer: &Timer| timer.message.event == input.message.event;
        let at = timers.iter().position(is_exact).or_else(|| timers.iter().position(is_named));
        let expired = at.map(|at| timers.remove(at));
        let passed = expired.as_ref().and_then(|timer| timer.left).unwrap_or(input.after);
        timers.iter_mut().filter_map(|timer| timer.left.as_mut()).for_each(|left| *left = left.saturating_sub(passed));
        if let Some(timer) = expired {
            self.message = timer.message.clone();
            timers.extend(timer.period.map(|left| Timer { left, ..timer }));
        }
        self.set_timers(timers);
    }
}
