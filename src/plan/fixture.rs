//! Types and a mapper for the stages' tests.

use super::input::Input;
use crate::clause::{Directive, MapType, Mapper, Mappers};
use crate::layout::{DOUBLE, LONG, Record, TypeId, Types};

pub(super) struct Fixture {
    pub types: Types,
    /// `struct Row { long len; double *values; double sum; }`
    pub row: TypeId,
    /// `struct Row[4]`
    pub rows: TypeId,
    mappers: Mappers,
}

impl Fixture {
    pub fn new() -> Self {
        let mut types = Types::host().unwrap();
        let values = types.pointer_to(DOUBLE).unwrap();
        let row = Record::structure("Row").field("len", LONG).field("values", values);
        let row = types.record(row.field("sum", DOUBLE)).unwrap();
        Self { rows: types.array_of(row, 4).unwrap(), types, row, mappers: Mappers::default() }
    }

    /// Adds `declare mapper(struct Row r) map(r, r.values[0:r.len])`.
    pub fn with_mapper(mut self) -> Self {
        let mut mapper = Mapper::new(self.row, "r");
        let r = mapper.variable();
        mapper.map(MapType::ToFrom, &r);
        mapper.map(MapType::ToFrom, r.field("values").section(0, r.field("len").value()));
        self.mappers.declare(mapper);
        self
    }

    pub fn input<'a>(&'a self, directive: &'a Directive) -> Input<'a> {
        let (types, mappers) = (&self.types, Some(&self.mappers));
        Input { directive, types, mappers, runtime: Default::default(), unified_memory: false }
    }
}
