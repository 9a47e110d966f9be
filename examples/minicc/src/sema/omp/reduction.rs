//! The `reduction` clause, on scalars and on arrays.

use lang_c::ast::BinaryOperator as B;
use lang_c::span::Span;

use super::atomic::atomic_op;
use super::inspect::{binary, name_of};
use super::item::section_parts;
use crate::diagnostic::{Result, error, unsupported};
use crate::ir::Signedness::Unsigned;
use crate::ir::{BinaryOp, Scalar, Value};
use crate::sema::constant::{float_of, integer_of};
use crate::sema::place::Operand;
use crate::sema::types::{Kind, Length, Type};
use crate::sema::{Expr, Sema};
use crate::syntax::OMITTED;
use crate::syntax::pragma::Clause;

/// One thread reduces an array in place, with its old contents set aside meanwhile.
pub struct ArrayReduction {
    operator: B,
    element: Type,
    size: Value,
    original: Value,
    saved: Value,
}

pub fn reduction_operator(clause: &Clause) -> Result<B> {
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

pub fn identity(operator: &B, ty: Type) -> Operand {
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
    /// The first element of a contiguous item, and how many it has.
    fn elements(&mut self, item: &'a Expr) -> Result<(Operand, Value)> {
        let Some((B::Index, base, subscript)) = binary(item) else {
            return Ok((self.expression(item)?, Value::size(1)));
        };
        let (span, (array, count)) = (item.span, self.elements(base)?);
        let parts = section_parts(subscript);
        let part = |index: usize| parts?.get(index).filter(|part| name_of(part) != Some(OMITTED));
        let lower = if parts.is_some() { part(0) } else { Some(subscript) };
        let lower = lower.map_or(Ok(Value::size(0)), |lower| self.long(lower))?;
        let length = match (parts, part(1), array.ty.kind) {
            (None, ..) => Value::size(1),
            (_, Some(length), _) => self.long(length)?,
            (.., Kind::Array(_, Length::Fixed(all))) => {
                self.frame.code.binary(BinaryOp::Subtract, Value::size(all), lower)
            }
            _ => return unsupported(span, "a reduction of this section without its length"),
        };
        let start = self.read(array, span)?;
        let first = self.arithmetic(&B::Plus, start, (Type::LONG, lower), span)?;
        Ok((
            self.dereference(first, span)?,
            self.frame.code.binary(BinaryOp::Multiply, count, length),
        ))
    }

    pub(super) fn begin_array_reduction(
        &mut self,
        operator: B,
        item: &'a Expr,
    ) -> Result<Option<ArrayReduction>> {
        let (span, (first, count)) = (item.span, self.elements(item)?);
        let (each, mut element) = (self.size_of(first.ty, span)?, first.ty);
        while let Kind::Array(inner, _) = element.kind {
            element = self.types[inner];
        }
        let size = self.frame.code.binary(BinaryOp::Multiply, count, each);
        let saved = match size.as_integer(Unsigned) {
            Some(size) => {
                let bytes = self.types.array_of(Type::CHAR, Length::Fixed(size as u64), span)?;
                let local = self.temporary(Type { extra_align: Some(16), ..bytes }, span)?;
                self.address(local, span)?
            }
            // A GPU has no heap, so the region's updates go straight to the old contents.
            None if self.omp.gpu.is_some() => return Ok(None),
            None => self.call_libc("malloc", &[size], &[Scalar::Pointer], span)[0],
        };
        let original = self.address(first, span)?;
        let array = ArrayReduction { operator, element, size, original, saved };
        self.for_each_element(&array, span, |sema, original, saved| {
            sema.assign(saved, original, span)?;
            sema.assign(original, identity(&array.operator, element), span).map(drop)
        })?;
        Ok(Some(array))
    }

    pub(super) fn end_array_reduction(&mut self, array: ArrayReduction, span: Span) -> Result<()> {
        self.for_each_element(&array, span, |sema, original, saved| {
            sema.reduce(&array.operator, original, saved, false, span)
        })?;
        if array.size.as_bits().is_none() {
            self.call_libc("free", &[array.saved], &[], span);
        }
        Ok(())
    }

    fn for_each_element(
        &mut self,
        array: &ArrayReduction,
        span: Span,
        lower: impl FnOnce(&mut Self, Operand, Operand) -> Result<()>,
    ) -> Result<()> {
        let step = self.size_of(array.element, span)?;
        self.for_each_offset(array.size, step, |sema, offset| {
            let [original, saved] = [array.original, array.saved].map(|start| {
                let address = sema.frame.code.offset(start, offset);
                sema.object_at(address, array.element)
            });
            lower(sema, original, saved)
        })
    }

    pub(super) fn reduce(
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
