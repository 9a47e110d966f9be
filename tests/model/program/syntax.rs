//! Directives as the model reads them, and as a failure prints them.

use std::fmt::{self, Display, Formatter};

use omp_map::clause::{Category, DefaultMap, DirectiveKind, MapType, Modifiers, Sharing};
use omp_map::layout::Scalar;

use super::clang::Call;
use super::descriptors::Subscript;

/// A subscript, or a bound of a section or iterator.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Bound {
    Constant(i64),
    /// A value that the planner does not know. Equal operands of a directive are the same one.
    Operand(i64, Scalar),
    /// The length member of the pointer member that is being subscripted.
    Length,
    /// Whether the pointer that is being subscripted is not null.
    NonNull,
    /// One of the item's iterators, times a constant.
    Iterator(usize, i64),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Access {
    Field(String),
    Deref,
    Index(Bound),
    /// Lower bound, length and stride.
    Section([Option<Bound>; 3]),
    /// The offset of the first element, then a count and a stride for each axis, all in bytes.
    View(Bound, Vec<[Bound; 2]>),
}

/// A list item, with the modifiers that belong to it wherever it is listed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Item {
    /// The position of its variable in the world; not used in a mapper.
    pub variable: usize,
    pub path: Vec<Access>,
    /// Begin, end and step.
    pub iterators: Vec<[Bound; 3]>,
    pub mapper: Option<&'static str>,
    /// Whether it may have holes, which only `target update` allows.
    pub motion_only: bool,
    /// If its variable is a descriptor, the subscripts that its path stands for.
    pub subscripts: Vec<Subscript>,
}

impl Item {
    pub fn then(&self, access: Access) -> Self {
        let mut longer = self.clone();
        longer.path.push(access);
        longer
    }
}

/// How the library is told of an item. The model reads them all alike.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Lowering {
    Map,
    Closure,
    Descriptor,
    /// The library adds it by itself, for a closure, a descriptor or a derived mapper.
    Implied,
}

#[derive(Clone, Debug)]
pub struct Listed {
    pub item: Item,
    pub map_type: Option<MapType>,
    pub modifiers: Modifiers,
    pub lowering: Lowering,
}

impl Listed {
    pub fn new(item: Item, map_type: impl Into<Option<MapType>>, modifiers: Modifiers) -> Self {
        Self { item, map_type: map_type.into(), modifiers, lowering: Lowering::Map }
    }
}

/// Each item with the number of its clause. Neighbours that can share a clause do.
pub fn with_clauses(items: &[Listed]) -> impl Iterator<Item = (&Listed, usize)> {
    let clauses = items.chunk_by(|a, b| {
        (a.map_type, a.modifiers, a.item.mapper, &a.item.iterators)
            == (b.map_type, b.modifiers, b.item.mapper, &b.item.iterators)
    });
    clauses.enumerate().flat_map(|(number, items)| items.iter().map(move |item| (item, number)))
}

/// A variable that a directive declares.
#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub variable: usize,
    /// Whether the region of a `target` mentions it.
    pub in_region: bool,
    pub sharing: Option<Sharing>,
}

/// What the `device` and `if` clauses say.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Default,
    Device(usize),
    IfTrue,
    IfFalse,
    Host,
}

impl Target {
    pub fn device(self) -> Option<usize> {
        match self {
            Self::Default | Self::IfTrue => Some(0),
            Self::Device(number) => Some(number),
            Self::IfFalse | Self::Host => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Construct {
    pub kind: DirectiveKind,
    pub target: Target,
    pub nowait: bool,
    pub listed: Vec<Listed>,
    /// Every variable that the items start from, and more.
    pub uses: Vec<Use>,
    pub default_map: Option<(DefaultMap, Category)>,
    /// The call that runs it, if Clang has compiled it.
    pub by_clang: Option<Call>,
}

impl Display for Bound {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Constant(value) => write!(f, "{value}"),
            Self::Operand(value, scalar) => write!(f, "{scalar:?}({value})"),
            Self::Length => f.write_str("LENGTH"),
            Self::NonNull => f.write_str("NON_NULL"),
            Self::Iterator(position, scale) => write!(f, "{scale}*i{position}"),
        }
    }
}

fn joined<T: Display>(parts: impl IntoIterator<Item = T>, separator: &str) -> String {
    parts.into_iter().map(|part| part.to_string()).collect::<Vec<_>>().join(separator)
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field(name) => write!(f, ".{name}"),
            Self::Deref => f.write_str(".*"),
            Self::Index(index) => write!(f, "[{index}]"),
            Self::Section(bounds) => {
                let shown = &bounds[..2 + usize::from(bounds[2].is_some())];
                write!(f, "[{}]", joined(shown.iter().map(|bound| joined(bound, "")), ":"))
            }
            Self::View(offset, axes) => {
                let axes = axes.iter().map(|axis| joined(axis, " by "));
                write!(f, ".view({offset}; {})", joined(axes, ", "))
            }
        }
    }
}

impl Display for Listed {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Item { variable, path, iterators, mapper, subscripts, .. } = &self.item;
        let words = (self.modifiers.iter_names().map(|(name, _)| name.to_lowercase()))
            .chain(mapper.map(|name| format!("mapper({name})")))
            .chain(iterators.iter().map(|bounds| format!("iterator({})", joined(bounds, ":"))))
            .chain(self.map_type.map(|map_type| map_type.to_string()));
        write!(f, "map({}: v{variable}{})", joined(words, ", "), joined(path, ""))?;
        match self.lowering {
            Lowering::Map => Ok(()),
            Lowering::Descriptor => write!(f, " /* {subscripts:?} */"),
            other => write!(f, " /* {other:?} */"),
        }
    }
}

impl Display for Construct {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, joined(&self.listed, " "))?;
        for Use { variable, in_region, sharing } in &self.uses {
            match sharing {
                Some(clause) => write!(f, " {clause}(v{variable})")?,
                None if *in_region => write!(f, " /* uses v{variable} */")?,
                None => {}
            }
        }
        if let Some((behavior, category)) = self.default_map {
            write!(f, " defaultmap({behavior:?}: {category:?})")?;
        }
        if self.target != Target::Default {
            write!(f, " /* {:?} */", self.target)?;
        }
        if self.by_clang.is_some() {
            f.write_str(" /* by Clang */")?;
        }
        f.write_str(if self.nowait { " nowait" } else { "" })
    }
}
