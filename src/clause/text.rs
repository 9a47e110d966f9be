//! Prints places and expressions in C's syntax, for items that the front end did not spell.

use std::fmt::{self, Display, Formatter};

use super::{Access, BinaryOp, Expr, ExprKind, Place, PlaceKind};

impl Display for BinaryOp {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Add => "+",
            Self::Sub => "-",
            Self::Mul => "*",
            Self::Div => "/",
            Self::Rem => "%",
            Self::And => "&",
            Self::Or => "|",
            Self::Xor => "^",
            Self::Shl => "<<",
            Self::Shr => ">>",
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Below => "<u",
        })
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.kind {
            ExprKind::Constant(value) => value.fmt(f),
            ExprKind::Operand(_, name) => name.fmt(f),
            ExprKind::Iterator(iteration) => iteration.name().fmt(f),
            ExprKind::Symbol(name) => write!(f, "&{name}"),
            ExprKind::ValueOf(place) => place.fmt(f),
            ExprKind::AddressOf(place) => write!(f, "&{place}"),
            ExprKind::Load(_, address) => write!(f, "*{address}"),
            ExprKind::Convert(_, inner) => inner.fmt(f),
            ExprKind::Binary(op, sides) => write!(f, "({} {op} {})", sides[0], sides[1]),
            ExprKind::Select(parts) => write!(f, "({} ? {} : {})", parts[0], parts[1], parts[2]),
            ExprKind::Call(parts) => write!(f, "({})(…)", parts[0]),
            ExprKind::PastLimits => f.write_str("…"),
        }
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let bound = |bound: &Option<Expr>, f: &mut Formatter<'_>| {
            bound.as_ref().map_or(Ok(()), |expr| expr.fmt(f))
        };
        match self.kind() {
            PlaceKind::Variable(_, name) => name.fmt(f),
            PlaceKind::MapperVariable(name) | PlaceKind::At { name, .. } => name.fmt(f),
            PlaceKind::PastLimits => f.write_str("…"),
            PlaceKind::Within(outer, Access::Field(name)) => match outer.kind() {
                PlaceKind::Within(pointer, Access::Deref) => write!(f, "{pointer}->{name}"),
                _ => write!(f, "{outer}.{name}"),
            },
            PlaceKind::Within(outer, Access::Deref) => write!(f, "{outer}[0]"),
            PlaceKind::Within(outer, Access::Index(index)) => write!(f, "{outer}[{index}]"),
            PlaceKind::Within(outer, Access::When(_)) => outer.fmt(f),
            PlaceKind::Within(outer, Access::View { axes, .. }) => {
                write!(f, "{outer}{}", "[:]".repeat(axes.len()))
            }
            PlaceKind::Within(outer, Access::Section(section)) => {
                write!(f, "{outer}[")?;
                bound(&section.lower, f)?;
                f.write_str(":")?;
                bound(&section.length, f)?;
                section.stride.as_ref().map_or(Ok(()), |stride| write!(f, ":{stride}"))?;
                f.write_str("]")
            }
        }
    }
}
