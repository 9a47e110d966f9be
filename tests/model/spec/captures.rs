//! What a variable means inside a region.

use omp_map::clause::{Category, DefaultMap, DirectiveKind, MapType, Mapper, Modifiers, Sharing};
use omp_map::layout::Kind;

use super::pieces::Piece;
use super::{Environment, Mapping};
use crate::program::{Access, Construct, Global, Use, Variable, World};

/// A larger struct is not mapped implicitly if items start at its pointers.
const ALWAYS_WHOLE: u64 = 4096;

/// A variable's data-mapping or data-sharing attribute.
pub enum Attribute {
    /// The region does not mention it, or reaches it as the code around it does.
    Untouched,
    /// A clause lists some of its own storage.
    Listed,
    Implicit(MapType, Modifiers),
    /// A pointer that is private, and starts at the device address of its pointee.
    Translated,
    Shared(Sharing),
}

pub fn attribute(world: &World, construct: &Construct, used: &Use) -> Attribute {
    if let Some(clause) = used.sharing {
        return Attribute::Shared(clause);
    }
    if construct.kind != DirectiveKind::Target || !used.in_region {
        return Attribute::Untouched;
    }
    let Variable { ty, global, .. } = world.variables[used.variable];
    if global == Some(Global::Enter) {
        return Attribute::Untouched;
    }
    let category = match world.types.get(ty).unwrap().kind() {
        Kind::Pointer(_) => Category::Pointer,
        Kind::Number(_) | Kind::Opaque(_) => Category::Scalar,
        _ => Category::Aggregate,
    };
    let items = construct.listed.iter().map(|listed| &listed.item);
    let mut paths = items.filter(|item| item.variable == used.variable).map(|item| &item.path);
    let follows_pointer = |path: &Vec<Access>| {
        let mut kind = world.types.get(ty).unwrap().kind();
        path.iter().any(|access| {
            let inner = match (kind, access) {
                (Kind::Record(record), Access::Field(name)) => record.find(name).unwrap().ty,
                (Kind::Array { element, .. }, _) => *element,
                _ => return true,
            };
            kind = world.types.get(inner).unwrap().kind();
            false
        })
    };
    if !paths.clone().all(follows_pointer) {
        return Attribute::Listed;
    }
    let implicit = |map_type| Attribute::Implicit(map_type, Modifiers::empty());
    if global.is_some() {
        return implicit(MapType::ToFrom);
    }
    let is_base = paths.next().is_some();
    if category == Category::Pointer && is_base {
        return Attribute::Translated;
    }
    let layout = world.types.get(ty).unwrap();
    let is_large = layout.record().is_some() && layout.size() > Some(ALWAYS_WHOLE);
    if is_base
        && is_large
        && construct.default_map.is_none()
        && !world.reaches_mapper(ty, Mapper::DEFAULT)
    {
        return Attribute::Listed;
    }

    let applies = |&(_, to): &(DefaultMap, Category)| to == Category::All || to == category;
    match construct.default_map.filter(applies).map_or(DefaultMap::Default, |clause| clause.0) {
        DefaultMap::Default if category == Category::Pointer => Attribute::Translated,
        DefaultMap::Default if category == Category::Aggregate => implicit(MapType::ToFrom),
        DefaultMap::Firstprivate | DefaultMap::Private if is_base => Attribute::Listed,
        DefaultMap::Default | DefaultMap::Firstprivate => Attribute::Shared(Sharing::Firstprivate),
        DefaultMap::Private => Attribute::Shared(Sharing::Private),
        DefaultMap::Alloc => implicit(MapType::Alloc),
        DefaultMap::To => implicit(MapType::To),
        DefaultMap::From => implicit(MapType::From),
        DefaultMap::ToFrom => implicit(MapType::ToFrom),
        DefaultMap::Present => Attribute::Implicit(MapType::Alloc, Modifiers::PRESENT),
        DefaultMap::None => unreachable!("it makes the directive invalid"),
    }
}

/// What a region must be handed for one variable.
#[derive(Debug)]
pub enum Expected {
    Nothing,
    /// Storage at one of these addresses.
    Address(Vec<u64>),
    /// A private pointer with one of these values.
    Pointer(Vec<u64>),
    /// A private copy of the host's bytes.
    Copy,
    /// Private storage.
    Uninitialised,
}

/// `device` is the environment inside the region. It is empty if the region runs on the host.
pub fn expected_capture(
    world: &World,
    construct: &Construct,
    used: &Use,
    (mapping, device): (&Mapping, &Environment),
) -> Expected {
    let Variable { address, global, .. } = world.variables[used.variable];
    let translated = |value: u64, depth: usize| {
        let is_own =
            |piece: &&Piece| (piece.origin.variable, piece.origin.depth) == (used.variable, depth);
        let own: Vec<_> = mapping.pieces.iter().filter(is_own).collect();
        // Of several zero-length sections, any may decide, or none.
        let is_vague = (own.len() > 1 || mapping.is_built_at_run_time)
            && !own.is_empty()
            && own.iter().all(|piece| piece.bytes.is_empty());
        let starts = own.iter().map(|piece| piece.bytes.start);
        let mut translations =
            device.translations(value, starts.chain((own.is_empty() || is_vague).then_some(value)));
        // `use_device_*` may also match another path's item, which holds the address itself.
        let holder = device.block_at(value).filter(|_| used.sharing.is_some());
        let is_listed = mapping.pieces.iter().any(|piece| piece.origin.base == value);
        translations.allowed.extend(
            holder.filter(|_| is_listed && own.len() > 1).map(|block| block.translate(value)),
        );
        let is_on_host = |piece: &&Piece| {
            !piece.bytes.is_empty() && device.block_at(piece.bytes.start).is_none()
        };
        let may_stay = is_vague || own.iter().any(is_on_host);
        translations.allowed.extend((!translations.is_required || may_stay).then_some(value));
        translations.allowed
    };
    match attribute(world, construct, used) {
        Attribute::Untouched => Expected::Nothing,
        // Device code reaches a global by its symbol.
        Attribute::Listed | Attribute::Implicit(..) if global.is_some() => Expected::Nothing,
        Attribute::Listed | Attribute::Implicit(..) | Attribute::Shared(Sharing::UseDeviceAddr) => {
            Expected::Address(translated(address, 0))
        }
        Attribute::Translated | Attribute::Shared(Sharing::UseDevicePtr) => {
            Expected::Pointer(translated(world.memory.pointer(address), 1))
        }
        Attribute::Shared(Sharing::HasDeviceAddr) => Expected::Address(vec![address]),
        Attribute::Shared(Sharing::Firstprivate | Sharing::IsDevicePtr) => Expected::Copy,
        Attribute::Shared(Sharing::Private) => Expected::Uninitialised,
    }
}
