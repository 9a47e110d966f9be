//! Statements.

use std::collections::BTreeMap;

use lang_c::ast::{self, BlockItem, ForInitializer, Statement};
use lang_c::span::{Node, Span};

use super::place::Operand;
use super::types::Type;
use super::{Expr, Sema};
use crate::diagnostic::{Diagnostics, Result, error, unsupported};
use crate::ir::{BinaryOp, Comparison, Inst, Label, Scalar, Signedness, Value};

pub type Stmt = Node<Statement>;

/// Where `break`, `continue` and `case` lead. OpenMP's structured blocks start with none.
#[derive(Default)]
pub struct Jumps {
    pub break_to: Option<Label>,
    pub continue_to: Option<Label>,
    switch: Option<Switch>,
    /// Identifies the innermost structured block; zero outside all of them.
    pub block: usize,
}

impl Jumps {
    pub fn in_structured_block(span: Span) -> Self {
        Self { block: span.start + 1, ..Self::default() }
    }
}

struct Switch {
    ty: Type,
    cases: BTreeMap<i64, Label>,
    default: Option<Label>,
}

/// A label in the source.
pub struct NamedLabel {
    label: Label,
    /// The structured block that defines it, once one does.
    block: Option<usize>,
}

/// More values than this in one `case a ... b:` are refused.
const MAX_CASE_RANGE: i128 = 65_536;

impl<'a> Sema<'a> {
    pub(super) fn statement(&mut self, statement: &'a Stmt) -> Result<()> {
        let span = statement.span;
        match &statement.node {
            Statement::Compound(items) => self.scoped(|sema| sema.block_items(items))?,
            Statement::Expression(None) => {}
            Statement::Expression(Some(expression)) => drop(self.expression(expression)?),
            Statement::If(node) => self.if_statement(&node.node)?,
            Statement::Switch(node) => match self.unit.directive(span, &node.node.expression) {
                Some(directive) => self.executable_directive(directive, &node.node.statement)?,
                None => self.switch(&node.node)?,
            },
            Statement::While(node) => {
                self.repeat(Some(&node.node.expression), &node.node.statement, None)?
            }
            Statement::DoWhile(node) => {
                let [body, test, end] = self.labels();
                self.frame.code.place(body);
                self.loop_body(&node.node.statement, Some(end), test)?;
                self.branch(&node.node.expression, body, end)?;
                self.frame.code.place(end);
            }
            Statement::For(node) => self.scoped(|sema| sema.for_statement(&node.node))?,
            Statement::Labeled(node) => {
                let label = self.label(&node.node.label)?;
                self.frame.code.place(label);
                self.statement(&node.node.statement)?;
            }
            Statement::Goto(name) => {
                self.frame.gotos.push((name, self.frame.jumps.block));
                let label = self.named_label(name).label;
                self.frame.code.jump(label);
            }
            Statement::Break => self.leave(self.frame.jumps.break_to, "break", span)?,
            Statement::Continue => self.leave(self.frame.jumps.continue_to, "continue", span)?,
            Statement::Return(_) if self.frame.jumps.block != 0 => {
                self.leave(None, "return", span)?
            }
            Statement::Return(value) => self.return_statement(value.as_deref(), span)?,
            Statement::Asm(_) => return unsupported(span, "inline assembly"),
        }
        Ok(())
    }

    pub(super) fn block_items(&mut self, items: &'a [Node<BlockItem>]) -> Result<()> {
        items.iter().try_for_each(|item| match &item.node {
            BlockItem::Declaration(declaration) => self.declaration(declaration),
            BlockItem::StaticAssert(assertion) => self.static_assertion(assertion),
            BlockItem::Statement(statement) => self.statement(statement),
        })
    }

    pub(super) fn statement_expression(&mut self, block: &'a Stmt) -> Result<Operand> {
        if let Statement::Compound(items) = &block.node
            && let Some((last, items)) = items.split_last()
            && let BlockItem::Statement(last) = &last.node
            && let Statement::Expression(Some(result)) = &last.node
        {
            return self.scoped(|sema| sema.block_items(items).and_then(|()| sema.rvalue(result)));
        }
        self.statement(block).map(|()| Operand::VOID)
    }

    /// Lowers code that control may enter only at the top and leave only at the bottom.
    pub(super) fn structured<T>(
        &mut self,
        span: Span,
        lower: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = std::mem::replace(&mut self.frame.jumps, Jumps::in_structured_block(span));
        let result = self.scoped(lower);
        self.frame.jumps = outer;
        result
    }

    fn leave(&mut self, target: Option<Label>, keyword: &str, span: Span) -> Result<()> {
        match (target, self.frame.jumps.block) {
            (Some(label), _) => self.frame.code.jump(label),
            (None, 0) => return error(span, format!("`{keyword}` is not inside a loop")),
            (None, _) => {
                return error(span, format!("`{keyword}` cannot leave an OpenMP construct"));
            }
        }
        Ok(())
    }

    fn if_statement(&mut self, node: &'a ast::IfStatement) -> Result<()> {
        let [then, otherwise, end] = self.labels();
        self.branch(
            &node.condition,
            then,
            if node.else_statement.is_some() { otherwise } else { end },
        )?;
        self.frame.code.place(then);
        self.statement(&node.then_statement)?;
        if let Some(statement) = &node.else_statement {
            self.frame.code.jump(end);
            self.frame.code.place(otherwise);
            self.statement(statement)?;
        }
        self.frame.code.place(end);
        Ok(())
    }

    pub(super) fn for_initializer(&mut self, node: &'a ast::ForStatement) -> Result<()> {
        match &node.initializer.node {
            ForInitializer::Empty => Ok(()),
            ForInitializer::Expression(expression) => self.expression(expression).map(drop),
            ForInitializer::Declaration(declaration) => self.declaration(declaration),
            ForInitializer::StaticAssert(assertion) => self.static_assertion(assertion),
        }
    }

    fn for_statement(&mut self, node: &'a ast::ForStatement) -> Result<()> {
        self.for_initializer(node)?;
        self.repeat(node.condition.as_deref(), &node.statement, node.step.as_deref())
    }

    fn repeat(
        &mut self,
        condition: Option<&'a Expr>,
        body: &'a Stmt,
        step: Option<&'a Expr>,
    ) -> Result<()> {
        let [test, start, next, end] = self.labels();
        self.frame.code.place(test);
        if let Some(condition) = condition {
            self.branch(condition, start, end)?;
            self.frame.code.place(start);
        }
        self.loop_body(body, Some(end), next)?;
        if let Some(step) = step {
            self.expression(step)?;
        }
        self.frame.code.jump(test);
        self.frame.code.place(end);
        Ok(())
    }

    /// A loop that the source does not show, from zero up to `size`.
    pub(super) fn for_each_offset(
        &mut self,
        size: Value,
        step: Value,
        lower: impl FnOnce(&mut Self, Value) -> Result<()>,
    ) -> Result<()> {
        let [test, body, end] = self.labels();
        let code = &mut self.frame.code;
        let cursor = code.new_register(Scalar::I64);
        code.set(cursor, Value::size(0));
        code.place(test);
        let offset = code.get(cursor, Scalar::I64);
        let is_inside = code.compare(Comparison::Less(Signedness::Unsigned), offset, size);
        code.branch(is_inside, body, end);
        code.place(body);
        lower(self, offset)?;
        let code = &mut self.frame.code;
        let following = code.binary(BinaryOp::Add, offset, step);
        code.set(cursor, following);
        code.jump(test);
        code.place(end);
        Ok(())
    }

    /// Lowers `body`, and places `next` after it.
    pub(super) fn loop_body(
        &mut self,
        body: &'a Stmt,
        end: Option<Label>,
        next: Label,
    ) -> Result<()> {
        let jumps = &mut self.frame.jumps;
        let outer = (std::mem::replace(&mut jumps.break_to, end), jumps.continue_to.replace(next));
        self.statement(body)?;
        (self.frame.jumps.break_to, self.frame.jumps.continue_to) = outer;
        self.frame.code.place(next);
        Ok(())
    }

    /// The body comes first, as only then are its cases known.
    fn switch(&mut self, node: &'a ast::SwitchStatement) -> Result<()> {
        let selector = self.integer(&node.expression)?;
        let ty = selector.0.promoted();
        let value = self.convert(selector, ty, node.expression.span)?;
        let [dispatch, end] = self.labels();
        self.frame.code.jump(dispatch);

        let outer_break = self.frame.jumps.break_to.replace(end);
        let outer =
            self.frame.jumps.switch.replace(Switch { ty, cases: BTreeMap::new(), default: None });
        self.statement(&node.statement)?;
        self.frame.jumps.break_to = outer_break;
        if let Some(switch) = std::mem::replace(&mut self.frame.jumps.switch, outer) {
            let (cases, default) =
                (switch.cases.into_iter().collect(), switch.default.unwrap_or(end));
            self.frame.code.jump(end);
            self.frame.code.place(dispatch);
            self.frame.code.push(Inst::Switch { value, cases, default });
        }
        self.frame.code.place(end);
        Ok(())
    }

    fn label(&mut self, node: &'a Node<ast::Label>) -> Result<Label> {
        let values = match &node.node {
            ast::Label::Identifier(name) => {
                let block = self.frame.jumps.block;
                let named = self.named_label(name);
                return match named.block.replace(block) {
                    None => Ok(named.label),
                    Some(_) => error(name.span, "this label is defined twice"),
                };
            }
            ast::Label::Case(value) => {
                self.integer_constant(value).map(|value| Some(value..=value))?
            }
            ast::Label::CaseRange(range) => Some(
                self.integer_constant(&range.node.low)?
                    ..=self.integer_constant(&range.node.high)?,
            ),
            ast::Label::Default => None,
        };
        let label = self.frame.code.new_label();
        let Some(switch) = &mut self.frame.jumps.switch else {
            return error(node.span, "this label is not inside a `switch`");
        };
        let unused = 64 - switch.ty.scalar().map_or(64, Scalar::bits);
        let is_repeated = match values {
            Some(values) if values.end() - values.start() >= MAX_CASE_RANGE => {
                return unsupported(
                    node.span,
                    format_args!("over {MAX_CASE_RANGE} values in a case"),
                );
            }
            Some(mut values) => values.any(|value| {
                switch.cases.insert((value as i64) << unused >> unused, label).is_some()
            }),
            None => switch.default.replace(label).is_some(),
        };
        if is_repeated {
            error(node.span, "this case is already in the `switch`")
        } else {
            Ok(label)
        }
    }

    fn named_label(&mut self, name: &'a Node<ast::Identifier>) -> &mut NamedLabel {
        let new = || NamedLabel { label: self.frame.code.new_label(), block: None };
        self.frame.labels.entry(&name.node.name).or_insert_with(new)
    }

    /// Checks a frame's jumps, once all its labels are known.
    pub(super) fn check_gotos(&self) -> Result<()> {
        let mut faults = Diagnostics::default();
        for &(name, from) in &self.frame.gotos {
            let message = match self.frame.labels[&*name.node.name].block {
                Some(to) if to == from => continue,
                Some(_) => "`goto` cannot enter or leave an OpenMP construct",
                None => "this label is not defined in the same function or target region",
            };
            faults.note::<()>(error(name.span, message));
        }
        faults.into_result()
    }
}
