//! Arrays whose shape is data: Fortran's descriptors and NumPy's arrays.

use super::{
    Access, Axis, Directive, DirectiveKind, Expr, Item, MapClause, MapItem, MapType, Mapper,
    Modifiers, Place, Subscript,
};
use crate::error::{Result, error};
use crate::layout::{CHAR, INT, LONG, SIZE, Scalar, TypeId, Types};
use crate::limits;

/// Where a descriptor keeps what it says of its array. The rank is known at compile time.
///
/// [`cfi`](Self::cfi) and [`numpy`](Self::numpy) describe two common ones. For any other, fill in
/// the fields.
///
/// ```
/// # use omp_map::{clause::*, layout::*};
/// // real(8), allocatable :: a(:,:)
/// // !$omp target map(tofrom: a(:, j))
/// let mut types = Types::host()?;
/// let mut target = Directive::target();
/// let a = target.variable("a", Descriptor::cfi_type(&mut types, DOUBLE, 2)?);
/// let (a, j) = (Descriptor::cfi(&a, 2)?, target.operand("j", Scalar::I32));
/// target.map_array(MapType::ToFrom, &a, a.section(&[Subscript::All, Subscript::Index(j)])?);
/// let plan = target.plan(&types)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Descriptor {
    /// The storage that device code reads to index the array, `data` included. Empty for an array
    /// whose pointer and bounds are [values](Directive::value).
    pub header: Vec<Place>,
    /// The pointer to the element at the lower bounds. Null means that the array is not allocated,
    /// and then no other field is trusted.
    pub data: Place,
    /// The size of an element in bytes.
    pub element_size: Expr,
    /// The dimensions, in the order in which the language writes subscripts.
    pub dimensions: Vec<Dimension>,
    /// Whether the first subscript usually varies fastest, as in Fortran. Only speed depends on it.
    pub column_major: bool,
}

/// One dimension of a [`Descriptor`].
#[derive(Clone, Debug)]
pub struct Dimension {
    /// The first index.
    pub lower_bound: Expr,
    /// How many indices. A negative extent selects nothing, except that -1, Fortran's assumed size,
    /// lets a section name any upper bound.
    pub extent: Expr,
    /// The distance from one index to the next in bytes, which may be negative or zero.
    pub byte_stride: Expr,
}

fn check_rank(rank: usize) -> Result<i64> {
    if rank > limits::ARRAY_RANK {
        return Err(error!(LimitExceeded, "the rank, {rank}, is more than {}", limits::ARRAY_RANK));
    }
    Ok(rank as i64)
}

impl Descriptor {
    /// The type `CFI_CDESC_T(rank)` of `ISO_Fortran_binding.h`. `element` may be void, unless
    /// the elements hold pointers that get attached.
    pub fn cfi_type(types: &mut Types, element: TypeId, rank: usize) -> Result<TypeId> {
        let dim = [("lower_bound", LONG), ("extent", LONG), ("sm", LONG)];
        let dim = types.shared_struct("CFI_dim_t", &dim)?;
        let fields = [
            ("base_addr", types.pointer_to(element)?),
            ("elem_len", SIZE),
            ("version", INT),
            ("rank", CHAR),
            // Compilers order `type` and `attribute` differently.
            ("codes", types.array_of(CHAR, 3)?),
            ("dim", types.array_of(dim, check_rank(rank)? as u64)?),
        ];
        types.shared_struct("CFI_cdesc_t", &fields)
    }

    /// The Fortran descriptor at `place`, whose type is from [`cfi_type`](Self::cfi_type). If that
    /// has another rank, planning a list item of its elements is an error.
    pub fn cfi(place: &Place, rank: usize) -> Result<Self> {
        let dimension = |index| {
            let field = |name| place.field("dim").index(index).field(name).value();
            Dimension {
                lower_bound: field("lower_bound"),
                extent: field("extent"),
                byte_stride: field("sm"),
            }
        };
        Ok(Self {
            header: vec![place.clone()],
            data: place.field("base_addr"),
            element_size: place.then(Access::Rank(rank as u64)).field("elem_len").value(),
            dimensions: (0..check_rank(rank)?).map(dimension).collect(),
            column_major: true,
        })
    }

    /// The start of `PyArrayObject`, which NumPy 1 and 2 share, under a CPython with the GIL.
    pub fn numpy_type(types: &mut Types, element: TypeId) -> Result<TypeId> {
        let integers = types.pointer_to(LONG)?;
        let fields = [
            ("ob_refcnt", LONG),
            ("ob_type", TypeId::scalar(Scalar::Pointer)),
            ("data", types.pointer_to(element)?),
            ("nd", INT),
            ("dimensions", integers),
            ("strides", integers),
        ];
        types.shared_struct("PyArrayObject", &fields)
    }

    /// The NumPy array at `place`, whose type is from [`numpy_type`](Self::numpy_type). The device
    /// gets its `data`, `nd`, `dimensions` and `strides`, and nothing of the Python object.
    pub fn numpy(place: &Place, rank: usize, element_size: impl Into<Expr>) -> Result<Self> {
        let rank = check_rank(rank)?;
        let [data, nd, extents, strides] =
            ["data", "nd", "dimensions", "strides"].map(|name| place.field(name));
        let dimension = |index| Dimension {
            lower_bound: 0.into(),
            extent: extents.index(index).value(),
            byte_stride: strides.index(index).value(),
        };
        let dimensions = (0..rank).map(dimension).collect();
        let shape = [extents.section(0, rank), strides.section(0, rank)];
        Ok(Self {
            header: [data.clone(), nd, extents, strides].into_iter().chain(shape).collect(),
            data,
            element_size: element_size.into(),
            dimensions,
            column_major: false,
        })
    }

    /// Every element.
    pub fn elements(&self) -> Place {
        self.view(std::iter::repeat(&Subscript::All))
    }

    /// The elements that one subscript for each dimension selects.
    pub fn section(&self, subscripts: &[Subscript]) -> Result<Place> {
        let (rank, given) = (self.dimensions.len(), subscripts.len());
        if given != rank {
            let data = &self.data;
            return Err(error!(InvalidSection, "`{data}` takes {rank} subscripts, not {given}"));
        }
        Ok(self.view(subscripts.iter()))
    }

    fn view<'a>(&self, subscripts: impl Iterator<Item = &'a Subscript>) -> Place {
        let (mut offset, mut axes) = (Expr::from(0), Vec::new());
        for (dimension, subscript) in self.dimensions.iter().zip(subscripts) {
            let selected = subscript.select(dimension);
            offset = offset + selected.first * &dimension.byte_stride;
            axes.push(Axis {
                count: selected.count,
                byte_stride: selected.step * &dimension.byte_stride,
            });
        }
        if self.column_major {
            axes.reverse();
        }
        self.data.view(offset, &self.element_size, axes)
    }

    /// The list items that bring the header along with `elements` on this kind of directive.
    fn items(&self, kind: DirectiveKind, mut clause: MapClause, elements: Item) -> Vec<MapItem> {
        let mut header = match (kind, clause.map_type) {
            (DirectiveKind::Update, _) => return vec![MapItem { clause, item: elements }],
            (DirectiveKind::ExitData, Some(MapType::Delete)) => MapType::Delete.into(),
            (DirectiveKind::ExitData, _) => MapType::Release.into(),
            _ => {
                clause.modifiers |= Modifiers::ATTACH_ALWAYS;
                MapType::To.with(Modifiers::ALWAYS)
            }
        };
        header.modifiers |= clause.modifiers & (Modifiers::CLOSE | Modifiers::OMPX_HOLD);
        header.iterators.clone_from(&clause.iterators);
        let part = |place: &Place| MapItem {
            clause: header.clone(),
            item: Item { span: elements.span.clone(), ..place.into() },
        };
        let mut items: Vec<_> = self.header.iter().map(part).collect();
        items.push(MapItem { clause, item: elements });
        items
    }
}

impl Directive {
    /// Maps `elements` of an array together with its descriptor, or on `target update`, moves them.
    ///
    /// Whatever the map type, the descriptor is copied in, even if it is present, and never back. So
    /// the device sees the current bounds. `present` asks only for the elements, since a descriptor
    /// may have been rebuilt at another address.
    pub fn map_array(
        &mut self,
        clause: impl Into<MapClause>,
        descriptor: &Descriptor,
        elements: impl Into<Item>,
    ) -> &mut Self {
        self.items.extend(descriptor.items(self.kind, clause.into(), elements.into()));
        self
    }
}

impl Mapper {
    /// Maps `elements` of an array whose descriptor is a member, as [`Directive::map_array`] does.
    /// Like every item of a mapper, the descriptor is copied in only under `to` or `tofrom`.
    pub fn map_array(
        &mut self,
        clause: impl Into<MapClause>,
        descriptor: &Descriptor,
        elements: impl Into<Item>,
    ) -> &mut Self {
        // The planner fits a mapper's items to each directive that uses it.
        self.items.extend(descriptor.items(DirectiveKind::Target, clause.into(), elements.into()));
        self
    }
}
