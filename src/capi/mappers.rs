//! `declare mapper`.

use omp_map::clause::Mapper;
use omp_map::{Error, ErrorCode};

use crate::argument::invalid;
use crate::boundary::call;
use crate::draft::{Part, Subject};
use crate::errors::OmpMapStatus;
use crate::{OmpMapContext, OmpMapDraft, OmpMapPlace, OmpMapText, OmpMapType};

/// Starts a mapper, whose items call the value `variable`. A null `name` makes the type's default
/// mapper. Its items come from `omp_map_add_map`, and `omp_map_declare_mapper` finishes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_mapper(
    context: *mut OmpMapContext,
    name: OmpMapText,
    of_type: OmpMapType,
    variable: OmpMapText,
    mapper: *mut OmpMapDraft,
) -> OmpMapStatus {
    call!(context, (of_type, variable; name) -> mapper, {
        let name = name.optional("name")?.unwrap_or(Mapper::DEFAULT);
        let mapper = Mapper::named(name, context.types.get(of_type)?, variable);
        context.start(Subject::Mapper(Box::new(mapper)))
    })
}

/// The value being mapped, from which a mapper's items start.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_mapper_variable(
    context: *mut OmpMapContext,
    mapper: OmpMapDraft,
    variable: *mut OmpMapPlace,
) -> OmpMapStatus {
    call!(context, (mapper) -> variable, {
        let draft = context.drafts.get_mut(mapper)?;
        let variable = draft.mapper()?.variable();
        draft.add(Part::Place(variable))
    })
}

/// Declares a mapper in the current scope, where it hides one of the same type and name, and
/// releases the draft.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_declare_mapper(
    context: *mut OmpMapContext,
    mapper: OmpMapDraft,
) -> OmpMapStatus {
    call!(context, (mapper), {
        context.mappers.declare(context.drafts.get_mut(mapper)?.mapper()?.clone());
        context.drafts.remove(mapper);
    })
}

/// Lists every error of a declared mapper, which planning does only for those that it uses. A null
/// `name` means the type's default mapper.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_check_mapper(
    context: *mut OmpMapContext,
    name: OmpMapText,
    of_type: OmpMapType,
) -> OmpMapStatus {
    call!(context, (of_type; name), {
        let name = name.optional("name")?.unwrap_or(Mapper::DEFAULT);
        let mapper = context.mappers.find(context.types.get(of_type)?, name).ok_or_else(|| {
            Error::new(ErrorCode::UnknownMapper, format!("the type has no mapper `{name}`"))
        })?;
        context.planner().check_mapper(mapper)?
    })
}

/// Declares default mappers that deep-copy a type and every type that it leads to, following the
/// fields that have a `pointee`. A type that has a default mapper keeps it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_derive_mappers(
    context: *mut OmpMapContext,
    of_type: OmpMapType,
) -> OmpMapStatus {
    call!(context, (of_type), {
        context.mappers.derive(&context.types.table, context.types.get(of_type)?)?
    })
}

/// Maps a closure as OpenMP does a C++ lambda: its captures are copied in, and each field that has
/// a `pointee` gets a device address.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_add_closure(
    context: *mut OmpMapContext,
    directive: OmpMapDraft,
    closure: OmpMapPlace,
    of_type: OmpMapType,
) -> OmpMapStatus {
    call!(context, (directive, closure, of_type), {
        let (types, draft) = (&context.types, context.drafts.get_mut(directive)?);
        let closure = draft.place(closure)?.clone();
        draft.directive()?.map_closure(&types.table, &closure, types.get(of_type)?)?;
    })
}

/// Opens a scope for mappers.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_scope_open(context: *mut OmpMapContext) -> OmpMapStatus {
    call!(context, (), context.outer_mappers.push(context.mappers.clone()))
}

/// Forgets the mappers that were declared since the last scope was opened.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn omp_map_scope_close(context: *mut OmpMapContext) -> OmpMapStatus {
    call!(context, (), {
        let outer = context.outer_mappers.pop();
        context.mappers = outer.ok_or_else(|| invalid("no scope is open".into()))?
    })
}
