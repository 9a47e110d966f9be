//! The integers in clauses, from C's syntax to the library's expressions.

use lang_c::ast::{BinaryOperator as B, Expression};
use omp_map::{clause, layout};

use super::inspect::{binary, contains, has_side_effects, identifier, name_of};
use super::item::{Context, Draft};
use super::region::Boundary;
use crate::diagnostic::{Result, error};
use crate::ir::{Contents, Inst, Parameter, Scalar, Signature};
use crate::sema::function::Frame;
use crate::sema::scope::{Entity, Variable};
use crate::sema::types::Type;
use crate::sema::{Expr, Sema};

/// Bounds that nest deeper than this become functions rather than trees.
const TREE_DEPTH: usize = 8;

impl<'a> Sema<'a> {
    /// Whether an expression's value depends on the mapper's variable or on an iterator.
    pub(super) fn varies(&self, context: &Context, expression: &Expr) -> bool {
        context.draft.is_none() || self.names_iterator(context, expression)
    }

    pub(super) fn names_iterator(&self, context: &Context, expression: &Expr) -> bool {
        let is_iterator = |name| matches!(self.scopes.find(name), Some(Entity::Variable(id)) if context.iterators.contains_key(&id));
        !context.iterators.is_empty()
            && contains(expression, |part| identifier(part).is_some_and(is_iterator))
    }

    /// An integer in a clause. It is evaluated here and now unless it varies or adds a constant.
    pub(super) fn bound(
        &mut self,
        context: &mut Context<'_, 'a>,
        expression: &'a Expr,
    ) -> Result<clause::Expr> {
        self.bound_within(context, expression, TREE_DEPTH)
    }

    fn bound_within(
        &mut self,
        context: &mut Context<'_, 'a>,
        expression: &'a Expr,
        depth: usize,
    ) -> Result<clause::Expr> {
        let is_tree =
            self.varies(context, expression) || (depth > 0 && self.adds_constant(expression));
        if let (false, Some(draft)) = (is_tree, &mut context.draft) {
            return self.evaluated_bound(draft, expression);
        }
        let (ty, value) = self.unevaluated(|sema| sema.integer(expression))?;
        if let (Some(constant), false) =
            (value.as_integer(ty.signedness()), has_side_effects(expression))
        {
            return Ok((constant as i64).into());
        }
        if let Ok(id) = self.variable_named(expression)
            && let Some(iterator) = context.iterators.get(&id)
        {
            return Ok(iterator.clone());
        }
        match binary(expression) {
            Some((operator @ (B::Plus | B::Minus | B::Multiply), lhs, rhs))
                if depth > 0 && self.type_of(lhs)?.is_integer() =>
            {
                let (lhs, rhs) = (
                    self.bound_within(context, lhs, depth - 1)?,
                    self.bound_within(context, rhs, depth - 1)?,
                );
                let word = match operator {
                    B::Plus => lhs + rhs,
                    B::Minus => lhs - rhs,
                    _ => lhs * rhs,
                };
                // Signed overflow is undefined, so only `unsigned int` needs cutting down.
                Ok(if ty == Type::UNSIGNED { word.convert(layout::Scalar::U32) } else { word })
            }
            _ if self.is_path(context, expression) => Ok(self.place(context, expression)?.value()),
            _ => self.outlined_bound(context, expression),
        }
    }

    /// Whether a bound is like `i + 2`, which the library can compare with `i` if it sees the sum.
    fn adds_constant(&mut self, expression: &'a Expr) -> bool {
        let Some((operator @ (B::Plus | B::Minus), lhs, rhs)) = binary(expression) else {
            return false;
        };
        !has_side_effects(expression)
            && (self.integer_constant(rhs).is_ok()
                || (*operator == B::Plus && self.integer_constant(lhs).is_ok()))
    }

    pub(super) fn evaluated_bound(
        &mut self,
        draft: &mut Draft<'a>,
        expression: &'a Expr,
    ) -> Result<clause::Expr> {
        let text = name_of(expression).unwrap_or(self.source.text(expression.span).trim_end());
        if let Some(known) = draft.shared.get(text) {
            return Ok(known.clone());
        }
        let (ty, value) = self.integer(expression)?;
        let operand = draft.operand(&self.spelling(expression), ty, value);
        if has_side_effects(expression) {
            draft.shared.clear();
        } else {
            draft.shared.insert(text, operand.clone());
        }
        Ok(operand)
    }

    /// Whether an expression is members and subscripts of the mapper's variable.
    fn is_path(&self, context: &Context, mut expression: &Expr) -> bool {
        loop {
            expression = match (&expression.node, binary(expression)) {
                (Expression::Member(member), _) => &member.node.expression,
                (_, Some((B::Index, base, _))) => base,
                _ => break,
            };
        }
        let own = context.mapper_variable.as_ref().map(|(id, _)| *id);
        own.is_some() && self.variable_named(expression).ok() == own
    }

    /// Compiles a bound to a function of the variables in it, for the library to call.
    fn outlined_bound(
        &mut self,
        context: &mut Context<'_, 'a>,
        expression: &'a Expr,
    ) -> Result<clause::Expr> {
        let (span, mut frame) = (expression.span, Frame::default());
        frame.omp.boundary = Some(Boundary::of_bound(self.variables.len()));
        let frame = self.in_frame(frame, |sema| {
            let value = sema.long(expression)?;
            sema.frame.code.push(Inst::Return(vec![value]));
            Ok(())
        })?;
        let (mut code, mut arguments) = (frame.code, Vec::new());
        for (id, parameter) in
            frame.omp.boundary.map(|boundary| boundary.captures).unwrap_or_default()
        {
            code.parameters.push(parameter);
            let Variable { name, ty, .. } = self.variables[id.0];
            arguments.push(
                match (context.iterators.get(&id), &context.mapper_variable, &mut context.draft) {
                    (Some(iterator), ..) => iterator.clone(),
                    (_, Some((own, place)), _) if *own == id => place.address(),
                    (.., Some(draft)) => {
                        let operand = self.variable(id);
                        match Boundary::passes_value(ty) {
                            true => draft.operand(name, ty, self.read(operand, span)?.1),
                            false => draft.operand(name, Type::VOID, self.address(operand, span)?),
                        }
                    }
                    _ => {
                        return error(
                            span,
                            format!("a mapper cannot use the local variable `{name}`"),
                        );
                    }
                },
            );
        }
        let parameters = vec![Parameter::Scalar(Scalar::I64); arguments.len()];
        let signature = Signature { parameters, results: vec![Scalar::I64], fixed: None };
        let symbol = self.add_symbol("bound", Contents::Function(signature, Some(code)), span);
        Ok(clause::Expr::symbol(&self.program.link_name(symbol)).call(arguments))
    }
}
