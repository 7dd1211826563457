//! `std::array`, and the containers that are lists of any length.

use super::types::{SIZE, Ty};
use super::{Lowering, Operand, is_place, item, sequence};
use crate::code::{Builtin, Expr, Mode};
use crate::cpp::syntax::Expression;

pub(super) fn length(list: Expr) -> Operand {
    Operand::new(Ty::Int(SIZE), Expr::Builtin(Builtin::Length, Mode::Plain, vec![list]))
}

impl Lowering<'_> {
    /// A container from the values between braces, or a copy.
    pub(super) fn listed_items(&mut self, ty: &Ty, values: &[Expression]) -> Expr {
        let Ty::Sequence(element, _) = ty else { return self.unknown("has a list that does not fit its type").expr };
        let mut items = Vec::new();
        for value in values {
            items.push(match value {
                Expression::List(..) => self.initial_value(element, Some(value), false),
                _ => match self.expression(value) {
                    copied if values.len() == 1 && (copied.ty == *ty || copied.ty.is_foreign()) => return copied.expr,
                    value => self.convert(value, element),
                },
            });
        }
        Expr::List(items)
    }

    pub(super) fn container_method(&mut self, object: &Operand, name: &str, arguments: &[Operand]) -> Option<Operand> {
        let (Ty::Array(element, _) | Ty::Sequence(element, _)) = &object.ty else { return None };
        let (number, mut steps) = (|number| Operand::new(Ty::INT, Expr::int(number)), Vec::new());
        let keep = if is_place(&object.expr) { Self::pin } else { Self::kept };
        let list = keep(self, object.expr.clone(), &mut steps);
        let (size, last) = (length(list.clone()), self.operate("-", length(list.clone()), number(1)).expr);
        let at = |position| Operand::new((**element).clone(), item(list.clone(), position));
        let changed = |builtin, arguments: Vec<Expr>| {
            let arguments = [vec![list.clone()], arguments].concat();
            Operand::new(Ty::Void, list.clone().assign(Expr::Builtin(builtin, Mode::Plain, arguments)))
        };
        let is_queue = matches!(object.ty, Ty::Sequence(_, true));
        let result = match (name, arguments) {
            ("size", []) => size,
            ("empty", []) => self.operate("==", size, number(0)),
            ("at", [position]) => at(self.convert(position.clone(), &Ty::Int(SIZE))),
            ("front", []) => at(Expr::int(0)),
            ("back" | "top", []) => at(last),
            ("reserve", [count]) => count.clone(),
            ("clear", []) => Operand::new(Ty::Void, list.clone().assign(Expr::List(Vec::new()))),
            ("push" | "push_back" | "emplace_back" | "push_front", [value]) => {
                // The value comes first, since working it out may change the list.
                let value = self.convert(value.clone(), element);
                let value = self.kept(value, &mut steps);
                changed(Builtin::Insert, vec![if name == "push_front" { Expr::int(0) } else { size.expr }, value])
            }
            ("pop" | "pop_back" | "pop_front", []) => {
                changed(Builtin::Remove, vec![if is_queue || name == "pop_front" { Expr::int(0) } else { last }])
            }
            _ => return None,
        };
        Some(Operand::new(result.ty, sequence(steps, result.expr)))
    }
}
