//! Timers and the clock.

use itertools::Itertools;
use smallvec::SmallVec;

use super::{Bound, Configuration, Halt, Input, Interpreter, Message, Question, Run, Timer, script};
use crate::code::{OpaqueId, UNSOLVED};
use crate::value::{Name, Value};

/// New handles of timers count from here, above the numbers that variables commonly hold.
const FIRST_HANDLE: i128 = 1 << 20;

impl Configuration {
    /// The milliseconds until the next timer with a known delay expires.
    pub fn time_left(&self) -> Option<u64> {
        self.timers.first()?.left
    }

    /// The position of the timer whose expiry the input is.
    fn timer_of(&self, input: &Input) -> Option<usize> {
        let is_exact =
            |timer: &Timer| timer.message == input.message && timer.left.is_none_or(|own| own == input.after);
        let is_named = |timer: &Timer| timer.message.event == input.message.event;
        self.timers.iter().position(is_exact).or_else(|| self.timers.iter().position(is_named))
    }

    /// The times at which an input is worth trying besides at once, if it starts timers with these delays: the last
    /// millisecond, and those from which one of its timers, moved by one of `shifts`, expires after a running one.
    pub fn later_times(&self, delays: &[u64], shifts: &[i64]) -> Vec<u64> {
        let Some(last @ 1..) = self.time_left().map(|left| left.saturating_sub(1)) else { return Vec::new() };
        let lefts = self.timers.iter().filter_map(|timer| timer.left);
        let turns = itertools::iproduct!(shifts, lefts, delays)
            .filter_map(|(&shift, left, &delay)| left.saturating_add_signed(shift + 1).checked_sub(delay));
        [last].into_iter().chain(turns.filter(|time| (1..last).contains(time))).unique().collect()
    }
}

impl Interpreter<'_> {
    /// The milliseconds that pass before an input. If it is a timer's expiry, that timer decides.
    pub fn wait_for(&self, from: &Configuration, input: &Input) -> u64 {
        from.timer_of(input).and_then(|at| from.timers[at].left).unwrap_or(input.after)
    }

    /// A timer that the machine waits for, and that expires before the input can come.
    pub fn overdue<'c>(&self, from: &'c Configuration, input: &Input) -> Option<&'c Timer> {
        let wait = self.wait_for(from, input);
        from.timers
            .iter()
            .find(|own| own.left.is_some_and(|left| left < wait) && self.waits_for(from, &own.message.event))
    }
}

impl Run<'_, '_> {
    pub(super) fn start_timer(
        &mut self,
        message: Message,
        delay: &Value,
        handle: &Value,
        repeats: bool,
    ) -> Result<Value, Halt> {
        if self.interpreter.is_bare {
            self.obscure_timers(&message.event, UNSOLVED);
            return Ok(Value::Unknown(UNSOLVED));
        }
        self.within(Bound::Timers, self.step.configuration.timers.len() + 1)?;
        let handle = if *handle == Value::Undefined { self.fresh_handle() } else { handle.clone() };
        let left = delay.is_concrete().then(|| script::to_number(delay).ceil() as u64);
        self.step.racing.extend(left.filter(|_| !self.older.is_empty()));
        self.add_timer(Timer { message, left, period: repeats.then_some(left), handle: handle.clone(), doubt: None });
        Ok(handle)
    }

    /// Numbers are used again, or no two configurations would be alike; but not while a variable could cancel by one.
    fn fresh_handle(&self) -> Value {
        fn collect(value: &Value, taken: &mut SmallVec<[i128; 16]>) {
            match value {
                &Value::Int(number @ FIRST_HANDLE..) => taken.push(number),
                Value::List(_) | Value::Record(_) => value.parts().for_each(|part| collect(part, taken)),
                _ => {}
            }
        }
        let (Configuration { variables, timers, .. }, mut taken) = (&self.step.configuration, SmallVec::new());
        let held = variables.iter().chain(&self.locals).chain(timers.iter().map(|own| &own.handle));
        held.for_each(|value| collect(value, &mut taken));
        taken.sort_unstable();
        Value::Int(taken.into_iter().fold(FIRST_HANDLE, |free, number| free + i128::from(number == free)))
    }

    fn add_timer(&mut self, timer: Timer) {
        let (configuration, is_coarse) = (&mut self.step.configuration, self.interpreter.is_coarse);
        // Those that may expire at any time come last, by name, so that their order tells no configurations apart.
        let rank = |timer: &Timer| match timer.left {
            Some(left) => (if is_coarse { 0 } else { left }, None),
            None => (u64::MAX, Some(timer.message.event.clone())),
        };
        let at = configuration.timers.partition_point(|own| rank(own) <= rank(&timer));
        let (earlier, later) = configuration.timers.split_at(at);
        if let Some(left) = timer.left.filter(|_| is_coarse) {
            configuration.zone = configuration.zone.started(left);
        }
        configuration.timers = earlier.iter().cloned().chain([timer]).chain(later.iter().cloned()).collect();
    }

    fn remove_timer(&mut self, at: usize) -> Timer {
        let configuration = &mut self.step.configuration;
        let mut timers = configuration.timers.to_vec();
        let timer = timers.remove(at);
        configuration.timers = timers.into();
        timer
    }

    fn stop_timer(&mut self, at: usize) {
        let timer = self.remove_timer(at);
        if self.interpreter.is_coarse && timer.left.is_some() {
            self.step.configuration.zone = self.step.configuration.zone.without(at);
        }
        if let Some(at) = self.older.iter().position(|own| *own == timer) {
            self.older.swap_remove(at);
        }
    }

    pub(super) fn cancel_timers(&mut self, handle: &Value, blame: Option<usize>) -> Result<Value, Halt> {
        let (running, mut was_running) = (self.step.configuration.timers.clone(), false);
        for (at, timer) in running.iter().enumerate().rev().filter(|own| own.1.handle != Value::Null) {
            let is_meant = match blame.or(timer.handle.blame()) {
                Some(blame) => self.ask(Question::Unknown(blame))?,
                None => timer.handle == *handle,
            };
            if is_meant {
                self.stop_timer(at);
                was_running = true;
            }
        }
        let doubt = running.iter().find_map(|timer| timer.doubt).filter(|_| !was_running);
        Ok(doubt.map_or(Value::Bool(was_running), Value::Unknown))
    }

    /// From now on a timer of this event may expire at any time and with any data, or never.
    pub(super) fn obscure_timers(&mut self, event: &Name, blame: OpaqueId) {
        let running = self.step.configuration.timers.clone();
        let own = running.iter().enumerate().rev().filter(|own| own.1.message.event == *event);
        own.clone().filter(|own| own.1.doubt.is_none()).for_each(|(at, _)| self.stop_timer(at));
        if own.clone().all(|own| own.1.doubt.is_none()) {
            let message = Message { event: event.clone(), payload: Value::Unknown(blame) };
            self.add_timer(Timer { message, left: None, period: Some(None), handle: Value::Null, doubt: Some(blame) });
        }
    }

    /// Moves the clock on to the input, and if that is a timer's event, lets the timer expire.
    pub(super) fn pass_time(&mut self, input: &Input) {
        let timers = self.step.configuration.timers.clone();
        if timers.is_empty() {
            return;
        }
        let at = if self.interpreter.is_coarse { input.edge } else { self.step.configuration.timer_of(input) };
        let due = at.and_then(|at| timers[at].left);
        let passed = due.unwrap_or(input.after);
        // While time passes, a timer that opaque code started may get in first.
        let may_interfere = |own: &(usize, &Timer)| {
            Some(own.0) == at
                || passed > 0 && self.interpreter.waits_for(&self.step.configuration, &own.1.message.event)
        };
        let doubtful = timers.iter().enumerate().filter(|own| own.1.doubt.is_some());
        self.step.guess = doubtful.filter(may_interfere).find_map(|own| own.1.doubt);
        let configuration = &mut self.step.configuration;
        if self.interpreter.is_coarse {
            self.step.work += timers.iter().filter(|own| own.left.is_some()).count().pow(3) as u32;
            let expired = at.filter(|_| due.is_some()).and_then(|at| configuration.zone.expired(at));
            configuration.zone = expired.unwrap_or_else(|| configuration.zone.waited());
        } else if passed > 0 {
            let later =
                |timer: &Timer| Timer { left: timer.left.map(|own| own.saturating_sub(passed)), ..timer.clone() };
            configuration.timers = timers.iter().map(later).collect();
        }
        if let Some(timer) = at.map(|at| self.remove_timer(at)) {
            self.message = timer.message.clone();
            timer.period.into_iter().for_each(|left| self.add_timer(Timer { left, ..timer.clone() }));
        }
        let could_wait = due.is_none() && !self.interpreter.is_coarse;
        self.older
            .extend(self.step.configuration.timers.iter().filter(|own| could_wait && own.left.is_some()).cloned());
    }
}
