//! Numbers, characters and strings.

use lang_c::ast::{self, FloatBase, FloatFormat, IntegerBase, IntegerSize};
use lang_c::span::Span;

use super::Sema;
use super::place::Operand;
use super::types::{Kind, Length, Rank, Type};
use crate::diagnostic::{Result, error, unsupported};
use crate::ir::Signedness::{Signed, Unsigned};
use crate::ir::{Data, Scalar, Value};
use crate::syntax::literal;

pub fn constant(constant: &ast::Constant, span: Span) -> Result<Operand> {
    match constant {
        ast::Constant::Integer(number) if !number.suffix.imaginary => integer(number, span),
        ast::Constant::Float(number) if !number.suffix.imaginary => float(number, span),
        ast::Constant::Character(text) => character(text, span),
        _ => unsupported(span, "imaginary numbers"),
    }
}

pub fn integer_of(ty: Type, value: i128) -> Operand {
    Operand::value(ty, Value::int(ty.scalar().unwrap_or(Scalar::I64), value as i64))
}

fn integer(integer: &ast::Integer, span: Span) -> Result<Operand> {
    let radix = match integer.base {
        IntegerBase::Binary => 2,
        IntegerBase::Octal => 8,
        IntegerBase::Decimal => 10,
        IntegerBase::Hexadecimal => 16,
    };
    let Ok(value) = u64::from_str_radix(&integer.number, radix).map(i128::from) else {
        return error(span, "this number is too large for any integer type");
    };
    let ranks: &[Rank] = match integer.suffix.size {
        IntegerSize::Int => &[Rank::Int, Rank::Long],
        IntegerSize::Long => &[Rank::Long],
        IntegerSize::LongLong => &[Rank::LongLong],
    };
    let signs: &[_] = match (integer.suffix.unsigned, radix) {
        (true, _) => &[Unsigned],
        (false, 10) => &[Signed],
        (false, _) => &[Signed, Unsigned],
    };
    let candidates = |&rank| signs.iter().map(move |&sign| Type::new(Kind::Integer(rank, sign)));
    let ty = ranks.iter().flat_map(candidates).find(|ty| ty.holds(value));
    Ok(integer_of(ty.unwrap_or(Type::SIZE), value))
}

fn float(float: &ast::Float, span: Span) -> Result<Operand> {
    let scalar = match float.suffix.format {
        FloatFormat::Float => Scalar::F32,
        FloatFormat::Double => Scalar::F64,
        FloatFormat::LongDouble => Scalar::F80,
        FloatFormat::TS18661Format(_) => return unsupported(span, "`_FloatN` constants"),
    };
    let prefix = if float.base == FloatBase::Hexadecimal { "0x" } else { "" };
    let value = Value::parse_float(scalar, &format!("{prefix}{}", float.number));
    value.map_or_else(|| error(span, "this is not a number"), |value| Ok(float_of(value)))
}

pub fn float_of(value: Value) -> Operand {
    Operand::value(Type::new(Kind::Float(value.scalar())), value)
}

fn character(text: &str, span: Span) -> Result<Operand> {
    let unit = unit_type(text);
    match literal::code_units(text, literal::unit_size(text))[..] {
        [byte] if unit == Type::CHAR => Ok(integer_of(Type::INT, (byte as i8).into())),
        [code] => Ok(integer_of(unit, code.into())),
        _ => unsupported(span, "a character constant of more than one byte"),
    }
}

fn unit_type(literal: &str) -> Type {
    match literal::unit_size(literal) {
        1 => Type::CHAR,
        2 => Type::new(Kind::Integer(Rank::Short, Unsigned)),
        _ if literal.starts_with('L') => Type::INT,
        _ => Type::UNSIGNED,
    }
}

impl Sema<'_> {
    /// Joins adjacent string literals into one array.
    pub(super) fn string(&mut self, pieces: &[String], span: Span) -> Result<Operand> {
        let widest = pieces.iter().max_by_key(|piece| literal::unit_size(piece));
        let widest = widest.map_or("", String::as_str);
        let size = literal::unit_size(widest);
        let units = pieces.iter().flat_map(|piece| literal::code_units(piece, size)).chain([0]);
        let bytes: Vec<u8> =
            units.flat_map(|unit| unit.to_le_bytes().into_iter().take(size as usize)).collect();
        let length = Length::Fixed(bytes.len() as u64 / size);
        let ty = self.types.array_of(unit_type(widest), length, span)?;

        let symbol = self.strings.get(&bytes).copied().unwrap_or_else(|| {
            let (size, bytes) = (bytes.len() as u64, bytes.clone());
            // Aligned for the widest characters, as literals with the same bytes are shared.
            let data = Data { size, align: 4, bytes, is_read_only: true, ..Data::default() };
            self.add_data("string", data, span)
        });
        self.strings.insert(bytes, symbol);
        Ok(self.object_at(Value::Address(symbol, 0), ty))
    }
}
