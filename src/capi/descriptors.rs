//! Arrays whose shape is data: Fortran's descriptors and NumPy's arrays.

use omp_map::Result;
use omp_map::clause::{Descriptor, Dimension, Subscript};

use crate::argument::{array, invalid};
use crate::boundary::call;
use crate::clauses::{OmpMapClause, OmpMapSpelling};
use crate::draft::{Draft, Part, Subject};
use crate::errors::OmpMapStatus;
use crate::{OmpMapContext, OmpMapDescriptor, OmpMapDraft, OmpMapExpr, OmpMapPlace, OmpMapType};

/// One dimension of a descriptor.
#[derive(Debug)]
#[repr(C)]
pub struct OmpMapDimension {
    /// The first index.
    pub lower_bound: OmpMapExpr,
    /// How many indices; -1 for Fortran's assumed size.
    pub extent: OmpMapExpr,
    /// The distance from one index to the next in bytes, which may be negative or zero.
    pub byte_stride: OmpMapExpr,
}

/// The parts of a descriptor, other than its dimensions.
#[derive(Debug)]
#[repr(C)]
pub struct OmpMapArray {
    /// The pointer to the element at the lower bounds. Null means that it is not allocated.
    pub data: OmpMapPlace,
    /// The size of an element in bytes.
    pub element_size: OmpMapExpr,
    /// The storage that device code reads to index the array, `data` included.
    pub header: *const OmpMapPlace,
    /// How many places; 0 if the pointer and bounds are passed by value.
    pub header_count: usize,
    /// Whether the first subscript usually varies fastest. Only speed depends on it.
    pub column_major: bool,
}

/// The form of a subscript.
/// Its constants start at `OMP_MAP_SUBSCRIPT_ALL`.
pub type OmpMapSubscriptKind = u32;
/// `:`
pub const OMP_MAP_SUBSCRIPT_ALL: OmpMapSubscriptKind = 0;
/// The one index `from`, counted from the dimension's lower bound.
pub const OMP_MAP_SUBSCRIPT_INDEX: OmpMapSubscriptKind = 1;
/// Fortran's `from:to:step`, which includes `to`.
pub const OMP_MAP_SUBSCRIPT_TRIPLET: OmpMapSubscriptKind = 2;
/// Python's `from:to:step`, which excludes `to`, counts negative bounds from the end, and clips.
pub const OMP_MAP_SUBSCRIPT_SLICE: OmpMapSubscriptKind = 3;

/// What a section selects along one dimension. The id 0 leaves a bound out.
#[derive(Debug)]
#[repr(C)]
pub struct OmpMapSubscript {
    /// Its form.
    pub kind: OmpMapSubscriptKind,
    /// Where it starts.
    pub from: OmpMapExpr,
    /// Where it ends.
    pub to: OmpMapExpr,
    /// May be negative.
    pub step: OmpMapExpr,
}

impl Draft {
    fn subscript(&self, subscript: &OmpMapSubscript) -> Result<Subscript> {
        let &OmpMapSubscript { kind, from, to, step } = subscript;
        let [from, to, step] = [from, to, step].map(|id| self.optional_expr(id));
        Ok(match (kind, from?, to?, step?) {
            (OMP_MAP_SUBSCRIPT_ALL, None, None, None) => Subscript::All,
            (OMP_MAP_SUBSCRIPT_INDEX, Some(index), None, None) => Subscript::Index(index),
            (OMP_MAP_SUBSCRIPT_TRIPLET, first, last, step) => {
                Subscript::Triplet { first, last, step }
            }
            (OMP_MAP_SUBSCRIPT_SLICE, start, stop, step) => Subscript::Slice { start, stop, step },
            _ => return Err(invalid("a subscript's kind does not fit its bounds".into())),
        })
    }

    fn dimension(&self, dimension: &OmpMapDimension) -> Result<Dimension> {
        Ok(Dimension {
            lower_bound: self.expr(dimension.lower_bound)?,
            extent: self.expr(dimension.extent)?,
            byte_stride: self.expr(dimension.byte_stride)?,
        })
    }
}

impl From<Descriptor> for Part {
    fn from(descriptor: Descriptor) -> Self {
        Self::Descriptor(Box::new(descriptor))
    }
}

/// The type `CFI_CDESC_T(rank)` of `ISO_Fortran_binding.h`. `element` may be void.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_type_cfi(
    context: *mut OmpMapContext,
    element: OmpMapType,
    rank: usize,
    descriptor: *mut OmpMapType,
) -> OmpMapStatus {
    call!(context, (element, rank) -> descriptor, {
        let element = context.types.get(element)?;
        context.types.add(|types| Descriptor::cfi_type(types, element, rank))?
    })
}

/// The start of `PyArrayObject`, which NumPy 1 and 2 share, under a CPython with the GIL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_type_numpy(
    context: *mut OmpMapContext,
    element: OmpMapType,
    descriptor: *mut OmpMapType,
) -> OmpMapStatus {
    call!(context, (element) -> descriptor, {
        let element = context.types.get(element)?;
        context.types.add(|types| Descriptor::numpy_type(types, element))?
    })
}

/// The Fortran descriptor at `place`, whose type is from `omp_map_type_cfi`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_descriptor_cfi(
    context: *mut OmpMapContext,
    place: OmpMapPlace,
    rank: usize,
    descriptor: *mut OmpMapDescriptor,
) -> OmpMapStatus {
    call!(context, (place, rank) -> descriptor, {
        context.extend(place, |draft| Ok(Descriptor::cfi(draft.place(place)?, rank)?.into()))?
    })
}

/// The NumPy array at `place`, whose type is from `omp_map_type_numpy`. The device gets its `data`,
/// `nd`, `dimensions` and `strides`, and nothing of the Python object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_descriptor_numpy(
    context: *mut OmpMapContext,
    place: OmpMapPlace,
    rank: usize,
    element_size: OmpMapExpr,
    descriptor: *mut OmpMapDescriptor,
) -> OmpMapStatus {
    call!(context, (place, rank, element_size) -> descriptor, {
        context.extend(place, |draft| {
            Ok(Descriptor::numpy(draft.place(place)?, rank, draft.expr(element_size)?)?.into())
        })?
    })
}

/// Any other descriptor. Its dimensions are in the order in which the language writes subscripts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_descriptor(
    context: *mut OmpMapContext,
    parts: Option<&OmpMapArray>,
    dimensions: *const OmpMapDimension,
    rank: usize,
    descriptor: *mut OmpMapDescriptor,
) -> OmpMapStatus {
    call!(context, (parts, dimensions[rank]) -> descriptor, {
        let header = array(parts.header, parts.header_count, "header")?;
        context.extend(parts.data, |draft| {
            let header = header.iter().map(|&place| draft.place(place).cloned());
            let dimensions = dimensions.iter().map(|dimension| draft.dimension(dimension));
            Ok(Part::from(Descriptor {
                header: header.collect::<Result<_>>()?,
                data: draft.place(parts.data)?.clone(),
                element_size: draft.expr(parts.element_size)?,
                dimensions: dimensions.collect::<Result<_>>()?,
                column_major: parts.column_major,
            }))
        })?
    })
}

/// The elements that one subscript for each dimension selects, or with no subscripts, all of them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_place_elements(
    context: *mut OmpMapContext,
    descriptor: OmpMapDescriptor,
    subscripts: *const OmpMapSubscript,
    count: usize,
    place: *mut OmpMapPlace,
) -> OmpMapStatus {
    call!(context, (descriptor, subscripts[count]) -> place, {
        context.extend(descriptor, |draft| {
            let array = draft.descriptor(descriptor)?;
            let each = subscripts.iter().map(|subscript| draft.subscript(subscript));
            let each = each.collect::<Result<Vec<_>>>()?;
            Ok(Part::Place(if each.is_empty() { array.elements() } else { array.section(&each)? }))
        })?
    })
}

/// Like `omp_map_add_map` for `elements` of an array, but brings its descriptor along. That is
/// copied in, even if it is present, and never back. `spelling` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_add_array(
    context: *mut OmpMapContext,
    draft: OmpMapDraft,
    clause: Option<&OmpMapClause>,
    descriptor: OmpMapDescriptor,
    elements: OmpMapPlace,
    spelling: Option<&OmpMapSpelling>,
) -> OmpMapStatus {
    call!(context, (draft, clause, descriptor, elements; spelling), {
        let draft = context.drafts.get_mut(draft)?;
        let (clause, item) = (draft.clause(clause)?, draft.item(elements, spelling)?);
        let array = draft.descriptor(descriptor)?.clone();
        match &mut draft.subject {
            Subject::Directive(directive) => _ = directive.map_array(clause, &array, item),
            Subject::Mapper(mapper) => _ = mapper.map_array(clause, &array, item),
        }
    })
}
