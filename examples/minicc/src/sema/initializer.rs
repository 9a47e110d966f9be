//! Initialisers. Each is flattened to a list of parts, which become stores or static bytes.

use lang_c::ast::{Designator, Expression, Initializer, InitializerListItem};
use lang_c::span::{Node, Span};

use super::place::{Operand, Place};
use super::types::{Field, Kind, Length, Type};
use super::{Expr, Sema};
use crate::diagnostic::{Result, error, unsupported};
use crate::ir::{Contents, Data, Inst, LocalId, Value};

/// The most bytes that a static object may have.
const MAX_STATIC_SIZE: u64 = 1 << 31;

/// Unless it is all zeros, an object takes its whole size in memory and in the output.
const MAX_STORED_SIZE: u64 = 256 << 20;

#[derive(Clone, Copy)]
pub enum Source<'a> {
    Expression(&'a Expr),
    List(&'a [Node<InitializerListItem>]),
}

impl<'a> From<&'a Node<Initializer>> for Source<'a> {
    fn from(initializer: &'a Node<Initializer>) -> Self {
        match &initializer.node {
            Initializer::Expression(expression) => Self::Expression(expression),
            Initializer::List(items) => Self::List(items),
        }
    }
}

/// What one part of the object starts as.
struct Part {
    field: Field,
    /// `None` clears the part, which an earlier designator may have filled.
    operand: Option<Operand>,
    span: Span,
}

/// An aggregate that a list is working through, and the index of its next element.
struct Cursor {
    aggregate: Field,
    index: u64,
}

impl<'a> Sema<'a> {
    /// Initialises a local and sets its size. Returns its full type, and its value if it is a scalar.
    pub(super) fn initialize_local(
        &mut self,
        local: LocalId,
        ty: Type,
        source: Source<'a>,
        span: Span,
    ) -> Result<(Type, Option<Value>)> {
        let (ty, parts) = self.flatten(ty, Some(source), span)?;
        let size = self.types.size(ty, span)?;
        let slot = &mut self.frame.code.locals[local.0];
        (slot.size, slot.align) = (size, self.types.align(ty));
        let object = Operand { ty, place: Place::Local(local) };
        if let [Part { field, operand: Some(operand), span }] = parts[..]
            && field.ty.kind == ty.kind
            && !matches!(ty.kind, Kind::Array(..))
        {
            let stored = self.assign(object, operand, span)?.place;
            return Ok((ty, if let Place::Value(value) = stored { Some(value) } else { None }));
        }
        let to = self.address(object, span)?;
        self.frame.code.push(Inst::Zero { to, size });
        for Part { field, operand, span } in parts {
            let target = self.part(object, &field, span)?;
            match operand {
                Some(operand) if operand.ty.scalar().is_some() => {
                    self.assign(target, operand, span)?;
                }
                Some(operand) => {
                    // A string's terminator is dropped if it does not fit.
                    let size =
                        self.types.size(operand.ty, span)?.min(self.types.size(field.ty, span)?);
                    let (to, from) = (self.address(target, span)?, self.address(operand, span)?);
                    self.frame.code.push(Inst::Copy { to, from, size: Value::size(size) });
                }
                None => {
                    let (to, size) =
                        (self.address(target, span)?, self.types.size(field.ty, span)?);
                    self.frame.code.push(Inst::Zero { to, size });
                }
            }
        }
        Ok((ty, None))
    }

    /// The full type and the contents of a static object, and its value if it is a scalar.
    pub(super) fn static_data(
        &mut self,
        ty: Type,
        source: Option<Source<'a>>,
        span: Span,
    ) -> Result<(Type, Data, Option<Value>)> {
        let outer = std::mem::replace(&mut self.frame.omp.is_in_static_data, true);
        let flattened = self.unevaluated(|sema| sema.flatten(ty, source, span));
        self.frame.omp.is_in_static_data = outer;
        let (ty, parts) = flattened?;
        let (size, align) = (self.types.size(ty, span)?, self.types.align(ty));
        if size > MAX_STATIC_SIZE {
            return error(span, "a static object is limited to 2 GiB");
        }
        let is_zero = |operand: Operand| matches!(operand.place, Place::Value(value) if value.as_bits() == Some(0));
        if size > MAX_STORED_SIZE && !parts.iter().filter_map(|part| part.operand).all(is_zero) {
            return error(span, "a static object that is not all zeros is limited to 256 MiB");
        }
        let (mut data, mut last) = (Data { size, align, ..Data::default() }, None);
        for Part { field, operand, span } in parts {
            let (offset, size) = (field.offset, self.types.size(field.ty, span)?);
            match (operand.map(|operand| operand.place), field.bits) {
                (None, _) => data.write(offset, size, &[]),
                (Some(Place::Value(Value::Address(symbol, addend))), None) => {
                    data.addresses.insert(offset, (symbol, addend));
                }
                (Some(Place::Value(value)), bits) if let Some(word) = value.as_bits() => {
                    match bits {
                        Some(bits) => data.write_bits(offset, bits.mask(), word << bits.start),
                        None => data.write(offset, size, &word.to_le_bytes()),
                    }
                    last = Some(value);
                }
                // A string or a compound literal.
                (Some(Place::Memory { address: Value::Address(symbol, 0), .. }), _)
                    if let Contents::Variable(Some(literal)) =
                        &self.program.symbols[symbol.0].contents =>
                {
                    data.write(offset, size, &literal.bytes);
                    let addresses = literal.addresses.range(..size);
                    data.addresses.extend(addresses.map(|(at, &target)| (offset + at, target)));
                }
                _ => return error(span, "a static object's initialiser must be constant"),
            }
        }
        Ok((ty, data, last))
    }

    fn flatten(
        &mut self,
        ty: Type,
        source: Option<Source<'a>>,
        span: Span,
    ) -> Result<(Type, Vec<Part>)> {
        if source.is_some() && self.types.is_variable_length(ty) {
            return error(span, "a variable-length array cannot have an initialiser");
        }
        let (whole, mut parts) = (Field::whole(ty), Vec::new());
        let length = match source {
            None => return Ok((ty, parts)),
            Some(Source::List(items)) => self.fill(whole, items, &mut parts)?,
            Some(Source::Expression(expression)) => {
                let operand = self.initial_operand(expression)?;
                if !self.initializes(operand, ty, expression) {
                    return self.mismatch(operand.ty, ty, expression.span);
                }
                self.add_part(whole, operand, expression.span, &mut parts)?
            }
        };
        match ty.kind {
            Kind::Array(element, Length::Unknown) => {
                let kind =
                    self.types.array_of(self.types[element], Length::Fixed(length), span)?.kind;
                if let [string] = &mut parts[..]
                    && string.field.ty.kind == ty.kind
                {
                    string.field.ty.kind = kind;
                }
                Ok((Type { kind, ..ty }, parts))
            }
            _ => Ok((ty, parts)),
        }
    }

    /// A string stays an array, since it may fill one.
    fn initial_operand(&mut self, expression: &'a Expr) -> Result<Operand> {
        match expression.node {
            Expression::StringLiteral(_) => self.expression(expression),
            _ => self.rvalue(expression),
        }
    }

    /// Whether the operand is for all of `ty`, rather than for its first element.
    fn initializes(&self, operand: Operand, ty: Type, expression: &Expr) -> bool {
        match (ty.kind, operand.ty.kind, &expression.node) {
            (Kind::Array(element, _), Kind::Array(unit, _), Expression::StringLiteral(_)) => {
                self.types[element].is_integer()
                    && self.types[element].scalar() == self.types[unit].scalar()
            }
            (Kind::Array(..) | Kind::Record(_), ..) => ty.kind == operand.ty.kind,
            _ => true,
        }
    }

    /// Returns the operand's length if it is a string.
    fn add_part(
        &mut self,
        field: Field,
        mut operand: Operand,
        span: Span,
        parts: &mut Vec<Part>,
    ) -> Result<u64> {
        if !matches!(field.ty.kind, Kind::Array(..) | Kind::Record(_)) {
            operand = Operand::value(field.ty, self.converted(operand, field.ty, span)?);
        }
        parts.push(Part { field, operand: Some(operand), span });
        Ok(if let Kind::Array(_, Length::Fixed(length)) = operand.ty.kind { length } else { 1 })
    }

    /// Applies a list in braces, and returns the length that it gives an array.
    fn fill(
        &mut self,
        whole: Field,
        items: &'a [Node<InitializerListItem>],
        parts: &mut Vec<Part>,
    ) -> Result<u64> {
        let mut path = vec![Cursor { aggregate: whole, index: 0 }];
        let mut length = 0;
        for Node { node: item, span } in items {
            if !item.designation.is_empty() {
                path = self.designate(whole, &item.designation)?;
            }
            let mut field = self.next_field(&mut path, *span)?;
            match Source::from(&*item.initializer) {
                Source::List(items) => {
                    if !item.designation.is_empty() && field.bits.is_none() {
                        parts.push(Part { field, operand: None, span: *span });
                    }
                    self.fill(field, items, parts)?;
                }
                Source::Expression(expression) => {
                    let operand = self.initial_operand(expression)?;
                    if let ([_], Kind::Array(..), true) =
                        (items, operand.ty.kind, item.designation.is_empty())
                        && self.initializes(operand, whole.ty, expression)
                    {
                        return self.add_part(whole, operand, *span, parts);
                    }
                    // Inner braces may be left out.
                    while !self.initializes(operand, field.ty, expression) {
                        path.push(Cursor { aggregate: field, index: 0 });
                        let depth = path.len();
                        field = self.next_field(&mut path, *span)?;
                        if path.len() < depth {
                            return error(*span, "an empty member needs braces of its own");
                        }
                    }
                    self.add_part(field, operand, *span, parts)?;
                }
            }
            length = length.max(path[0].index.saturating_add(1));
            self.advance(&mut path);
        }
        Ok(length)
    }

    fn advance(&self, path: &mut [Cursor]) {
        if let Some(cursor) = path.last_mut() {
            let is_union = self.types.is_union(cursor.aggregate.ty) == Some(true);
            cursor.index = if is_union { u64::MAX } else { cursor.index.saturating_add(1) };
        }
    }

    /// The element that the path points at, once it has left the aggregates that are full.
    fn next_field(&mut self, path: &mut Vec<Cursor>, span: Span) -> Result<Field> {
        while let Some(cursor) = path.last_mut() {
            match self.element(cursor, span)? {
                Some(Field { is_padding: true, .. }) => cursor.index += 1,
                Some(field) => return Ok(field),
                None => {
                    path.pop();
                    self.advance(path);
                }
            }
        }
        error(span, "this initialiser has too many elements")
    }

    fn element(&mut self, cursor: &Cursor, span: Span) -> Result<Option<Field>> {
        let Cursor { aggregate, index } = *cursor;
        let element = match aggregate.ty.kind {
            Kind::Array(_, Length::Fixed(length)) if index >= length => None,
            Kind::Array(element, _) => {
                let ty = self.types[element];
                let offset = index.checked_mul(self.types.size(ty, span)?);
                offset
                    .filter(|&offset| offset < 1 << 62)
                    .map(|offset| Field { offset, ..Field::whole(ty) })
            }
            Kind::Record(_) => match self.types.fields(aggregate.ty).get(index as usize) {
                Some(Field { ty: Type { kind: Kind::Array(_, Length::Unknown), .. }, .. }) => {
                    return unsupported(span, "initialising a flexible array member");
                }
                field => field.copied(),
            },
            _ => return Ok((index == 0).then_some(aggregate)),
        };
        Ok(element.map(|element| Field { offset: aggregate.offset + element.offset, ..element }))
    }

    fn designate(
        &mut self,
        whole: Field,
        designators: &'a [Node<Designator>],
    ) -> Result<Vec<Cursor>> {
        let (mut path, mut aggregate) = (Vec::new(), whole);
        for Node { node: designator, span } in designators {
            let indices = match (designator, aggregate.ty.kind) {
                (Designator::Index(index), Kind::Array(..)) => vec![self.natural_constant(index)?],
                (Designator::Index(_), _) => return error(*span, "only an array has elements"),
                (Designator::Range(_), _) => return unsupported(*span, "ranges in designators"),
                (Designator::Member(name), _) => {
                    let path = self.types.member_path(aggregate.ty, &name.node.name, name.span)?;
                    path.into_iter().map(|index| index as u64).collect()
                }
            };
            for index in indices {
                let cursor = Cursor { aggregate, index };
                let Some(element) = self.element(&cursor, *span)? else {
                    return error(*span, "this index is outside the array");
                };
                aggregate = element;
                path.push(cursor);
            }
        }
        Ok(path)
    }
}
