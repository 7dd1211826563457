//! Operators and assignments.

use super::expressions::address;
use super::opaque::Reach;
use super::types::{LONG, Ty, whole_number};
use super::{Lowering, Operand, choose, has_effects, is_place, sequence};
use crate::code::{Binary, Expr, Mode};
use crate::cpp::syntax::Expression;
use crate::interpreter::operators::{compute_whole, is_ordered};
use crate::value::Value;

fn operator(mark: &str) -> Binary {
    Binary::written(mark).unwrap_or(Binary::Equal)
}

fn is_comparison(mark: &str) -> bool {
    matches!(mark, "==" | "!=" | "<" | "<=" | ">" | ">=")
}

fn negated(truth: Expr) -> Expr {
    whole_number(&truth).map_or(!truth, |number| Operand::truth(number == 0).expr)
}

/// An operation on operands that already have the type. Whole constants are folded, since lengths of arrays and
/// enumerators are made of them; a fault is left for the run to find.
fn operation(mark: &str, ty: Ty, left: Expr, right: Expr) -> Operand {
    let folded = whole_number(&left).zip(whole_number(&right)).and_then(|(left, right)| {
        if is_comparison(mark) {
            return Some(Operand::truth(is_ordered(operator(mark), Some(left.cmp(&right)))).expr);
        }
        let width = ty.width()?;
        let is_defined = match mark {
            "/" | "%" => right > 0,
            "<<" | ">>" => (0..width.bits.into()).contains(&right),
            _ => true,
        };
        let exact = compute_whole(operator(mark), left, right);
        let wraps = !width.is_signed || mark == "<<";
        (is_defined && (wraps || width.wrap(exact) == exact)).then(|| Expr::int(width.wrap(exact)))
    });
    let expr = folded.unwrap_or_else(|| Expr::binary(operator(mark), ty.mode(), left, right));
    Operand::new(if is_comparison(mark) { Ty::Bool } else { ty }, if mark == "!=" { negated(expr) } else { expr })
}

impl Lowering<'_> {
    pub(super) fn condition(&mut self, expression: &Expression) -> Expr {
        let operand = self.expression(expression);
        self.convert(operand, &Ty::Bool)
    }

    pub(super) fn unary(&mut self, mark: &str, operand: &Expression) -> Operand {
        if mark == "!" {
            return Operand::new(Ty::Bool, negated(self.condition(operand)));
        }
        let (written, operand) = (operand, self.expression(operand));
        let ty = operand.ty.promoted();
        let number = |number| Operand::new(Ty::INT, Expr::int(number));
        match mark {
            "*" => self.pointee(operand),
            "&" => {
                if !is_place(&operand.expr) && operand.ty.is_foreign() {
                    self.bases_of(written).iter().for_each(|base| self.escape(base));
                }
                address(operand)
            }
            "+" if ty.is_number() => Operand::new(ty.clone(), self.convert(operand, &ty)),
            "-" if ty.is_real() => self.operate("*", number(-1), operand),
            "-" => self.operate("-", number(0), operand),
            "~" => self.operate("^", operand, number(-1)),
            _ => self.opaque("has an operator that is not interpreted", vec![operand], Reach::Escaped),
        }
    }

    pub(super) fn binary(&mut self, mark: &str, left: &Expression, right: &Expression) -> Operand {
        if let "&&" | "||" = mark {
            let (left, right) = (self.condition(left), self.condition(right));
            let expr = match whole_number(&left) {
                Some(number) => {
                    if (number == 0) == (mark == "&&") {
                        left
                    } else {
                        right
                    }
                }
                None if mark == "&&" => Expr::And(left.into(), right.into()),
                None => Expr::Or(left.into(), right.into()),
            };
            return Operand::new(Ty::Bool, expr);
        }
        let (left, right) = (self.expression(left), self.expression(right));
        if mark == "," {
            return right.after([left.expr]);
        }
        self.overloaded(mark, &left, &right).unwrap_or_else(|| self.operate(mark, left, right))
    }

    pub(super) fn operate(&mut self, mark: &str, left: Operand, right: Operand) -> Operand {
        let (one, other) = (&left.ty, &right.ty);
        let is_equality = matches!(mark, "==" | "!=");
        let are_whole = one.width().is_some() && other.width().is_some();
        let has = |ty: Ty| *one == ty || *other == ty;
        let is_null = |own: &Operand| own.ty == Ty::Null || own.ty == Ty::INT && whole_number(&own.expr) == Some(0);
        let ty = match mark {
            "<<" if *one == Ty::Stream => return Operand::of(Ty::Stream).after([left.expr, right.expr]),
            "<<" | ">>" if are_whole => {
                let (ty, count) = (one.promoted(), other.promoted());
                return operation(mark, ty.clone(), self.convert(left, &ty), self.convert(right, &count));
            }
            _ if is_equality && one == other && matches!(one, Ty::Bool | Ty::Handle) => one.clone(),
            _ if is_equality && is_null(&right) && matches!(one, Ty::CText | Ty::Pointer(_)) => {
                let is_set = self.convert(left, &Ty::Bool);
                return Operand::new(Ty::Bool, if mark == "==" { negated(is_set) } else { is_set });
            }
            _ if are_whole => one.common(other),
            _ if one.is_number() && other.is_number() && (is_comparison(mark) || "+-*/".contains(mark)) => {
                one.common(other)
            }
            _ if has(Ty::Text) && (is_comparison(mark) || mark == "+") => return self.on_texts(mark, left, right),
            "+" | "-" if one == other && *one == Ty::Time => {
                return Operand::new(Ty::Time, Expr::binary(operator(mark), Mode::Int(LONG), left.expr, right.expr));
            }
            _ => return self.foreign_operator(mark, left, right),
        };
        let (left, right) = (self.convert(left, &ty), self.convert(right, &ty));
        let result = operation(mark, ty, left, right);
        match result.ty {
            Ty::Float => Operand::new(Ty::Float, self.convert(Operand::new(Ty::Double, result.expr), &Ty::Float)),
            _ => result,
        }
    }

    fn on_texts(&mut self, mark: &str, left: Operand, right: Operand) -> Operand {
        let [left, right] = [left, right].map(|own| match (own.ty.width(), whole_number(&own.expr)) {
            (Some(width), Some(code @ 1..128)) if width.bits == 8 => Expr::text(char::from(code as u8).to_string()),
            _ => self.convert(own, &Ty::Text),
        });
        operation(mark, Ty::Text, left, right)
    }

    /// An operator may be overloaded, but only those of streams are taken to change their operands.
    fn foreign_operator(&mut self, mark: &str, left: Operand, right: Operand) -> Operand {
        let reason = format!("uses `{mark}` on a type that is not interpreted");
        match mark {
            ">>" if !left.ty.is_number() => self.opaque(reason, vec![left, right], Reach::Operands),
            "<<" if !left.ty.is_number() => self.opaque(reason, vec![left], Reach::Operands).after([right.expr]),
            _ => {
                if let "+" | "-" = mark {
                    [&left, &right].into_iter().for_each(|own| self.escape_if_address(own));
                }
                let is_explained = |own: &Operand| own.ty.is_foreign() && has_effects(&own.expr);
                match (is_explained(&left), is_explained(&right)) {
                    (true, _) if !has_effects(&right.expr) => left,
                    (_, true) => right.after([left.expr]),
                    _ => self.opaque(reason, vec![left, right], Reach::Nothing),
                }
            }
        }
    }

    pub(super) fn conditional(&mut self, condition: &Expression, yes: &Expression, no: &Expression) -> Operand {
        let (condition, yes, no) = (self.condition(condition), self.expression(yes), self.expression(no));
        let ty = match (&yes.ty, &no.ty) {
            (Ty::Pointer(_) | Ty::Port(_) | Ty::Signal(..), _) | (_, Ty::Pointer(_)) if yes != no => Ty::Foreign,
            (one, other) if one == other => one.clone(),
            (one, other) if one.is_number() && other.is_number() => one.common(other),
            (one, other) if one.is_text() && other.is_text() => {
                if *one == Ty::Text || *other == Ty::Text {
                    Ty::Text
                } else {
                    Ty::CText
                }
            }
            _ => Ty::Foreign,
        };
        let (yes, no) = (self.convert(yes, &ty), self.convert(no, &ty));
        Operand::new(ty, choose(condition, yes, no))
    }

    /// The same place, with each index worked out once, by what goes into `before`.
    pub(super) fn pin(&mut self, place: Expr, before: &mut Vec<Expr>) -> Expr {
        let Expr::Member(mode, whole, key) = place else { return place };
        let whole = self.pin(*whole, before);
        let key = if matches!(*key, Expr::Constant(_)) { *key } else { self.kept(*key, before) };
        Expr::Member(mode, whole.into(), key.into())
    }

    /// A new local, which what goes into `before` gives the value.
    pub(super) fn kept(&mut self, value: Expr, before: &mut Vec<Expr>) -> Expr {
        let local = self.local();
        before.push(local.clone().assign(value));
        local
    }

    pub(super) fn assignment(&mut self, mark: Option<&str>, target: &Expression, value: &Expression) -> Operand {
        let Operand { ty, expr: mut place } = self.expression(target);
        if !is_place(&place) || matches!(ty, Ty::Pointer(_)) {
            let (value, bases) = (self.expression(value), self.bases_of(target));
            self.escape_if_address(&value);
            return self.opaque("writes where that is not followed", bases, Reach::Escaped).after([value.expr, place]);
        }
        let mut before = Vec::new();
        let value = match mark {
            None => self.initial_value(&ty, Some(value), false),
            Some(mark) => {
                // The right side is evaluated first.
                let mut value = self.expression(value);
                if has_effects(&value.expr) && !value.ty.is_foreign() {
                    value.expr = self.kept(value.expr, &mut before);
                }
                if has_effects(&place) {
                    place = self.pin(place, &mut before);
                }
                let result = self.operate(mark, Operand::new(ty.clone(), place.clone()), value);
                self.convert(result, &ty)
            }
        };
        Operand::new(ty, sequence(before, place.assign(value)))
    }

    pub(super) fn postfix(&mut self, mark: &str, target: &Expression) -> Operand {
        let one = Expression::Number("1".into());
        let Operand { ty, expr: place } = self.expression(target);
        if !is_place(&place) || !ty.is_number() {
            let bases = self.bases_of(target);
            return self.opaque("counts on what is not interpreted", bases, Reach::Escaped).after([place]);
        }
        let mut before = Vec::new();
        let place = self.pin(place, &mut before);
        let (old, one) = (self.kept(place.clone(), &mut before), self.expression(&one));
        let new = self.operate(mark, Operand::new(ty.clone(), old.clone()), one);
        before.push(place.assign(self.convert(new, &ty)));
        Operand::new(ty, sequence(before, old))
    }

    /// Evaluates an expression whose value is not used.
    pub(super) fn effect(&mut self, expression: &Expression) -> Expr {
        match expression {
            Expression::Postfix(mark, target) => {
                self.assignment(Some(mark), target, &Expression::Number("1".into())).expr
            }
            _ => self.expression(expression).expr,
        }
    }

    /// `count` units of so many nanoseconds, in whole milliseconds and rounded up.
    pub(super) fn duration(&mut self, count: Operand, unit: i128) -> Operand {
        let long = |expr| Operand::new(Ty::Int(LONG), expr);
        let count = long(self.convert(count, &Ty::Int(LONG)));
        let milliseconds = if unit >= 1_000_000 {
            self.operate("*", count, long(Expr::int(unit / 1_000_000)))
        } else {
            let raised = self.operate("+", count, long(Expr::int(1_000_000 / unit - 1)));
            self.operate("/", raised, long(Expr::Constant(Value::Int(1_000_000 / unit))))
        };
        Operand::new(Ty::Time, milliseconds.expr)
    }
}
