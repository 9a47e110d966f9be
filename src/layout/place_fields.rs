//! Places a record's fields by the System V rules, or checks the places that the front end gave.
//! Positions are in bits, and wide enough that no sum of 64-bit sizes overflows.

use rustc_hash::FxHashMap;
use target_lexicon::Architecture;

use super::{BitField, Field, FieldLayout, Kind, Record, RecordLayout, Scalar, Type, Types};
use crate::error::{Result, error};

pub(super) fn check_size(name: &str, size: u64, align: u64) -> Result<()> {
    check_align(name, align)?;
    if !size.is_multiple_of(align) {
        return Err(error!(
            InvalidLayout,
            "the size of `{name}`, {size}, is not a multiple of its alignment, {align}"
        ));
    }
    Ok(())
}

fn check_align(name: &str, align: u64) -> Result<()> {
    if !align.is_power_of_two() {
        return Err(error!(
            InvalidLayout,
            "the alignment of `{name}`, {align}, is not a power of two"
        ));
    }
    Ok(())
}

fn bits(bytes: u64) -> u128 {
    u128::from(bytes) * 8
}

/// Saturates, so that an overflow fails the limit on sizes.
fn bytes(bits: u128) -> u64 {
    bits.div_ceil(8).try_into().unwrap_or(u64::MAX)
}

pub(super) fn lay_out(types: &Types, record: Record) -> Result<Type> {
    check_size(&record.name, record.given_size.unwrap_or(0), record.align)?;
    check_align(&record.name, record.max_field_align.unwrap_or(1))?;
    // Only Arm's procedure call standard lets an unnamed bit-field align its record.
    let unnamed_bits_align = matches!(types.triple().architecture, Architecture::Aarch64(_));

    let (mut end, mut align, mut depth, mut holds_pointer) = (0, record.align, 0, false);
    let mut fields = Vec::with_capacity(record.fields.len());
    let mut extents = Vec::with_capacity(record.fields.len());
    for (index, field) in record.fields.iter().enumerate() {
        let ty = types.get(field.ty)?;
        let may_be_flexible = record.given_size.is_some() || index + 1 == record.fields.len();
        let length = length_in_bits(types, field, may_be_flexible)?;
        let field_align = field_align(&record, field, ty)?;
        let start = match (record.given_size, field.given_bit_offset) {
            (Some(size), Some(start)) => {
                check_given(&record, field, start..start + length, size, field_align)?
            }
            (None, None) if record.is_union => 0,
            (None, None) => next_position(&record, field, ty, end, field_align),
            _ => {
                return Err(error!(
                    InvalidLayout,
                    "`{}` mixes given and computed offsets", record.name
                )
                .with_help("give the record's size and every field's offset, or none of them"));
            }
        };
        end = end.max(start + length);

        let is_filler = field.width.is_some() && field.name.is_empty();
        if !is_filler || (unnamed_bits_align && record.given_size.is_none()) {
            align = align.max(field_align);
        }
        if !is_filler && length > 0 {
            extents.push((start, start + length, index));
        }
        depth = depth.max(ty.depth + 1);
        holds_pointer |= ty.holds_pointer;
        fields.push(FieldLayout {
            name: field.name.clone(),
            ty: field.ty,
            offset: bytes(start - start % 8),
            size: if length == 0 { 0 } else { bytes(start % 8 + length) },
            align: field_align,
            bits: field.width.map(|width| BitField { shift: (start % 8) as u32, width }),
            marks: field.marks.clone(),
        });
    }

    extents.sort_unstable();
    if let Some(pair) = extents.windows(2).find(|pair| !record.is_union && pair[0].1 > pair[1].0) {
        let (first, second) = (&fields[pair[0].2].name, &fields[pair[1].2].name);
        return Err(error!(InvalidLayout, "`{first}` and `{second}` overlap in `{}`", record.name));
    }
    let layout = RecordLayout {
        by_name: index_names(types, &record.name, &fields)?,
        by_offset: extents.iter().map(|extent| extent.2).collect(),
        gaps_are_padding: record.given_size.is_none() || record.given_padding,
        is_union: record.is_union,
        name: record.name,
        fields,
    };
    let size = record.given_size.unwrap_or_else(|| bytes(end.next_multiple_of(bits(align))));
    super::marks::check(types, &layout, size)?;
    Ok(Type { kind: Kind::Record(Box::new(layout)), size: Some(size), align, depth, holds_pointer })
}

fn length_in_bits(types: &Types, field: &Field, may_be_flexible: bool) -> Result<u128> {
    match (field.width, &types.get(field.ty)?.kind) {
        (None, &Kind::Array { element, len: None }) if may_be_flexible => {
            types.size_of(element).map(|_| 0)
        }
        (None, _) => types.size_of(field.ty).map(bits),
        (Some(0), _) if !field.name.is_empty() => {
            Err(error!(InvalidLayout, "the bit-field `{}` has no bits", field.name))
        }
        (Some(width), &Kind::Number(scalar)) if fits(width, scalar) => Ok(width.into()),
        (Some(width), _) => Err(error!(
            InvalidLayout,
            "`{}` cannot be {width} bits of `{}`",
            field.name,
            types.name(field.ty)
        )),
    }
}

fn fits(width: u32, scalar: Scalar) -> bool {
    !scalar.is_float() && u128::from(width) <= bits(scalar.size())
}

fn field_align(record: &Record, field: &Field, ty: &Type) -> Result<u64> {
    let asked = field.align.unwrap_or(1);
    check_align(&field.name, asked)?;
    if field.width == Some(0) {
        return Ok(ty.align.max(asked)); // Packing does not weaken a separator.
    }
    // Under `#pragma pack`, GCC and Clang let even a packed bit-field align its record.
    let ignores_packing = field.width.is_some() && record.max_field_align.is_some();
    let natural = if (record.packed || field.packed) && !ignores_packing { 1 } else { ty.align };
    Ok(natural.max(asked).min(record.max_field_align.unwrap_or(u64::MAX)))
}

/// Where a struct's field starts, given that earlier ones end at `end`.
fn next_position(record: &Record, field: &Field, ty: &Type, end: u128, align: u64) -> u128 {
    let Some(width @ 1..) = field.width else { return end.next_multiple_of(bits(align)) };
    let start = field.align.map_or(end, |asked| end.next_multiple_of(bits(asked.min(align))));
    let may_straddle = record.packed || field.packed || record.max_field_align.is_some();
    let unit = bits(ty.align);
    if may_straddle || start % unit + u128::from(width) <= unit {
        start
    } else {
        start.next_multiple_of(unit)
    }
}

fn check_given(
    record: &Record,
    field: &Field,
    place: std::ops::Range<u128>,
    size: u64,
    align: u64,
) -> Result<u128> {
    let (name, owner) = (&field.name, &record.name);
    if place.end > bits(size) {
        return Err(error!(InvalidLayout, "`{name}` ends past the {size} bytes of `{owner}`"));
    }
    let starts_aligned = field.width.is_some() || place.start.is_multiple_of(bits(align));
    if !starts_aligned || align > record.align {
        return Err(error!(InvalidLayout, "`{name}` is not aligned to {align} bytes in `{owner}`")
            .with_help("mark the field or the record as packed"));
    }
    Ok(place.start)
}

fn index_names(
    types: &Types,
    owner: &str,
    fields: &[FieldLayout],
) -> Result<FxHashMap<Box<str>, usize>> {
    let mut by_name = FxHashMap::default();
    for (index, field) in fields.iter().enumerate() {
        let anonymous = types.get(field.ty)?.record().filter(|_| field.name.is_empty());
        let inherited = anonymous.into_iter().flat_map(|record| record.by_name.keys());
        for name in inherited.chain([&field.name]).filter(|name| !name.is_empty()) {
            if by_name.insert(name.clone(), index).is_some() {
                return Err(error!(InvalidLayout, "`{owner}` has two fields named `{name}`"));
            }
        }
    }
    Ok(by_name)
}
