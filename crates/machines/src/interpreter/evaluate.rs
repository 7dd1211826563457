//! Evaluates expressions, and settles conditions.

use fewest_logic::Comparison;
use fewest_logic::symbolic::{Scalar, Sort, Term};

use super::{FaultKind, Halt, Question, Run, script};
use crate::code::{Expr, OpaqueId, UNSOLVED};
use crate::footprint::Footprint;
use crate::value::Value;

/// What is known of a condition.
#[derive(Clone, Copy)]
enum Truth {
    Known(bool),
    Symbolic(Term),
    Unknown(OpaqueId),
}

impl Run<'_, '_> {
    pub(super) fn evaluate(&mut self, expr: &Expr) -> Result<Value, Halt> {
        self.nested(|run| run.evaluate_here(expr))
    }

    pub(super) fn evaluate_all(&mut self, exprs: &[Expr]) -> Result<Vec<Value>, Halt> {
        exprs.iter().map(|expr| self.evaluate(expr)).collect()
    }

    fn evaluate_here(&mut self, expr: &Expr) -> Result<Value, Halt> {
        Ok(match expr {
            Expr::Constant(value) => value.clone(),
            Expr::Variable(variable) => self.step.configuration.variables[*variable].clone(),
            Expr::Local(local) => self.local(*local).clone(),
            Expr::EventName if self.interpreter.doubts_events() => Value::Unknown(UNSOLVED),
            Expr::EventName => Value::Text(self.message.event.clone()),
            Expr::Payload => self.message.payload.clone(),
            Expr::Argument(at) => match &self.message.payload {
                Value::Unknown(blame) => Value::Unknown(*blame),
                payload => payload.parts().nth(*at).cloned().unwrap_or_default(),
            },
            Expr::Active(state) => Value::Bool(self.step.configuration.is_active(*state)),
            Expr::Member(mode, whole, key) => {
                let (whole, key) = (self.evaluate(whole)?, self.evaluate(key)?);
                self.member(*mode, &whole, key)?
            }
            Expr::List(items) => {
                let list = Value::list(self.evaluate_all(items)?);
                self.weighed(list)?
            }
            Expr::Record(fields) => {
                let mut values = Vec::with_capacity(fields.len());
                for (name, field) in fields {
                    match (field, self.evaluate(field)?) {
                        (Expr::Caught(_), Value::Undefined) => {}
                        (_, value) => values.push((name.clone(), value)),
                    }
                }
                self.weighed(Value::record(values))?
            }
            Expr::Not(operand) => {
                let operand = self.evaluate(operand)?;
                self.as_condition(&operand, false)
            }
            Expr::And(left, right) => self.connect(true, left, right)?,
            Expr::Or(left, right) => self.connect(false, left, right)?,
            Expr::Choose(condition, yes, no) => self.choose(condition, yes, no)?,
            Expr::Binary(operator, mode, left, right) => {
                let (left, right) = (self.evaluate(left)?, self.evaluate(right)?);
                self.operate(*operator, *mode, &left, &right)?
            }
            Expr::Convert(kind, operand) => {
                let operand = self.evaluate(operand)?;
                self.convert(kind, operand)?
            }
            Expr::Assign(place, value) => self.assign(place, value)?,
            Expr::Sequence(all) => all.iter().try_fold(Value::Undefined, |_, expr| self.evaluate(expr))?,
            Expr::Call(function, arguments) => {
                let arguments = self.evaluate_all(arguments)?;
                self.call(&self.machine.functions[*function], arguments)?
            }
            Expr::Builtin(builtin, mode, arguments) => {
                let arguments = self.evaluate_all(arguments)?;
                self.builtin(*builtin, *mode, &arguments)?
            }
            Expr::Effect(effect, arguments) => {
                let arguments = self.evaluate_all(arguments)?;
                self.effect(effect, &arguments)?
            }
            Expr::Caught(operand) => {
                let result = self.evaluate(operand);
                self.catch(result)?
            }
            Expr::Opaque(snippet) => {
                self.obscure(&self.interpreter.footprints.of_expr(expr), *snippet);
                if self.machine.opaque[*snippet].may_throw {
                    self.throw_perhaps(*snippet)?;
                }
                Value::Unknown(*snippet)
            }
        })
    }

    fn truth(&mut self, value: &Value) -> Truth {
        let term = match *value {
            Value::Unknown(blame) => return Truth::Unknown(blame),
            Value::Symbolic(term) => term,
            _ => return Truth::Known(script::is_truthy(value)),
        };
        let terms = self.decider.terms();
        let term = match terms.sort(term) {
            Sort::Bool => term,
            sort => {
                let zero = terms.constant(if matches!(sort, Sort::Real) { Scalar::Real(0.0) } else { Scalar::Int(0) });
                terms.compare(Comparison::NotEqual, term, zero)
            }
        };
        terms.value(term).map_or(Truth::Symbolic(term), |own| Truth::Known(own == Scalar::Bool(true)))
    }

    /// Whether `value` holds, or else whether it does not, as a value.
    pub(super) fn as_condition(&mut self, value: &Value, holds: bool) -> Value {
        match self.truth(value) {
            Truth::Known(truth) => Value::Bool(truth == holds),
            Truth::Symbolic(term) => Value::Symbolic(if holds { term } else { self.decider.terms().not(term) }),
            Truth::Unknown(blame) => Value::Unknown(blame),
        }
    }

    /// Whether `value` holds on this path.
    pub(super) fn holds(&mut self, value: &Value) -> Result<bool, Halt> {
        match self.truth(value) {
            Truth::Known(truth) => Ok(truth),
            Truth::Symbolic(term) => self.ask(Question::Branch(term)),
            Truth::Unknown(blame) => self.ask(Question::Unknown(blame)),
        }
    }

    /// Ends in a fault on the paths where `condition` fails. One that is unknown is taken to hold.
    pub(super) fn require(&mut self, condition: &Value, kind: impl FnOnce() -> FaultKind) -> Result<(), Halt> {
        let term = match self.truth(condition) {
            Truth::Known(true) | Truth::Unknown(_) => return Ok(()),
            Truth::Known(false) if self.assumed.is_none() => return Err(self.fault(kind())),
            Truth::Known(false) => self.decider.terms().constant(Scalar::Bool(false)),
            // To go on where the step might have ended only adds paths, and spares the solver its hardest questions.
            Truth::Symbolic(_) if self.interpreter.is_bare => return Ok(()),
            Truth::Symbolic(term) => term,
        };
        let terms = self.decider.terms();
        let skipped = self.assumed.map(|assumed| terms.not(assumed));
        let safe = skipped.map_or(term, |skipped| terms.or(skipped, term));
        let is_safe = match terms.value(safe) {
            Some(constant) => constant == Scalar::Bool(true),
            None => self.ask(Question::Safe(safe))?,
        };
        if is_safe { Ok(()) } else { Err(self.fault(kind())) }
    }

    /// A truth value or a number as a term.
    pub(super) fn term(&mut self, value: &Value) -> Option<Term> {
        let scalar = match *value {
            Value::Symbolic(term) => return Some(term),
            Value::Bool(truth) => Scalar::Bool(truth),
            Value::Int(number) => Scalar::Int(number),
            Value::Real(number) if number.0.is_finite() => Scalar::Real(number.0),
            _ => return None,
        };
        Some(self.decider.terms().constant(scalar))
    }

    /// A term as a value, which is concrete if the term is a constant.
    pub(super) fn value(&mut self, term: Term) -> Value {
        self.decider.terms().value(term).map_or(Value::Symbolic(term), Value::from)
    }

    /// Evaluates a pure expression that is only reached where `condition` is `holds`.
    fn evaluate_assuming(&mut self, condition: Term, holds: bool, expr: &Expr) -> Result<Value, Halt> {
        let terms = self.decider.terms();
        let condition = if holds { condition } else { terms.not(condition) };
        let outer = self.assumed;
        self.assumed = Some(outer.map_or(condition, |outer| terms.and(outer, condition)));
        let value = self.evaluate(expr);
        self.assumed = outer;
        value
    }

    /// The term for `yes` where `condition` holds and `no` elsewhere, if they are of one sort.
    fn merge(&mut self, condition: Term, yes: &Value, no: &Value) -> Option<Value> {
        let (yes, no) = (self.term(yes)?, self.term(no)?);
        let terms = self.decider.terms();
        let is_alike = std::mem::discriminant(&terms.sort(yes)) == std::mem::discriminant(&terms.sort(no));
        let merged = is_alike.then(|| terms.choose(condition, yes, no))?;
        Some(self.value(merged))
    }

    /// `&&` and `||`. Where it can, it builds one condition instead of asking twice.
    fn connect(&mut self, is_and: bool, left: &Expr, right: &Expr) -> Result<Value, Halt> {
        let left = self.evaluate(left)?;
        let footprint = || self.interpreter.footprints.of_expr(right);
        let footprint: Option<Footprint> = matches!(left, Value::Symbolic(_) | Value::Unknown(_)).then(footprint);
        match (self.truth(&left), footprint) {
            (Truth::Symbolic(condition), Some(footprint)) if footprint.is_pure() => {
                let right = self.evaluate_assuming(condition, is_and, right)?;
                let is_bool = |run: &mut Self, term| matches!(run.decider.terms().sort(term), Sort::Bool);
                if let Some(other) = self.term(&right).filter(|&other| is_bool(self, other))
                    && left == Value::Symbolic(condition)
                {
                    let terms = self.decider.terms();
                    let both = if is_and { terms.and(condition, other) } else { terms.or(condition, other) };
                    return Ok(self.value(both));
                }
                Ok(if self.holds(&left)? == is_and { right } else { left })
            }
            (Truth::Unknown(blame), Some(footprint)) if footprint.is_pure() && !footprint.may_fault => {
                // `unknown && false` is false. JavaScript might give another value that does not hold, such as 0.
                let right = self.evaluate(right).ok().filter(|right| *right == Value::Bool(!is_and));
                Ok(right.unwrap_or(Value::Unknown(blame)))
            }
            (Truth::Unknown(blame), Some(footprint)) if !footprint.steers => {
                self.obscure(&footprint, blame);
                Ok(left)
            }
            _ if self.holds(&left)? == is_and => self.evaluate(right),
            _ => Ok(left),
        }
    }

    fn choose(&mut self, condition: &Expr, yes: &Expr, no: &Expr) -> Result<Value, Halt> {
        let condition = self.evaluate(condition)?;
        let truth = self.truth(&condition);
        if !matches!(truth, Truth::Known(_)) {
            let footprints = [yes, no].map(|arm| self.interpreter.footprints.of_expr(arm));
            match truth {
                Truth::Symbolic(term) if footprints.iter().all(Footprint::is_pure) => {
                    let (yes, no) =
                        (self.evaluate_assuming(term, true, yes)?, self.evaluate_assuming(term, false, no)?);
                    return match self.merge(term, &yes, &no) {
                        Some(merged) => Ok(merged),
                        None => Ok(if self.holds(&condition)? { yes } else { no }),
                    };
                }
                Truth::Unknown(blame) if footprints.iter().all(|own| !own.steers) => {
                    footprints.iter().for_each(|own| self.obscure(own, blame));
                    return Ok(condition);
                }
                _ => {}
            }
        }
        let arm = if self.holds(&condition)? { yes } else { no };
        self.evaluate(arm)
    }
}
