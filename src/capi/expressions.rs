//! Integers and addresses that are known only at run time.

use omp_map::Result;
use omp_map::clause::{Expr, Iteration};

use crate::argument::choose;
use crate::boundary::call;
use crate::draft::{Draft, Part};
use crate::errors::OmpMapStatus;
use crate::kinds::{OPERATORS, OmpMapOperator};
use crate::type_table::scalar;
use crate::{
    OmpMapContext, OmpMapDraft, OmpMapExpr, OmpMapId, OmpMapPlace, OmpMapText, OmpMapType,
};

impl OmpMapContext {
    fn compute(
        &mut self,
        from: OmpMapId,
        make: impl FnOnce(&Draft) -> Result<Expr>,
    ) -> Result<OmpMapExpr> {
        self.extend(from, |draft| make(draft).map(Part::Expr))
    }
}

/// A constant.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_expr_constant(
    context: *mut OmpMapContext,
    draft: OmpMapDraft,
    value: i64,
    expr: *mut OmpMapExpr,
) -> OmpMapStatus {
    call!(context, (draft, value) -> expr, {
        context.drafts.get_mut(draft)?.add(Part::Expr(value.into()))
    })
}

/// The address of a global variable or function of the module being emitted, or of a symbol that
/// `omp_map_runtime_load` was given.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_expr_symbol(
    context: *mut OmpMapContext,
    draft: OmpMapDraft,
    name: OmpMapText,
    expr: *mut OmpMapExpr,
) -> OmpMapStatus {
    call!(context, (draft, name) -> expr, {
        context.drafts.get_mut(draft)?.add(Part::Expr(Expr::symbol(name)))
    })
}

/// The integer or pointer that is stored at `place`. Bit-fields can be read too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_expr_value(
    context: *mut OmpMapContext,
    place: OmpMapPlace,
    expr: *mut OmpMapExpr,
) -> OmpMapStatus {
    call!(context, (place) -> expr, {
        context.compute(place, |draft| Ok(draft.place(place)?.value()))?
    })
}

/// `&place`
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_expr_address(
    context: *mut OmpMapContext,
    place: OmpMapPlace,
    expr: *mut OmpMapExpr,
) -> OmpMapStatus {
    call!(context, (place) -> expr, {
        context.compute(place, |draft| Ok(draft.place(place)?.address()))?
    })
}

/// The scalar that is stored at `address`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_expr_load(
    context: *mut OmpMapContext,
    address: OmpMapExpr,
    of_type: OmpMapType,
    expr: *mut OmpMapExpr,
) -> OmpMapStatus {
    call!(context, (address, of_type) -> expr, {
        context.compute(address, |draft| Ok(draft.expr(address)?.load(scalar(of_type)?)))?
    })
}

/// `word` cut down to an integer type, as by a cast.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_expr_convert(
    context: *mut OmpMapContext,
    word: OmpMapExpr,
    to_type: OmpMapType,
    expr: *mut OmpMapExpr,
) -> OmpMapStatus {
    call!(context, (word, to_type) -> expr, {
        context.compute(word, |draft| Ok(draft.expr(word)?.convert(scalar(to_type)?)))?
    })
}

/// `a op b`
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_expr_binary(
    context: *mut OmpMapContext,
    a: OmpMapExpr,
    op: OmpMapOperator,
    b: OmpMapExpr,
    expr: *mut OmpMapExpr,
) -> OmpMapStatus {
    call!(context, (a, op, b) -> expr, {
        let op = choose(op, "OmpMapOperator", OPERATORS)?;
        context.compute(a, |draft| Ok(draft.expr(a)?.binary(op, draft.expr(b)?)))?
    })
}

/// `condition ? then : otherwise`. Only the chosen side is evaluated.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_expr_select(
    context: *mut OmpMapContext,
    condition: OmpMapExpr,
    then: OmpMapExpr,
    otherwise: OmpMapExpr,
    expr: *mut OmpMapExpr,
) -> OmpMapStatus {
    call!(context, (condition, then, otherwise) -> expr, {
        context.compute(condition, |draft| {
            Ok(draft.expr(condition)?.select(draft.expr(then)?, draft.expr(otherwise)?))
        })?
    })
}

/// The result of the C function at the address `function`, for a bound that no tree can express. It
/// takes up to 12 64-bit words, returns one, and has no side effects.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_expr_call(
    context: *mut OmpMapContext,
    function: OmpMapExpr,
    arguments: *const OmpMapExpr,
    count: usize,
    expr: *mut OmpMapExpr,
) -> OmpMapStatus {
    call!(context, (function, arguments[count]) -> expr, {
        context.compute(function, |draft| Ok(draft.expr(function)?.call(draft.exprs(arguments)?)))?
    })
}

/// The variable of `iterator(name = begin : end : step)`. List it in an `OmpMapClause`, and use it
/// in that clause's items. The end is excluded, and the step may be negative.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_expr_iterator(
    context: *mut OmpMapContext,
    name: OmpMapText,
    begin: OmpMapExpr,
    end: OmpMapExpr,
    step: OmpMapExpr,
    expr: *mut OmpMapExpr,
) -> OmpMapStatus {
    call!(context, (name, begin, end, step) -> expr, {
        context.extend(begin, |draft| {
            let [begin, end, step] = [begin, end, step].map(|id| draft.expr(id));
            Ok(Part::Iteration(Iteration::new(name, begin?, end?, step?)))
        })?
    })
}
