//! JavaScript's statements and functions.

use tree_sitter::Node;

use super::expressions::{UNDEFINED, binary, builtin, member};
use super::{Lowering, children, descendants};
use crate::code::{Binary, Builtin, Code, Effect, Expr, Statement};
use crate::value::Value;

/// The name and the function, if the statement declares one that has plain parameters.
pub(super) fn declared_function(statement: Node<'_>) -> Option<(Node<'_>, Node<'_>)> {
    let (name, function) = match statement.kind() {
        "function_declaration" => (statement.child_by_field_name("name")?, statement),
        "variable_declaration" | "lexical_declaration" => {
            let [only] = children(statement)[..] else { return None };
            (only.child_by_field_name("name")?, only.child_by_field_name("value")?)
        }
        _ => return None,
    };
    let is_plain = children(function.child_by_field_name("parameters")?).iter().all(|own| own.kind() == "identifier");
    (is_plain && name.kind() == "identifier" && function.child(0)?.kind() != "async").then_some((name, function))
}

/// A loop over a copy of `list`, with `index` counting and `item` assigned in each round. The first two are locals.
pub(crate) fn for_each([list, index]: [Expr; 2], items: Expr, item: Expr, mut body: Vec<Statement>) -> Vec<Statement> {
    body.insert(0, Statement::Do(item.assign(member(list.clone(), index.clone()))));
    vec![
        Statement::Do(list.clone().assign(builtin(Builtin::Slice, [items]))),
        Statement::Do(index.clone().assign(Expr::int(0))),
        Statement::Loop {
            condition: binary(Binary::Less, index.clone(), builtin(Builtin::Length, [list])),
            body,
            next: vec![Statement::Do(index.clone().assign(binary(Binary::Add, index, Expr::int(1))))],
            runs_once: false,
        },
    ]
}

impl Lowering<'_> {
    pub(super) fn block(&mut self, statements: &[Node]) -> Vec<Statement> {
        statements.iter().flat_map(|&statement| self.statement(statement)).collect()
    }

    fn part(&mut self, node: Node, name: &str) -> Vec<Statement> {
        node.child_by_field_name(name).map(|part| self.statement(part)).unwrap_or_default()
    }

    fn statement(&mut self, node: Node) -> Vec<Statement> {
        let is_scope =
            matches!(node.kind(), "statement_block" | "for_statement" | "for_in_statement" | "switch_statement");
        let outer = (self.locals.len(), self.blocks);
        self.blocks += usize::from(is_scope);
        let lowered = self.understood_statement(node);
        if is_scope {
            self.locals.truncate(outer.0);
            self.blocks = outer.1;
        }
        lowered.unwrap_or_else(|| {
            let opaque = self.opaque(node, &format!("uses {}", node.kind().replace('_', " ")));
            let jumps = |(own, _): (Node, _)| {
                matches!(own.kind(), "return_statement" | "break_statement" | "continue_statement")
            };
            match descendants(node).any(jumps) {
                true => vec![Statement::If(opaque, vec![Statement::Return(UNDEFINED)], Vec::new())],
                false => vec![Statement::Do(opaque)],
            }
        })
    }

    fn understood_statement(&mut self, node: Node) -> Option<Vec<Statement>> {
        if self.define(node).is_some() {
            return Some(Vec::new());
        }
        let only = match node.kind() {
            "empty_statement" | "debugger_statement" => return Some(Vec::new()),
            "statement_block" | "else_clause" => return Some(self.block(&children(node))),
            "variable_declaration" | "lexical_declaration" => {
                let is_lexical = node.kind() == "lexical_declaration";
                let declarators = children(node).into_iter().map(|own| self.declarator(own, is_lexical));
                return declarators.collect::<Option<Vec<_>>>().map(|all| all.into_iter().flatten().collect());
            }
            "for_statement" | "while_statement" | "do_statement" => return Some(self.repetition(node)),
            "for_in_statement" => return self.for_of(node),
            "switch_statement" => return self.switch(node),
            "expression_statement" => Statement::Do(self.expression(children(node).pop())),
            "if_statement" => Statement::If(
                self.field(node, "condition"),
                self.part(node, "consequence"),
                self.part(node, "alternative"),
            ),
            "return_statement" => Statement::Return(self.expression(children(node).pop())),
            "break_statement" if children(node).is_empty() => Statement::Break,
            "continue_statement" if children(node).is_empty() => Statement::Continue,
            "throw_statement" => Statement::Do(Expr::Effect(Effect::Throw, vec![Expr::text(self.source(node))])),
            kind if kind.ends_with("expression") => Statement::Do(self.expression(Some(node))),
            _ => return None,
        };
        Some(vec![only])
    }

    /// The place for a declared name. At the top of a script it is a variable, and a function has hoisted its `var`s.
    fn declared(&mut self, name: Node, is_lexical: bool) -> Option<Expr> {
        if name.kind() == "identifier" && is_lexical && (self.is_function || self.blocks > 0) {
            let local = self.new_local();
            self.locals.push((self.source(name), local));
        }
        (name.kind() == "identifier").then(|| self.named(name, true))
    }

    fn declarator(&mut self, node: Node, is_lexical: bool) -> Option<Option<Statement>> {
        let place = self.declared(node.child_by_field_name("name")?, is_lexical)?;
        let is_set = is_lexical || node.child_by_field_name("value").is_some();
        Some(is_set.then(|| Statement::Do(place.assign(self.field(node, "value")))))
    }

    fn repetition(&mut self, node: Node) -> Vec<Statement> {
        let mut statements = self.part(node, "initializer");
        let test = node.child_by_field_name("condition").filter(|test| test.kind() != "empty_statement");
        let condition = test.map_or(Expr::Constant(Value::Bool(true)), |test| self.expression(Some(test)));
        let (body, next) = (self.part(node, "body"), self.part(node, "increment"));
        statements.push(Statement::Loop { condition, body, next, runs_once: node.kind() == "do_statement" });
        statements
    }

    fn for_of(&mut self, node: Node) -> Option<Vec<Statement>> {
        node.child_by_field_name("operator").filter(|operator| operator.kind() == "of")?;
        let items = self.field(node, "right");
        let is_lexical = node.child_by_field_name("kind").is_some_and(|kind| kind.kind() != "var");
        let item = self.declared(node.child_by_field_name("left")?, is_lexical)?;
        let locals = [self.new_local(), self.new_local()].map(Expr::Local);
        Some(for_each(locals, items, item, self.part(node, "body")))
    }

    /// First finds the position of the case to start at, and then runs every case from there on.
    fn switch(&mut self, node: Node) -> Option<Vec<Statement>> {
        let [value, start] = [self.new_local(), self.new_local()].map(Expr::Local);
        let mut statements = vec![Statement::Do(value.clone().assign(self.field(node, "value")))];
        let cases = children(node.child_by_field_name("body")?);
        let default = cases.iter().position(|case| case.kind() == "switch_default").unwrap_or(cases.len());
        let start_at = |at: usize| Statement::Do(start.clone().assign(Expr::int(at as i128)));
        let (mut search, mut bodies) = (Vec::new(), Vec::new());
        for (at, case) in cases.into_iter().enumerate() {
            if at != default {
                let is_match = binary(Binary::Equal, value.clone(), self.field(case, "value"));
                search.push(Statement::If(is_match, vec![start_at(at), Statement::Break], Vec::new()));
            }
            let body = self.block(&case.children_by_field_name("body", &mut case.walk()).collect::<Vec<_>>());
            bodies.push(Statement::If(
                binary(Binary::LessOrEqual, start.clone(), Expr::int(at as i128)),
                body,
                Vec::new(),
            ));
        }
        search.push(start_at(default));
        statements.extend([Statement::Breakable(search), Statement::Breakable(bodies)]);
        Some(statements)
    }

    /// Lowers a function that was announced, if the statement declares one.
    fn define(&mut self, statement: Node) -> Option<()> {
        let (name, function) = declared_function(statement).filter(|_| !self.is_function && self.blocks == 0)?;
        let id = *self.scripts.functions.get(&format!("{}{}", self.scripts.scope, self.source(name)))?;
        let (parameters, body) = (function.child_by_field_name("parameters")?, function.child_by_field_name("body")?);
        let mut names: Vec<_> = children(parameters).into_iter().map(|own| self.source(own)).collect();
        for (inner, _) in descendants(body) {
            let declared = match inner.kind() {
                "variable_declarator" if inner.parent()?.kind() == "variable_declaration" => {
                    inner.child_by_field_name("name")
                }
                "for_in_statement" if inner.child_by_field_name("kind").is_some() => inner.child_by_field_name("left"),
                _ => None,
            };
            names.extend(declared.map(|name| self.source(name)).filter(|name| !names.contains(name)));
        }
        let (site, text) = (self.site_of(function), self.source(statement).to_owned());
        let mut inner = Lowering {
            scripts: self.scripts,
            text: self.text,
            site: self.site.clone(),
            local_count: names.len(),
            locals: names.into_iter().zip(0..).collect(),
            is_function: true,
            blocks: 0,
        };
        // Arguments beyond the parameters must not show up in other locals.
        let hoisted = (children(parameters).len()..inner.local_count)
            .map(|own| Statement::Do(Expr::Local(own).assign(UNDEFINED)));
        let mut statements: Vec<_> = hoisted.collect();
        match body.kind() {
            "statement_block" => statements.extend(inner.statement(body)),
            _ => statements.push(Statement::Return(inner.expression(Some(body)))),
        }
        self.scripts.machine.functions[id] = Code { site, text, body: statements };
        Some(())
    }
}
