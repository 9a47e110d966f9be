//! Access paths. A place belongs to the draft of the place that it starts from.

use omp_map::Result;
use omp_map::clause::{Axis, Place, Section};

use crate::boundary::call;
use crate::draft::{Draft, Part};
use crate::errors::OmpMapStatus;
use crate::{OmpMapContext, OmpMapExpr, OmpMapPlace, OmpMapText, OmpMapType};

/// One dimension of a view.
#[derive(Debug)]
#[repr(C)]
pub struct OmpMapAxis {
    /// How many elements.
    pub count: OmpMapExpr,
    /// The distance between them in bytes, which may be negative or zero.
    pub byte_stride: OmpMapExpr,
}

impl OmpMapContext {
    fn follow(
        &mut self,
        from: OmpMapPlace,
        access: impl FnOnce(&Place, &Draft) -> Result<Place>,
    ) -> Result<OmpMapPlace> {
        self.extend(from, |draft| access(draft.place(from)?, draft).map(Part::Place))
    }
}

/// `record.name`. Anonymous members are searched too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_place_field(
    context: *mut OmpMapContext,
    record: OmpMapPlace,
    name: OmpMapText,
    place: *mut OmpMapPlace,
) -> OmpMapStatus {
    call!(context, (record, name) -> place, {
        context.follow(record, |record, _| Ok(record.field(name)))?
    })
}

/// `*pointer`
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_place_pointee(
    context: *mut OmpMapContext,
    pointer: OmpMapPlace,
    place: *mut OmpMapPlace,
) -> OmpMapStatus {
    call!(context, (pointer) -> place, {
        context.follow(pointer, |pointer, _| Ok(pointer.pointee()))?
    })
}

/// `base[index]`, of an array or a pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_place_index(
    context: *mut OmpMapContext,
    base: OmpMapPlace,
    index: OmpMapExpr,
    place: *mut OmpMapPlace,
) -> OmpMapStatus {
    call!(context, (base, index) -> place, {
        context.follow(base, |base, draft| Ok(base.index(draft.expr(index)?)))?
    })
}

/// `base[lower : length : stride]`, of an array or a pointer. The id 0 leaves a bound out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_place_section(
    context: *mut OmpMapContext,
    base: OmpMapPlace,
    lower: OmpMapExpr,
    length: OmpMapExpr,
    stride: OmpMapExpr,
    place: *mut OmpMapPlace,
) -> OmpMapStatus {
    call!(context, (base, lower, length, stride) -> place, {
        context.follow(base, |base, draft| {
            let [lower, length, stride] = [lower, length, stride].map(|id| draft.optional_expr(id));
            Ok(base.slice(Section { lower: lower?, length: length?, stride: stride? }))
        })?
    })
}

/// The same as `base`, except that the next pointer on the path counts as null unless `condition`
/// is non-zero. This is how a path enters one variant of a tagged union.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_place_when(
    context: *mut OmpMapContext,
    base: OmpMapPlace,
    condition: OmpMapExpr,
    place: *mut OmpMapPlace,
) -> OmpMapStatus {
    call!(context, (base, condition) -> place, {
        context.follow(base, |base, draft| Ok(base.when(draft.expr(condition)?)))?
    })
}

/// Elements at any byte strides, the first of which is `offset` bytes past `pointer`. `axes` go from
/// the slowest to the fastest. Mapping a view copies back only its elements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_place_view(
    context: *mut OmpMapContext,
    pointer: OmpMapPlace,
    offset: OmpMapExpr,
    element_size: OmpMapExpr,
    axes: *const OmpMapAxis,
    count: usize,
    place: *mut OmpMapPlace,
) -> OmpMapStatus {
    call!(context, (pointer, offset, element_size, axes[count]) -> place, {
        context.follow(pointer, |pointer, draft| {
            let axis = |axis: &OmpMapAxis| {
                Ok(Axis { count: draft.expr(axis.count)?, byte_stride: draft.expr(axis.byte_stride)? })
            };
            let axes = axes.iter().map(axis).collect::<Result<Vec<_>>>()?;
            Ok(pointer.view(draft.expr(offset)?, draft.expr(element_size)?, axes))
        })?
    })
}

/// A value at an address that the front end has evaluated. It belongs to no variable, so a kernel
/// is not told where it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_place_at(
    context: *mut OmpMapContext,
    name: OmpMapText,
    address: OmpMapExpr,
    of_type: OmpMapType,
    place: *mut OmpMapPlace,
) -> OmpMapStatus {
    call!(context, (name, address, of_type) -> place, {
        let ty = context.types.get(of_type)?;
        context.extend(address, |draft| Ok(Part::Place(Place::at(name, draft.expr(address)?, ty))))?
    })
}
