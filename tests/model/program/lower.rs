//! The front end: from the model's syntax to the library's.

use omp_map::clause::{
    self, Axis, BinaryOp, DeclareTarget, Descriptor, Directive, DirectiveKind, Expr, Iteration,
    MapClause, Mapper, Place, Section,
};
use omp_map::layout::{Scalar, TypeId, Types};

use super::descriptors::Subscript;
use super::syntax::with_clauses;
use super::types::{element_of, length_field};
use super::{Access, Bound, Construct, Global, Listed, Lowering, Target, World};

pub struct Lowered {
    pub directive: Directive,
    /// The first are those of the construct's variables, in order.
    pub operands: Vec<u64>,
    /// The bounds that are operands so far.
    known: Vec<(Bound, Expr)>,
}

impl Lowered {
    fn operand(&mut self, value: i64, scalar: Scalar) -> Expr {
        let bound = Bound::Operand(value, scalar);
        if let Some((_, expr)) = self.known.iter().find(|(other, _)| *other == bound) {
            return expr.clone();
        }
        let expr = self.directive.operand(&bound.to_string(), scalar);
        self.operands.push(value as u64);
        self.known.push((bound, expr.clone()));
        expr
    }

    fn subscript(&mut self, subscript: Subscript) -> clause::Subscript {
        let mut expr = |value| {
            if value % 2 == 0 { Expr::from(value) } else { self.operand(value, Scalar::I64) }
        };
        match subscript {
            Subscript::All => clause::Subscript::All,
            Subscript::Index(index) => clause::Subscript::Index(expr(index)),
            Subscript::Triplet(bounds) => {
                let [first, last, step] = bounds.map(|bound| bound.map(&mut expr));
                clause::Subscript::Triplet { first, last, step }
            }
            Subscript::Slice(bounds) => {
                let [start, stop, step] = bounds.map(|bound| bound.map(&mut expr));
                clause::Subscript::Slice { start, stop, step }
            }
        }
    }
}

/// `value_of` gives the value of the variable at this position in the world.
pub fn lower(world: &World, construct: &Construct, value_of: impl Fn(usize) -> u64) -> Lowered {
    let directive = Directive::new(construct.kind);
    let mut out = Lowered { directive, operands: Vec::new(), known: Vec::new() };
    let declare = |position: usize| {
        let (variable, name) = (world.variables[position], format!("v{position}"));
        if variable.by_value {
            out.operands.push(value_of(position));
            out.directive.value(&name, variable.declared)
        } else {
            out.operands.push(variable.address);
            out.directive.variable(&name, variable.declared)
        }
    };
    let handles: Vec<_> = construct.uses.iter().map(|used| used.variable).map(declare).collect();

    for (used, handle) in construct.uses.iter().zip(&handles) {
        let variable = world.variables[used.variable];
        if variable.declared != variable.ty {
            let inner = |&(ty, _): &(TypeId, _)| element_of(&world.types, ty);
            let lengths = std::iter::successors(Some((variable.ty, None)), inner).flat_map(|x| x.1);
            let extents: Vec<_> = lengths.map(|len| out.operand(len as i64, Scalar::U64)).collect();
            out.directive.set_extents(handle, extents);
        }
        if variable.align > world.types.get(variable.ty).unwrap().align() {
            out.directive.set_alignment(handle, variable.align);
        }
        match variable.global {
            Some(Global::Enter) => {
                _ = out.directive.set_declare_target(handle, DeclareTarget::Enter)
            }
            Some(Global::Link(reference)) => {
                let reference = out.operand(reference as i64, Scalar::Pointer);
                out.directive.set_declare_target(handle, DeclareTarget::Link { reference });
            }
            None => {}
        }
        if let Some(clause) = used.sharing {
            out.directive.share(clause, handle);
        }
        if construct.kind == DirectiveKind::Target && !used.in_region {
            out.directive.set_unused(handle);
        }
    }
    let iterators = &mut Vec::new();
    for (listed, clause) in with_clauses(&construct.listed) {
        let variable = listed.item.variable;
        let position = construct.uses.iter().position(|used| used.variable == variable).unwrap();
        let root = (&*handles[position], world.variables[variable].ty);
        let (clause, item) =
            lower_item(&world.types, root, listed, (clause, iterators), |v, s| out.operand(v, s));
        match listed.lowering {
            Lowering::Map => _ = out.directive.map(clause, item),
            Lowering::Closure => {
                _ = out.directive.map_closure(&world.types, root.0, root.1).unwrap()
            }
            Lowering::Descriptor => {
                let own = &listed.item.subscripts;
                let subscripts: Vec<_> = own.iter().map(|&each| out.subscript(each)).collect();
                let descriptor = Descriptor::cfi(root.0, own.len()).unwrap();
                out.directive.map_array(
                    clause,
                    &descriptor,
                    descriptor.section(&subscripts).unwrap(),
                );
            }
            Lowering::Implied => {}
        }
    }

    if let Some((behavior, category)) = construct.default_map {
        out.directive.default_map(behavior, category);
    }
    if construct.nowait {
        out.directive.nowait();
    }
    let (value, is_device) = match construct.target {
        Target::Default => return out,
        Target::Device(number) => (number as i64, true),
        Target::Host => (-1, true),
        Target::IfTrue => (2, false),
        Target::IfFalse => (0, false),
    };
    let operand = out.operand(value, Scalar::I16);
    if is_device {
        out.directive.device(operand)
    } else {
        out.directive.only_if(operand)
    };
    out
}

pub fn lower_mapper(types: &Types, ty: TypeId, name: &str, items: &[Listed]) -> Mapper {
    let mut mapper = Mapper::named(name, ty, "v0");
    let iterators = &mut Vec::new();
    for (listed, clause) in with_clauses(items) {
        let no_operand = |_, _| unreachable!("a mapper has no operands");
        let (clause, item) =
            lower_item(types, (&mapper.variable(), ty), listed, (clause, iterators), no_operand);
        mapper.map(clause, item);
    }
    mapper
}

/// `made` holds the iterators of each clause so far.
fn lower_item(
    types: &Types,
    (root, mut ty): (&Place, TypeId),
    listed: &Listed,
    (clause, made): (usize, &mut Vec<Vec<Iteration>>),
    mut operand: impl FnMut(i64, Scalar) -> Expr,
) -> (MapClause, clause::Item) {
    let (mut place, mut length) = (root.clone(), None);

    let mut lower_bound =
        |bound, place: &Place, length: &Option<Place>, iterators: &[Iteration]| match bound {
            Bound::Constant(value) => Expr::from(value),
            Bound::Operand(value, scalar) => operand(value, scalar),
            Bound::Length => length.as_ref().unwrap().value(),
            Bound::NonNull => place.value().binary(BinaryOp::NotEqual, 0),
            Bound::Iterator(position, scale) => iterators[position].value() * scale,
        };
    if made.len() == clause {
        let make = |(position, bounds): (usize, &[Bound; 3])| {
            let [begin, end, step] = bounds.map(|bound| lower_bound(bound, root, &None, &[]));
            Iteration::new(&format!("i{position}"), begin, end, step)
        };
        made.push(listed.item.iterators.iter().enumerate().map(make).collect());
    }
    let iterators = made[clause].clone();
    for access in &listed.item.path {
        if let Access::Field(name) = access {
            ty = types.get(ty).unwrap().record().unwrap().find(name).unwrap().ty;
            length = Some(place.field(&length_field(name)));
            place = place.field(name);
            continue;
        }
        ty = element_of(types, ty).unwrap().0;
        let mut expr = |bound| lower_bound(bound, &place, &length, &iterators);
        place = match access {
            Access::Index(index) => place.index(expr(*index)),
            Access::Section(bounds) => {
                let [lower, length, stride] = bounds.map(|bound| bound.map(&mut expr));
                place.slice(Section { lower, length, stride })
            }
            Access::View(offset, axes) => {
                let offset = expr(*offset);
                let axes = axes.iter().map(|axis| axis.map(&mut expr));
                let axes = axes.map(|[count, byte_stride]| Axis { count, byte_stride });
                place.view(offset, types.size_of(ty).unwrap() as i64, axes)
            }
            _ => place.pointee(),
        };
    }
    let Listed { map_type, modifiers, ref item, .. } = *listed;
    (
        MapClause { map_type, modifiers, mapper: item.mapper.map(Into::into), iterators },
        place.into(),
    )
}
