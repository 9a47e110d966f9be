//! Describing types.

use omp_map::Result;
use omp_map::layout::{Scalar, TypeId, Types, VOID};
use rustc_hash::FxHashMap;

use crate::argument::invalid;
use crate::boundary::call;
use crate::context::OmpMapContext;
use crate::errors::OmpMapStatus;
use crate::ids::not_a;
use crate::{OmpMapId, OmpMapText};

/// A type, which lasts as long as its context. `OMP_MAP_I8` to `OMP_MAP_VOID` are valid in all.
pub type OmpMapType = OmpMapId;

/// `int8_t`
pub const OMP_MAP_I8: u32 = 1;
/// `int16_t`
pub const OMP_MAP_I16: u32 = 2;
/// `int32_t`
pub const OMP_MAP_I32: u32 = 3;
/// `int64_t`
pub const OMP_MAP_I64: u32 = 4;
/// `uint8_t`
pub const OMP_MAP_U8: u32 = 5;
/// `uint16_t`
pub const OMP_MAP_U16: u32 = 6;
/// `uint32_t`
pub const OMP_MAP_U32: u32 = 7;
/// `uint64_t`
pub const OMP_MAP_U64: u32 = 8;
/// `float`
pub const OMP_MAP_F32: u32 = 9;
/// `double`
pub const OMP_MAP_F64: u32 = 10;
/// `void *`. It and the types before it are the scalars.
pub const OMP_MAP_POINTER: u32 = 11;
/// `void`
pub const OMP_MAP_VOID: u32 = 12;

/// The length of a flexible array member, or of an array whose extent is known only at run time.
pub const OMP_MAP_UNKNOWN_LENGTH: u64 = u64::MAX;

pub(crate) fn scalar(id: OmpMapType) -> Result<Scalar> {
    id.among(OmpMapId::default(), &Scalar::ALL).copied().ok_or_else(|| not_a("a scalar type"))
}

pub(crate) fn scalar_id(scalar: Scalar) -> OmpMapType {
    (OMP_MAP_I8 + scalar as u32).into()
}

impl From<u32> for OmpMapType {
    fn from(constant: u32) -> Self {
        Self(constant.into())
    }
}

/// A context's types with their ids. A type that is asked for twice has one id.
pub(crate) struct TypeTable {
    pub owner: OmpMapId,
    pub table: Types,
    made: Vec<TypeId>,
    ids: FxHashMap<TypeId, OmpMapType>,
}

impl TypeTable {
    pub fn new(owner: OmpMapId, table: Types) -> Self {
        let ids = [(TypeId::scalar(Scalar::Pointer), OMP_MAP_POINTER.into())];
        Self { owner, table, made: Vec::new(), ids: ids.into_iter().collect() }
    }

    pub fn is_empty(&self) -> bool {
        self.made.is_empty()
    }

    pub fn get(&self, id: OmpMapType) -> Result<TypeId> {
        match id.among(self.owner, &self.made) {
            Some(&made) => Ok(made),
            None if id == OMP_MAP_VOID.into() => Ok(VOID),
            None => scalar(id).map(TypeId::scalar).map_err(|_| not_a("a type")),
        }
    }

    pub fn add(&mut self, make: impl FnOnce(&mut Types) -> Result<TypeId>) -> Result<OmpMapType> {
        let ty = make(&mut self.table)?;
        Ok(*self.ids.entry(ty).or_insert_with(|| self.owner.adopt(&mut self.made, ty)))
    }
}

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
