//! Where the result of an expression is, and how to read and write it.

use lang_c::span::Span;

use super::Sema;
use super::types::{Bits, Field, Kind, Length, Rank, Type};
use crate::diagnostic::{Result, error, unsupported};
use crate::ir::Signedness::Unsigned;
use crate::ir::{Access, BinaryOp, Function, Inst, LocalId, Op, Scalar, Value};

#[derive(Clone, Copy)]
pub enum Place {
    /// The result of an expression of type `void`.
    Nowhere,
    Value(Value),
    Local(LocalId),
    Memory {
        address: Value,
        align: u64,
    },
    BitField {
        address: Value,
        bits: Bits,
    },
}

#[derive(Clone, Copy)]
pub struct Operand {
    pub ty: Type,
    pub place: Place,
}

impl Operand {
    pub const VOID: Operand = Operand { ty: Type::VOID, place: Place::Nowhere };

    pub fn value(ty: Type, value: Value) -> Self {
        Self { ty: ty.unqualified(), place: Place::Value(value) }
    }

    /// An element of an array in a packed struct is no better aligned than the array.
    pub fn inherit_alignment(&mut self, base: Operand) {
        if let (Kind::Array(..), Place::Memory { align: limit, .. }, Place::Memory { align, .. }) =
            (base.ty.kind, base.place, &mut self.place)
        {
            *align = limit.min(*align);
        }
    }
}

fn access(ty: Type, align: u64) -> Access {
    if ty.is_volatile { Access::Volatile { align } } else { Access::Plain { align } }
}

impl Sema<'_> {
    pub(super) fn object_at(&mut self, address: Value, ty: Type) -> Operand {
        Operand { ty, place: Place::Memory { address, align: self.types.natural_align(ty) } }
    }

    /// A local of a type whose size is constant.
    pub(super) fn new_local(&mut self, ty: Type, span: Span) -> Result<LocalId> {
        let size = self.types.size(ty, span)?;
        let register = ty.scalar().filter(|_| !ty.is_volatile);
        Ok(self.frame.code.new_local(size, self.types.align(ty), register))
    }

    pub(super) fn temporary(&mut self, ty: Type, span: Span) -> Result<Operand> {
        Ok(Operand { ty, place: Place::Local(self.new_local(ty, span)?) })
    }

    /// `sizeof`, which for a variable-length array is known only at run time.
    pub(super) fn size_of(&mut self, ty: Type, span: Span) -> Result<Value> {
        match ty.kind {
            // GNU C gives these a size, so that arithmetic on their pointers counts bytes.
            Kind::Void | Kind::Function(_) => Ok(Value::size(1)),
            Kind::Array(element, length) if self.types.is_variable_length(ty) => {
                let length = match length {
                    Length::Fixed(length) => Value::size(length),
                    Length::Variable(id) => {
                        let length = self.variable(id);
                        self.read(length, span)?.1
                    }
                    Length::Unknown => return error(span, "this array's length is unknown"),
                };
                let element = self.size_of(self.types[element], span)?;
                Ok(self.frame.code.binary(BinaryOp::Multiply, length, element))
            }
            _ => Ok(Value::size(self.types.size(ty, span)?)),
        }
    }

    pub(super) fn address(&mut self, operand: Operand, span: Span) -> Result<Value> {
        match operand.place {
            Place::Local(local) => Ok(self.frame.code.address_of(local)),
            Place::Memory { address, .. } => Ok(address),
            Place::BitField { .. } => error(span, "a bit-field has no address"),
            Place::Nowhere | Place::Value(_) => error(span, "this value has no address"),
        }
    }

    /// The part of `whole` that has type `ty` and starts `offset` bytes in.
    pub(super) fn part(&mut self, whole: Operand, part: &Field, span: Span) -> Result<Operand> {
        let align = match whole.place {
            Place::Memory { align, .. } => align,
            _ => self.types.natural_align(whole.ty),
        };
        let base = self.address(whole, span)?;
        let address = self.frame.code.offset(base, Value::size(part.offset));
        let place = match part.bits {
            Some(bits) => Place::BitField { address, bits },
            None => Place::Memory { address, align: 1 << (align | part.offset).trailing_zeros() },
        };
        Ok(Operand { ty: self.types.qualified(part.ty, whole.ty, span)?, place })
    }

    /// The value of a scalar. An array or a function decays to its address.
    pub(super) fn read(&mut self, operand: Operand, span: Span) -> Result<(Type, Value)> {
        let Operand { ty, place } = operand;
        let scalar = match (ty.kind, ty.scalar(), place) {
            (_, _, Place::Value(value)) => return Ok((ty, value)),
            (_, Some(scalar), _) => scalar,
            (Kind::Array(..) | Kind::Function(_), ..) => {
                return Ok((self.types.decayed(ty, span)?, self.address(operand, span)?));
            }
            _ => return self.not_a_scalar(ty, span),
        };
        let value = match place {
            Place::Local(local) if !ty.is_volatile => self.frame.code.get(local, scalar),
            Place::BitField { address, bits } => {
                let ty = if bits.width < 32 { Type::INT } else { ty.unqualified() };
                return Ok((ty, self.read_bits(address, bits, operand.ty, ty)));
            }
            _ => {
                let (address, access) = self.memory(operand, span)?;
                self.frame.code.define(scalar, Op::Load(address, access))
            }
        };
        Ok((ty.unqualified(), value))
    }

    fn memory(&mut self, operand: Operand, span: Span) -> Result<(Value, Access)> {
        let natural = self.types.natural_align(operand.ty);
        let align = if let Place::Memory { align, .. } = operand.place { align } else { natural };
        Ok((self.address(operand, span)?, access(operand.ty, align.min(natural))))
    }

    pub(super) fn not_a_scalar<T>(&self, ty: Type, span: Span) -> Result<T> {
        match ty.kind {
            Kind::Unsupported(name, ..) => unsupported(span, format_args!("`{name}` values")),
            _ => {
                error(span, format!("expected a number or a pointer, not {}", self.types.show(ty)))
            }
        }
    }

    /// Stores `source`, converted as by assignment, and gives the value that was stored.
    pub(super) fn assign(
        &mut self,
        target: Operand,
        source: Operand,
        span: Span,
    ) -> Result<Operand> {
        if let Kind::Record(_) = target.ty.kind {
            if source.ty.kind != target.ty.kind {
                return self.mismatch(source.ty, target.ty, span);
            }
            self.copy(target, source, span)?;
            return Ok(target);
        }
        let value = self.converted(source, target.ty, span)?;
        match target.place {
            Place::Local(local) if !target.ty.is_volatile => self.frame.code.set(local, value),
            Place::BitField { address, bits } => {
                self.write_bits(address, bits, value);
                let (ty, value) = self.read(target, span)?;
                return Ok(Operand::value(ty, value));
            }
            _ => {
                let (address, access) = self.memory(target, span)?;
                self.frame.code.push(Inst::Store { address, value, access });
            }
        }
        Ok(Operand::value(target.ty, value))
    }

    /// Copies an object of any type to another of the same type.
    pub(super) fn copy(&mut self, target: Operand, source: Operand, span: Span) -> Result<()> {
        if source.ty.scalar().is_some() {
            return self.assign(target, source, span).map(drop);
        }
        let size = self.size_of(source.ty, span)?;
        let (to, from) = (self.address(target, span)?, self.address(source, span)?);
        self.frame.code.push(Inst::Copy { to, from, size });
        Ok(())
    }

    pub(super) fn mismatch<T>(&self, from: Type, to: Type, span: Span) -> Result<T> {
        let (from, to) = (self.types.show(from), self.types.show(to));
        error(span, format!("cannot convert {from} to {to}"))
    }

    pub(super) fn converted(&mut self, operand: Operand, to: Type, span: Span) -> Result<Value> {
        let (from, value) = self.read(operand, span)?;
        self.convert((from, value), to, span)
    }

    pub(super) fn convert(&mut self, source: (Type, Value), to: Type, span: Span) -> Result<Value> {
        let (from, value) = source;
        let scalar = match (to.kind, to.scalar()) {
            (_, Some(scalar)) => scalar,
            (Kind::Unsupported(..), _) => return self.not_a_scalar(to, span),
            _ => return self.mismatch(from, to, span),
        };
        let scalars = [value.scalar(), scalar];
        if scalars.contains(&Scalar::Pointer) && scalars.iter().any(|scalar| scalar.is_float()) {
            return self.mismatch(from, to, span);
        }
        let code = &mut self.frame.code;
        Ok(match to.kind {
            Kind::Integer(Rank::Bool, _) if from.kind != to.kind => {
                let flag = code.is_nonzero(value);
                code.convert(flag, scalar, Unsigned)
            }
            _ if value.scalar().is_float() => code.convert(value, scalar, to.signedness()),
            _ => code.convert(value, scalar, from.signedness()),
        })
    }

    /// Bit-fields are reached a byte at a time, which touches no neighbour and suits packed structs.
    fn read_bits(&mut self, address: Value, bits: Bits, declared: Type, ty: Type) -> Value {
        let code = &mut self.frame.code;
        let mut word = Value::size(0);
        for byte in bits.bytes() {
            let address = code.offset(address, Value::size(byte));
            let part = code.define(Scalar::I8, Op::Load(address, access(declared, 1)));
            let part = code.convert(part, Scalar::I64, Unsigned);
            let part = shift_left(code, part, 8 * byte as i64 - i64::from(bits.start));
            word = code.binary(BinaryOp::Or, word, part);
        }
        let unused = Value::size(64 - u64::from(bits.width));
        let word = code.binary(BinaryOp::ShiftLeft, word, unused);
        let word = code.binary(BinaryOp::ShiftRight(declared.signedness()), word, unused);
        code.convert(word, ty.scalar().unwrap_or(Scalar::I64), Unsigned)
    }

    fn write_bits(&mut self, address: Value, bits: Bits, value: Value) {
        let code = &mut self.frame.code;
        let word = code.convert(value, Scalar::I64, Unsigned);
        for byte in bits.bytes() {
            let mask = (bits.mask() >> (8 * byte)) as i64;
            let part = shift_left(code, word, i64::from(bits.start) - 8 * byte as i64);
            let part = code.convert(part, Scalar::I8, Unsigned);
            let part = code.binary(BinaryOp::And, part, Value::int(Scalar::I8, mask));
            let (address, access) =
                (code.offset(address, Value::size(byte)), Access::Plain { align: 1 });
            let old = code.define(Scalar::I8, Op::Load(address, access));
            let kept = code.binary(BinaryOp::And, old, Value::int(Scalar::I8, !mask));
            let value = code.binary(BinaryOp::Or, kept, part);
            code.push(Inst::Store { address, value, access });
        }
    }
}

/// A negative distance shifts right.
fn shift_left(code: &mut Function, word: Value, distance: i64) -> Value {
    let op = if distance < 0 { BinaryOp::ShiftRight(Unsigned) } else { BinaryOp::ShiftLeft };
    code.binary(op, word, Value::size(distance.unsigned_abs()))
}
