//! `teams`, `parallel` and the loop constructs: private copies, reductions and the loop itself.

use lang_c::ast::{BinaryOperator as B, ForInitializer};
use lang_c::span::Span;
use rustc_hash::FxHashMap;

use super::atomic::atomic_op;
use super::grid::{loop_start, nested_loops};
use crate::diagnostic::{Result, error, unsupported};
use crate::ir::{Scalar, Value};
use crate::sema::constant::{float_of, integer_of};
use crate::sema::place::Operand;
use crate::sema::scope::{Entity, Variable, VariableId};
use crate::sema::statement::Stmt;
use crate::sema::types::Type;
use crate::sema::{Expr, Sema};
use crate::syntax::Directive;
use crate::syntax::pragma::Clause;

/// A variable that a construct replaces with a private one.
#[derive(Default)]
struct Private {
    copies_in: bool,
    copies_out: bool,
    /// `Less` and `Greater` stand for `min` and `max`.
    reduction: Option<B>,
}

fn reduction_operator(clause: &Clause) -> Result<B> {
    let word = match &clause.modifiers[..] {
        [] => return error(clause.name.span, "expected `reduction(operator: list)`"),
        [word] => word,
        [modifier, word] if modifier.text == "default" => word,
        [word, ..] => {
            return unsupported(word.span, format_args!("`{}` in `reduction`", word.text));
        }
    };
    Ok(match &*word.text {
        "+" | "-" => B::Plus,
        "*" => B::Multiply,
        "&" => B::BitwiseAnd,
        "|" => B::BitwiseOr,
        "^" => B::BitwiseXor,
        "&&" => B::LogicalAnd,
        "||" => B::LogicalOr,
        "min" => B::Less,
        "max" => B::Greater,
        name => return unsupported(word.span, format_args!("the reduction `{name}`")),
    })
}

fn identity(operator: &B, ty: Type) -> Operand {
    match operator {
        B::Less if ty.is_integer() => integer_of(ty, ty.limits().1),
        B::Greater if ty.is_integer() => integer_of(ty, ty.limits().0),
        B::Less => float_of(Value::float(Scalar::F64, f64::INFINITY)),
        B::Greater => float_of(Value::float(Scalar::F64, f64::NEG_INFINITY)),
        B::BitwiseAnd => integer_of(Type::INT, -1),
        _ => integer_of(Type::INT, matches!(operator, B::Multiply | B::LogicalAnd).into()),
    }
}

impl<'a> Sema<'a> {
    pub(super) fn scalar_variable(&self, item: &Expr) -> Option<VariableId> {
        self.variable_named(item).ok().filter(|id| {
            self.variables[id.0].ty.is_word() && self.variables[id.0].ty.is_arithmetic()
        })
    }

    /// Lowers a construct, apart from any `target` in it.
    pub(super) fn shared_work(&mut self, directive: Directive<'a>, body: &'a Stmt) -> Result<()> {
        let span = directive.span;
        let spread = self.frame.omp.spread.clone();
        let spread = spread
            .filter(|spread| spread.directives.iter().any(|part| part.span.start == span.start));
        let privates = self.privates(directive, body, spread.is_some())?;
        self.structured(span, |sema| {
            let mut copies = Vec::new();
            for (id, private) in &privates {
                copies.push(sema.privatize(*id, private, span)?);
            }
            let ran_last = match &spread {
                Some(spread) if directive.pragma.is_loop() => {
                    sema.grid_stride_loop(&spread.loops, span)?
                }
                _ => sema.statement(body).map(|()| Value::Int(Scalar::Flag, 1))?,
            };
            for ((id, private), copy) in privates.iter().zip(copies) {
                if let Some(operator) = &private.reduction {
                    let (original, copy) = (sema.variable(*id), sema.variable(copy));
                    sema.reduce(operator, original, copy, spread.is_some(), span)?;
                } else if private.copies_out {
                    let [store, end] = sema.labels();
                    sema.frame.code.branch(ran_last, store, end);
                    sema.frame.code.place(store);
                    let (original, copy) = (sema.variable(*id), sema.variable(copy));
                    sema.copy(original, copy, span)?;
                    sema.frame.code.place(end);
                }
            }
            Ok(())
        })
    }

    fn privates(
        &mut self,
        directive: Directive<'a>,
        body: &'a Stmt,
        is_spread: bool,
    ) -> Result<Vec<(VariableId, Private)>> {
        let mut privates: FxHashMap<VariableId, Private> = FxHashMap::default();
        for clause in &directive.pragma.clauses {
            let name = &*clause.name.text;
            if let ("default", Some(word)) = (name, &clause.keyword)
                && !matches!(&*word.text, "shared" | "none")
            {
                return unsupported(word.span, format_args!("`default({})`", word.text));
            }
            for item in directive.operands(clause) {
                match name {
                    // The launch has made these copies, and one thread needs no others.
                    "private" | "firstprivate" if directive.pragma.name == "target" => {}
                    "firstprivate"
                        if !is_spread
                            && directive.pragma.has("target")
                            && self.is_shared_with_target(
                                directive,
                                omp_map::clause::Sharing::Firstprivate,
                                item,
                            ) => {}
                    "private" => drop(privates.entry(self.variable_named(item)?).or_default()),
                    "firstprivate" => {
                        privates.entry(self.variable_named(item)?).or_default().copies_in = true
                    }
                    "lastprivate" => {
                        let private = privates.entry(self.variable_named(item)?).or_default();
                        private.copies_out = true;
                        // On one thread, `conditional` only needs the old value to start from.
                        private.copies_in |= !is_spread;
                    }
                    "reduction" => {
                        let operator = reduction_operator(clause)?;
                        self.root_variable(item)?;
                        // An array is reduced on one thread, in place.
                        if let Some(id) = self.scalar_variable(item) {
                            privates.entry(id).or_default().reduction = Some(operator);
                        }
                    }
                    "shared" => drop(self.variable_named(item)?),
                    _ => {}
                }
            }
        }
        if directive.pragma.is_loop() {
            if nested_loops(body).next().is_none() {
                return error(
                    body.span,
                    format!("`{}` must be followed by a `for` loop", directive.pragma.name),
                );
            }
            for syntax in nested_loops(body).take(self.collapsed(directive)?) {
                if let (ForInitializer::Expression(_), Some((name, _))) =
                    (&syntax.initializer.node, loop_start(syntax))
                    && let Some(Entity::Variable(id)) = self.scopes.find(name)
                {
                    // The counter of a `simd` loop keeps its last value.
                    let copies_out = directive.pragma.has("simd");
                    privates.entry(id).or_insert(Private { copies_out, ..Private::default() });
                }
            }
        }
        let mut privates: Vec<_> = privates.into_iter().collect();
        privates.sort_by_key(|(id, _)| *id);
        Ok(privates)
    }

    fn privatize(&mut self, id: VariableId, private: &Private, span: Span) -> Result<VariableId> {
        let Variable { name, ty, .. } = self.variables[id.0];
        let storage = self.allocate(ty, span)?;
        let new = self.declare_variable(name, ty, storage, span)?;
        let copy = self.variable(new);
        if let Some(operator) = &private.reduction {
            self.assign(copy, identity(operator, ty), span)?;
        } else if private.copies_in {
            let original = self.variable(id);
            self.copy(copy, original, span)?;
        }
        Ok(new)
    }

    fn reduce(
        &mut self,
        operator: &B,
        original: Operand,
        part: Operand,
        is_contended: bool,
        span: Span,
    ) -> Result<()> {
        let part = self.read(part, span)?;
        if !is_contended {
            self.combine(operator, original, part, span)
        } else if atomic_op(operator, original.ty, part.0).is_some() {
            self.fetch_and_update(original, operator, part, span).map(drop)
        } else {
            let copy = self.temporary(part.0, span)?;
            self.update_atomically(original, copy, span, |sema| {
                sema.combine(operator, copy, part, span)
            })
        }
    }

    fn combine(
        &mut self,
        operator: &B,
        target: Operand,
        part: (Type, Value),
        span: Span,
    ) -> Result<()> {
        let old = self.read(target, span)?;
        let [store, end] = self.labels();
        let (ty, value) = match operator {
            B::Less | B::Greater => {
                let is_better = self.compare(operator, part, old, span)?;
                self.frame.code.branch(is_better, store, end);
                part
            }
            B::LogicalAnd | B::LogicalOr => {
                let old = (Type::BOOL, self.convert(old, Type::BOOL, span)?);
                let part = (Type::BOOL, self.convert(part, Type::BOOL, span)?);
                let operator =
                    if *operator == B::LogicalAnd { B::BitwiseAnd } else { B::BitwiseOr };
                self.arithmetic(&operator, old, part, span)?
            }
            _ => self.arithmetic(operator, old, part, span)?,
        };
        self.frame.code.place(store);
        self.assign(target, Operand::value(ty, value), span)?;
        self.frame.code.place(end);
        Ok(())
    }
}
