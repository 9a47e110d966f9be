//! The part of a Fortran or Python front end that maps arrays. `arrays.f90` and `arrays.py` call it
//! with the descriptors that gfortran and NumPy make.
//!
//! A directive is written like `target tofrom` or `update from`, and a section like `2:6:2, 3`. On
//! `target`, `region` is called with the device's copy of the descriptor.

#[path = "../support/mod.rs"]
mod support;

use std::ffi::{CStr, c_char, c_void};

use omp_map::Config;
use omp_map::clause::{
    Descriptor, Dimension, Directive, DirectiveKind, Expr, MapType, Mapper, Mappers, Place,
    Subscript,
};
use omp_map::layout::{DOUBLE, LONG, Record, Scalar, Types, VOID};
use support::{Device, Result};

type Region = Option<extern "C" fn(u64)>;
/// A language's meaning of `a:b:c`.
type Range = fn([Option<Expr>; 3]) -> Subscript;

/// A directive with the values of its operands, of which the first is the variable's address.
struct Statement {
    types: Types,
    mappers: Mappers,
    directive: Directive,
    map_type: MapType,
    operands: Vec<u64>,
}

impl Statement {
    fn parse(text: &CStr, address: *mut c_void) -> Result<Self> {
        let (directive, map_type) = match text.to_str()? {
            "target to" => (Directive::target(), MapType::To),
            "target from" => (Directive::target(), MapType::From),
            "target tofrom" => (Directive::target(), MapType::ToFrom),
            "enter to" => (Directive::enter_data(), MapType::To),
            "exit release" => (Directive::exit_data(), MapType::Release),
            "update to" => (Directive::update(), MapType::To),
            "update from" => (Directive::update(), MapType::From),
            other => return Err(format!("unknown directive `{other}`").into()),
        };
        let (types, mappers) = (Config::host().types()?, Mappers::default());
        Ok(Self { types, mappers, directive, map_type, operands: vec![address as u64] })
    }

    /// Bounds become operands, as a program's variables would.
    fn bound(&mut self, text: &str) -> Result<Option<Expr>> {
        if text.trim().is_empty() {
            return Ok(None);
        }
        self.operands.push(text.trim().parse::<i64>()? as u64);
        Ok(Some(self.directive.operand(text, Scalar::I64)))
    }

    fn subscript(&mut self, text: &str, range: Range) -> Result<Subscript> {
        let mut parts = text.split(':');
        let [first, last, step] = [(); 3].map(|()| self.bound(parts.next().unwrap_or("")));
        Ok(match first? {
            Some(index) if !text.contains(':') => Subscript::Index(index),
            first => range([first, last?, step?]),
        })
    }

    fn map(&mut self, array: &Descriptor, section: &CStr, range: Range) -> Result {
        let subscripts = section.to_str()?.split_terminator(',');
        let subscripts: Vec<_> =
            subscripts.map(|each| self.subscript(each, range)).collect::<Result<_>>()?;
        let elements =
            if section.is_empty() { array.elements() } else { array.section(&subscripts)? };
        // These descriptors are temporary, so only the elements may outlast the directive.
        match self.directive.kind() {
            DirectiveKind::Target => self.directive.map_array(self.map_type, array, elements),
            _ => self.directive.map(self.map_type, elements),
        };
        Ok(())
    }

    unsafe fn run(&self, region: Region) -> Result {
        let plan =
            Config::host().planner(&self.types).mappers(&self.mappers).plan(&self.directive)?;
        let region = |captures: &[u64]| region.expect("`target` has a region")(captures[0]);
        // SAFETY: the caller vouches for the variable.
        unsafe { Device::get().run(&plan, &self.operands, region) }
    }
}

/// Runs `directive` on the variable at `address`, which `describe` declares and maps.
unsafe fn execute(
    directive: *const c_char,
    address: *mut c_void,
    region: Region,
    describe: impl FnOnce(&mut Statement) -> Result,
) {
    let run = || {
        // SAFETY: the caller vouches for the text.
        let mut statement = Statement::parse(unsafe { CStr::from_ptr(directive) }, address)?;
        describe(&mut statement)?;
        // SAFETY: and for the variable.
        unsafe { statement.run(region) }
    };
    if let Err(error) = run() {
        eprintln!("{error}");
        std::process::exit(1);
    }
}

/// Runs a directive on a section of a Fortran array.
///
/// # Safety
/// `array` must be a `CFI_cdesc_t` of that rank, and both texts C strings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn offload_fortran(
    directive: *const c_char,
    array: *mut c_void,
    rank: usize,
    section: *const c_char,
    region: Region,
) {
    // SAFETY: the caller vouches for everything.
    unsafe {
        execute(directive, array, region, |statement| {
            let ty = Descriptor::cfi_type(&mut statement.types, VOID, rank)?;
            let array = Descriptor::cfi(&statement.directive.variable("a", ty), rank)?;
            let triplet = |[first, last, step]: [_; 3]| Subscript::Triplet { first, last, step };
            statement.map(&array, CStr::from_ptr(section), triplet)
        });
    }
}

/// Runs a directive on a section of a NumPy array.
///
/// # Safety
/// `array` must be an `ndarray` of that rank and item size, and both texts C strings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn offload_numpy(
    directive: *const c_char,
    array: *mut c_void,
    rank: usize,
    item_size: i64,
    section: *const c_char,
    region: Region,
) {
    // SAFETY: the caller vouches for everything.
    unsafe {
        execute(directive, array, region, |statement| {
            let ty = Descriptor::numpy_type(&mut statement.types, VOID)?;
            let array = Descriptor::numpy(&statement.directive.variable("a", ty), rank, item_size)?;
            let slice = |[start, stop, step]: [_; 3]| Subscript::Slice { start, stop, step };
            statement.map(&array, CStr::from_ptr(section), slice)
        });
    }
}

/// gfortran's own descriptor, which has upper bounds, and strides in units of `span`.
fn gfortran_descriptor(place: &Place, rank: i32) -> Descriptor {
    let dimension = |index| {
        let [stride, lower_bound, upper_bound] =
            [0, 1, 2].map(|field| place.field("dim").index(index).index(field).value());
        let (extent, span) = (upper_bound - &lower_bound + 1, place.field("span").value());
        Dimension { lower_bound, extent, byte_stride: stride * span }
    };
    Descriptor {
        header: vec![place.clone()],
        data: place.field("base_addr"),
        element_size: 8.into(),
        dimensions: (0..rank).map(dimension).collect(),
        column_major: true,
    }
}

/// Runs a directive on a derived type whose member is an allocatable array.
///
/// # Safety
/// `grid` must be a `type(grid)` of `arrays.f90`, and `directive` a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn offload_grid(directive: *const c_char, grid: *mut c_void, region: Region) {
    let describe = |statement: &mut Statement| {
        let types = &mut statement.types;
        let triplet = types.array_of(LONG, 3)?;
        let descriptor = Record::structure("real(8), allocatable")
            .field("base_addr", types.pointer_to(DOUBLE)?)
            .field("offset", LONG)
            .field("dtype", types.array_of(LONG, 2)?)
            .field("span", LONG)
            .field("dim", types.array_of(triplet, 2)?);
        let descriptor = types.record(descriptor)?;
        let ty = types
            .record(Record::structure("grid").field("steps", LONG).field("cells", descriptor))?;

        let mut mapper = Mapper::new(ty, "g");
        let g = mapper.variable();
        let cells = gfortran_descriptor(&g.field("cells"), 2);
        mapper.map(MapType::ToFrom, g.field("steps"));
        mapper.map_array(MapType::ToFrom, &cells, cells.elements());
        statement.mappers.declare(mapper);

        let g = statement.directive.variable("g", ty);
        statement.directive.map(statement.map_type, &g);
        Ok(())
    };
    // SAFETY: the caller vouches for everything.
    unsafe { execute(directive, grid, region, describe) }
}

/// The device's copy of what lies at `host`, or null.
#[unsafe(no_mangle)]
pub extern "C" fn mapped_address(host: *const c_void) -> *const c_void {
    Device::get().mapped(host)
}
