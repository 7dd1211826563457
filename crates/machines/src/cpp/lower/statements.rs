//! Statements, and local variables.

use super::containers::length;
use super::objects::{is_auto, sole};
use super::types::{Ty, whole_number};
use super::{Lowering, NOTHING, Operand, choose, is_place, item};
use crate::code::{Binary, Effect, Expr, Mode, Statement as Lowered};
use crate::cpp::syntax::{Case, Expression, Statement, StatementKind as Kind, TypeName, Variable};
use crate::cpp::tokens::Token;
use crate::value::Width;

impl Lowering<'_> {
    pub(super) fn block(&mut self, statements: &[Statement]) -> Vec<Lowered> {
        let (names, mut block) = (self.frame.names.len(), Vec::new());
        self.depth += 1;
        statements.iter().for_each(|statement| self.statement(statement, &mut block));
        self.depth -= 1;
        self.frame.names.truncate(names);
        block
    }

    fn body(&mut self, statement: &Statement) -> Vec<Lowered> {
        self.block(std::slice::from_ref(statement))
    }

    fn loop_body(&mut self, statement: &Statement) -> Vec<Lowered> {
        self.frame.loops += 1;
        let body = self.body(statement);
        self.frame.loops -= 1;
        body
    }

    fn statement(&mut self, statement: &Statement, block: &mut Vec<Lowered>) {
        self.frame.at = statement.at.clone();
        match &statement.kind {
            Kind::Expression(expression) => self.expression_statement(expression, block),
            Kind::Variables(variables) => variables.iter().for_each(|variable| self.local_variable(variable, block)),
            Kind::Block(statements) => block.extend(self.block(statements)),
            Kind::If(condition, yes, no) => {
                let condition = self.condition(condition);
                let (yes, no) = (self.body(yes), no.as_ref().map_or(Vec::new(), |no| self.body(no)));
                match whole_number(&condition) {
                    Some(number) => block.extend(if number == 0 { no } else { yes }),
                    None => block.push(Lowered::If(condition, yes, no)),
                }
            }
            Kind::Loop { condition, tests_first, step, body } => {
                let condition = condition.as_ref().map_or(Operand::truth(true).expr, |own| self.condition(own));
                let next = step.iter().map(|step| Lowered::Do(self.effect(step))).collect();
                block.push(Lowered::Loop { condition, body: self.loop_body(body), next, runs_once: !tests_first });
            }
            Kind::Each(variable, range, body) => self.each(variable, range, body, block),
            Kind::Switch(subject, cases) => self.switch(subject, cases, block),
            Kind::Break => block.push(Lowered::Break),
            Kind::Continue => block.push(Lowered::Continue),
            Kind::Return(value) => {
                if let (Some(value), true) = (value, self.frame.gives_reference) {
                    self.bases_of(value).iter().for_each(|base| self.escape(base));
                }
                let result = self.frame.result.clone();
                let value = value.as_ref().map_or(NOTHING, |value| self.initial_value(&result, Some(value), false));
                block.push(self.returning(value));
            }
            Kind::Unread(tokens) => self.unread(tokens, block),
        }
    }

    fn expression_statement(&mut self, expression: &Expression, block: &mut Vec<Lowered>) {
        // A bare name that nothing defines can only be a macro.
        let effect = match expression {
            Expression::Name(name) if self.known_name(name).is_none() => self.call(expression, &[]).expr,
            _ => self.effect(expression),
        };
        let has_exited = matches!(&effect, Expr::Effect(Effect::Stop, status) if !status.is_empty());
        block.push(Lowered::Do(effect));
        block.extend(has_exited.then(|| self.returning(NOTHING)));
    }

    pub(super) fn returning(&self, value: Expr) -> Lowered {
        let copies = self.frame.copied_out.iter().map(|&local| Expr::Local(local));
        Lowered::Return(if copies.len() == 0 { value } else { Expr::List([value].into_iter().chain(copies).collect()) })
    }

    /// It may jump in each way that it names.
    fn unread(&mut self, tokens: &[Token], block: &mut Vec<Lowered>) {
        let (objects, reach) = self.mentioned(tokens);
        let unknown = self.opaque("is not C++ that can be read here", objects, reach).expr;
        block.push(Lowered::Do(unknown.clone()));
        let jumps = [
            ("return", true, self.returning(unknown.clone())),
            ("throw", true, self.returning(unknown.clone())),
            ("break", self.frame.loops + self.frame.switches > 0, Lowered::Break),
            ("continue", self.frame.loops > 0, Lowered::Continue),
        ];
        for (word, is_possible, jump) in jumps {
            if is_possible && tokens.iter().any(|token| token.is(word)) {
                block.push(Lowered::If(unknown.clone(), vec![jump], Vec::new()));
            }
        }
    }

    fn local_variable(&mut self, variable: &Variable, block: &mut Vec<Lowered>) {
        let mut steps = Vec::new();
        let is_indirect =
            matches!(variable.ty.plain(), TypeName::Pointer(_) | TypeName::Reference(_)) || is_auto(&variable.ty);
        let local = match &variable.initial {
            _ if variable.is_static => self.static_local(variable, block),
            Some(initial) if is_indirect => {
                let value = self.expression(sole(initial));
                self.bind(variable, value, &mut steps)
            }
            _ => {
                let value = self.declared(variable, false);
                self.hold(variable, value, &mut steps)
            }
        };
        block.extend(steps.into_iter().map(Lowered::Do));
        self.frame.names.push((variable.name.clone(), local));
    }

    /// Gives a variable its value, or makes it another name for the object that it refers or points to.
    fn bind(&mut self, variable: &Variable, value: Operand, steps: &mut Vec<Expr>) -> Operand {
        let tokens = self.frame.passage.tokens.clone();
        if self.is_alias(variable, &value, &tokens) {
            return Operand::new(value.ty, self.pin(value.expr, steps));
        }
        let value = self.copy_for(variable, value);
        self.hold(variable, value, steps)
    }

    fn hold(&mut self, variable: &Variable, value: Operand, steps: &mut Vec<Expr>) -> Operand {
        if variable.ty.is_constant() && matches!(value.expr, Expr::Constant(_)) {
            return value;
        }
        Operand::new(value.ty, self.kept(value.expr, steps))
    }

    /// Every call of its function shares it, and the first to pass by gives it its value.
    fn static_local(&mut self, variable: &Variable, block: &mut Vec<Lowered>) -> Operand {
        let key = (variable.at.site(), variable.at.span.clone(), variable.name.clone());
        let value = self.declared(variable, true);
        let is_early = matches!(value.expr, Expr::Constant(_));
        if is_early && variable.ty.is_constant() {
            return value;
        }
        if !self.static_locals.contains_key(&key) {
            let initial = if let Expr::Constant(value) = &value.expr { value.clone() } else { Default::default() };
            let is_set = self.variable(
                &format!("{} has its value", variable.name),
                &Ty::Bool,
                crate::value::Value::Bool(is_early),
            );
            let own = self.variable(&variable.name, &value.ty, initial);
            self.constants.push(is_set);
            self.static_locals.insert(key.clone(), [own, is_set]);
        }
        let [own, is_set] = self.static_locals[&key].map(Expr::Variable);
        let first_time = [own.clone().assign(value.expr), is_set.clone().assign(Operand::truth(true).expr)];
        block.extend((!is_early).then(|| Lowered::If(is_set, Vec::new(), first_time.map(Lowered::Do).into())));
        Operand::new(value.ty, own)
    }

    fn each(&mut self, variable: &Variable, range: &Expression, body: &Statement, block: &mut Vec<Lowered>) {
        let (range, mut before, mut steps) = (self.expression(range), Vec::new(), Vec::new());
        let (condition, element, next) = if let Ty::Array(element, _) | Ty::Sequence(element, _) = &range.ty {
            let keep = if is_place(&range.expr) { Self::pin } else { Self::kept };
            let (array, at) = (keep(self, range.expr, &mut before), self.kept(Expr::int(0), &mut before));
            let count = |operator, by| Expr::binary(operator, Mode::Int(Width::INT), at.clone(), by);
            let element = Operand::new((**element).clone(), item(array.clone(), at.clone()));
            let next = at.clone().assign(count(Binary::Add, Expr::int(1)));
            (count(Binary::Less, length(array).expr), element, vec![Lowered::Do(next)])
        } else {
            self.escape(&range);
            before.push(range.expr);
            let unknown = self.unknown("loops over what is not interpreted");
            (unknown.expr.clone(), unknown, Vec::new())
        };
        let element = self.bind(variable, element, &mut steps);
        self.frame.names.push((variable.name.clone(), element));
        let body = steps.into_iter().map(Lowered::Do).chain(self.loop_body(body)).collect();
        self.frame.names.pop();
        block.extend(before.into_iter().map(Lowered::Do));
        block.push(Lowered::Loop { condition, body, next, runs_once: false });
    }

    /// Each case runs if it is the one that matches, or a later one.
    fn switch(&mut self, subject: &Expression, cases: &[Case], block: &mut Vec<Lowered>) {
        let (subject, mut before) = (self.expression(subject), Vec::new());
        let subject = Operand::new(subject.ty, self.kept(subject.expr, &mut before));
        let default = cases.iter().position(|case| case.label.is_none()).unwrap_or(cases.len());
        let first = self.kept(Expr::int(default as i128), &mut before);
        for (at, label) in cases.iter().enumerate().filter_map(|(at, case)| Some((at, case.label.as_ref()?))) {
            let label = self.expression(label);
            let matches = self.operate("==", subject.clone(), label).expr;
            before.push(first.clone().assign(choose(matches, Expr::int(at as i128), first.clone())));
        }
        let (names, mut body) = (self.frame.names.len(), Vec::new());
        self.frame.switches += 1;
        for (at, case) in cases.iter().enumerate().filter(|(_, case)| !case.body.is_empty()) {
            let is_reached =
                Expr::binary(Binary::LessOrEqual, Mode::Int(Width::INT), first.clone(), Expr::int(at as i128));
            let mut own = Vec::new();
            case.body.iter().for_each(|statement| self.statement(statement, &mut own));
            body.push(Lowered::If(is_reached, own, Vec::new()));
        }
        self.frame.switches -= 1;
        self.frame.names.truncate(names);
        block.extend(before.into_iter().map(Lowered::Do).chain([Lowered::Breakable(body)]));
    }
}
