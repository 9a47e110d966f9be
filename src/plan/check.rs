//! The restrictions on which clauses, map types and modifiers may stand where.

use super::planning::Planning;
use crate::clause::DirectiveKind::{self, Data, EnterData, ExitData, Target, Update};
use crate::clause::MapType::{self, Alloc, Delete, From, Release, To, ToFrom};
use crate::clause::{Category, MapClause, Modifiers, Sharing};
use crate::error::{Result, error};

/// The map types that a directive or a mapper (`None`) takes. The first is the default.
pub(super) fn map_types(on: Option<DirectiveKind>) -> &'static [MapType] {
    match on {
        None | Some(Target | Data) => &[ToFrom, To, From, Alloc],
        // OpenMP 6.0 lets a map type name a direction that the directive does not move.
        Some(EnterData) => &[To, Alloc, ToFrom],
        Some(ExitData) => &[From, Release, Delete, ToFrom],
        Some(Update) => &[To, From],
    }
}

fn modifiers(on: Option<DirectiveKind>) -> Modifiers {
    match on {
        Some(Target | Data) => Modifiers::all(),
        Some(Update) => Modifiers::PRESENT,
        None | Some(EnterData | ExitData) => Modifiers::all() - Modifiers::OMPX_HOLD,
    }
}

impl Planning<'_> {
    /// Checks a `map` clause of a directive, or of a mapper (`None`).
    pub fn check_clause(&self, clause: &MapClause, on: Option<DirectiveKind>) -> Result<()> {
        let place = || on.map_or("declare mapper".into(), |kind| kind.to_string());
        let allowed = map_types(on);
        let help = || {
            format!(
                "use one of {}",
                allowed.iter().map(|ty| format!("`{ty}`")).collect::<Vec<_>>().join(", ")
            )
        };
        match clause.map_type {
            Some(ty) if !allowed.contains(&ty) => {
                return Err(error!(
                    InvalidMapType,
                    "the map type `{ty}` is not allowed on `{}`",
                    place()
                )
                .with_help(help()));
            }
            None if on == Some(Update) => {
                return Err(error!(InvalidMapType, "an update needs a direction").with_help(help()));
            }
            _ => {}
        }
        if let Some((name, _)) = (clause.modifiers - modifiers(on)).iter_names().next() {
            return Err(error!(
                InvalidModifier,
                "`{}` is not allowed on `{}`",
                name.to_lowercase(),
                place()
            )
            .with_help("remove it"));
        }
        if clause.modifiers.contains(Modifiers::SELF | Modifiers::CLOSE) {
            return Err(error!(InvalidModifier, "`self` and `close` contradict each other")
                .with_help("remove one of them"));
        }
        if clause.modifiers.contains(Modifiers::SELF) && !self.config.unified_memory {
            return Err(error!(
                InvalidModifier,
                "the runtime can honour `self` only under unified shared memory"
            )
            .with_help("add `requires unified_shared_memory`, or remove the modifier"));
        }
        Ok(())
    }

    pub fn check_directive(&mut self) {
        let (directive, kind) = (self.directive, self.kind());
        let mut refuse = |error| self.report(error, None);
        if directive.misused {
            refuse(error!(ForeignId, "a variable of another directive was used"));
        }
        let misplaced = [
            ("defaultmap", !directive.defaults.is_empty() && kind != Target),
            ("num_teams` or `thread_limit", directive.parallel && kind != Target),
            ("nowait", directive.nowait && kind == Data),
        ];
        for (clause, _) in misplaced.into_iter().filter(|&(_, wrong)| wrong) {
            refuse(
                error!(InvalidClause, "`{clause}` is not allowed on `{kind}`")
                    .with_help("remove it"),
            );
        }
        if kind != Target && directive.items.is_empty() && directive.sharing.is_empty() {
            let needed = if kind == Update { "`to` or `from`" } else { "`map`" };
            refuse(
                error!(InvalidClause, "`{kind}` has nothing to do")
                    .with_help(format!("add a {needed} clause")),
            );
        }
        let mut categories = directive.defaults.iter().map(|&(_, category)| category).enumerate();
        let clashes = |a, b| a == b || a == Category::All || b == Category::All;
        if categories.any(|(at, own)| {
            directive.defaults[..at].iter().any(|&(_, earlier)| clashes(own, earlier))
        }) {
            refuse(
                error!(ConflictingClauses, "two `defaultmap` clauses apply to the same variables")
                    .with_help("keep one for each category"),
            );
        }

        for (clause, item) in &directive.sharing {
            let belongs_on = if matches!(clause, Sharing::UseDevicePtr | Sharing::UseDeviceAddr) {
                Data
            } else {
                Target
            };
            if kind != belongs_on {
                let error = error!(InvalidClause, "`{clause}` is not allowed on `{kind}`");
                self.report(error.with_help(format!("it belongs on `{belongs_on}`")), Some(item));
            }
        }
        for declaration in &directive.operands {
            let checked = self.types.get(declaration.ty).and_then(|ty| match ty.scalar() {
                None if declaration.by_value => Err(error!(
                    NoAddress,
                    "`{}` is not a number or a pointer, so it needs an address", declaration.name
                )),
                _ if !declaration.align.is_power_of_two() => Err(error!(
                    InvalidLayout,
                    "the alignment of `{}` is {}, not a power of two",
                    declaration.name,
                    declaration.align
                )),
                _ => Ok(()),
            });
            self.note(checked, None);
        }
    }
}
