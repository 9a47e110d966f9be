//! Describing types.

use crate::argument::invalid;
use crate::boundary::call;
use crate::errors::OmpMapStatus;
use crate::ids::not_a;
use crate::type_table::OMP_MAP_UNKNOWN_LENGTH;
use crate::{OmpMapContext, OmpMapText, OmpMapType};

/// Where a type or a field lies.
#[derive(Debug)]
#[repr(C)]
pub struct OmpMapLayout {
    /// A field's first byte; 0 for a type.
    pub offset: u64,
    /// How many bytes it touches.
    pub size: u64,
    /// Its alignment.
    pub align: u64,
    /// A bit-field's lowest bit in its first byte; otherwise 0.
    pub shift: u32,
    /// A bit-field's width; otherwise 0.
    pub width: u32,
}

/// A pointer to `pointee`, which may be incomplete.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_type_pointer(
    context: *mut OmpMapContext,
    pointee: OmpMapType,
    pointer: *mut OmpMapType,
) -> OmpMapStatus {
    call!(context, (pointee) -> pointer, {
        let pointee = context.types.get(pointee)?;
        context.types.add(|types| types.pointer_to(pointee))?
    })
}

/// An array of `length` elements, which may be `OMP_MAP_UNKNOWN_LENGTH`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_type_array(
    context: *mut OmpMapContext,
    element: OmpMapType,
    length: u64,
    array: *mut OmpMapType,
) -> OmpMapStatus {
    call!(context, (element, length) -> array, {
        let element = context.types.get(element)?;
        let length = (length != OMP_MAP_UNKNOWN_LENGTH).then_some(length);
        context.types.add(|types| types.array_of(element, length))?
    })
}

/// A number that the library need not look into, such as `long double`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_type_opaque(
    context: *mut OmpMapContext,
    name: OmpMapText,
    size: u64,
    align: u64,
    opaque: *mut OmpMapType,
) -> OmpMapStatus {
    call!(context, (name, size, align) -> opaque, {
        context.types.add(|types| types.opaque(name, size, align))?
    })
}

/// The size and alignment of a complete type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_type_layout(
    context: *mut OmpMapContext,
    complete: OmpMapType,
    layout: *mut OmpMapLayout,
) -> OmpMapStatus {
    call!(context, (complete) -> layout, {
        let (types, ty) = (&context.types.table, context.types.get(complete)?);
        let (size, align) = (types.size_of(ty)?, types.get(ty)?.align());
        OmpMapLayout { offset: 0, size, align, shift: 0, width: 0 }
    })
}

/// Where a record's field lies. `index` counts from 0, in the order of declaration.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_field_layout(
    context: *mut OmpMapContext,
    record: OmpMapType,
    index: usize,
    layout: *mut OmpMapLayout,
) -> OmpMapStatus {
    call!(context, (record, index) -> layout, {
        let record = context.types.table.get(context.types.get(record)?)?.record();
        let field = record.ok_or_else(|| not_a("a defined record"))?.fields().get(index);
        let field = field.ok_or_else(|| invalid("`index` is past the last field".into()))?;
        let (shift, width) = field.bits.map_or((0, 0), |bits| (bits.shift, bits.width));
        OmpMapLayout { offset: field.offset, size: field.size, align: field.align, shift, width }
    })
}
