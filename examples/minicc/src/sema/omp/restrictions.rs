//! OpenMP's restrictions on the clauses and loops that never reach the library.

use lang_c::ast::BinaryOperator::NotEquals;
use lang_c::ast::Expression;
use omp_map::clause::{self, MapType};
use rustc_hash::{FxHashMap, FxHashSet};

use super::clause::guards_offloading;
use super::grid::{Loop, nested_loops};
use super::inspect::{binary, break_in, name_of, unsubscripted};
use super::item::Draft;
use super::reduction::reduction_operator;
use crate::diagnostic::{Diagnostics, Result, error, unsupported_with_help};
use crate::sema::scope::VariableId;
use crate::sema::statement::Stmt;
use crate::sema::types::Kind;
use crate::sema::{Expr, Sema};
use crate::syntax::Directive;

/// The clauses that give a variable its data-sharing attribute.
pub const SHARING: [&str; 5] = ["shared", "private", "firstprivate", "lastprivate", "reduction"];

/// `omp_invalid_device`, the least number that OpenMP gives a meaning.
const LEAST_DEVICE: i128 = -2;

impl<'a> Sema<'a> {
    /// The faults of every clause, and of the loop.
    pub(super) fn check_restrictions(
        &mut self,
        directive: Directive<'a>,
        body: &'a Stmt,
    ) -> Diagnostics {
        let (mut guarded, mut attributes) = (FxHashSet::default(), FxHashMap::default());
        let mut faults = Diagnostics::default();
        for clause in &directive.pragma.clauses {
            let name = &*clause.name.text;
            if name == "reduction" {
                faults.note(reduction_operator(clause));
            }
            for operand in directive.operands(clause) {
                faults.note(match name {
                    "device" => self.check_at_least(LEAST_DEVICE, operand, name),
                    "num_teams" | "num_threads" | "thread_limit" | "collapse" => {
                        self.check_at_least(1, operand, name)
                    }
                    "if" if !guarded.insert(clause.modifiers.first().map(|word| &word.text)) => {
                        error(clause.name.span, "this construct already has an `if`")
                    }
                    "if" => guards_offloading(directive, clause)
                        .and_then(|_| self.unevaluated(|sema| sema.flag(operand).map(drop))),
                    _ if SHARING.contains(&name) => {
                        self.check_attribute(directive, operand, name, &mut attributes)
                    }
                    _ => Ok(()),
                });
            }
        }
        if directive.pragma.is_loop() {
            faults.note(self.check_loops(directive, body));
        }
        faults
    }

    /// Checks an item of a data-sharing clause, given the clauses that variables are already in.
    fn check_attribute(
        &mut self,
        directive: Directive<'a>,
        item: &'a Expr,
        clause: &'a str,
        attributes: &mut FxHashMap<VariableId, &'a str>,
    ) -> Result<()> {
        // The library checks what it is handed.
        let is_handed_over = directive.pragma.name == "target";
        let id = match self.root_variable(item) {
            Ok(id) => id,
            Err(_) if is_handed_over => return Ok(()),
            Err(_) if matches!(unsubscripted(item).node, Expression::Member(_)) => {
                let what = format_args!("a member of a struct in `{clause}`");
                let help =
                    "name a variable: a copy of the member, or a pointer to it with a section";
                return unsupported_with_help(item.span, what, help);
            }
            Err(fault) => return Err(fault),
        };
        let compatible = [
            ("firstprivate", "lastprivate"),
            ("lastprivate", "firstprivate"),
            ("reduction", "reduction"),
        ];
        if let Some(earlier) = attributes.insert(id, clause)
            && !is_handed_over
            && !compatible.contains(&(earlier, clause))
        {
            return error(item.span, format!("this variable is already `{earlier}`"));
        }
        self.check_shared_item(item, clause)?;
        match clause {
            _ if is_handed_over || name_of(item).is_some() => Ok(()),
            "reduction" => self.check_section(directive, item),
            _ => self.variable_named(item).map(drop),
        }
    }

    /// Has the library check a section that may never be mapped, as the item of a directive that
    /// allocates nothing.
    fn check_section(&mut self, directive: Directive<'a>, item: &'a Expr) -> Result<()> {
        let mut draft = Draft::new(clause::Directive::exit_data());
        let item = self.unevaluated(|sema| sema.item_of(&mut draft, item))?;
        draft.directive.map(MapType::Release, item);
        self.plan(&draft, directive).map(drop)
    }

    fn check_at_least(&mut self, least: i128, number: &'a Expr, clause: &str) -> Result<()> {
        let (ty, value) = self.unevaluated(|sema| sema.integer(number))?;
        match value.as_integer(ty.signedness()) {
            Some(value) if value < least => {
                error(number.span, format!("`{clause}` cannot be {value}"))
            }
            _ => Ok(()),
        }
    }

    fn check_shared_item(&mut self, item: &'a Expr, clause: &str) -> Result<()> {
        let mut ty = self.variables[self.root_variable(item)?.0].ty;
        let is_whole = self.variable_named(item).is_ok();
        while let (Kind::Array(inner, _), _) | (Kind::Pointer(inner), false) = (ty.kind, is_whole) {
            ty = self.types[inner];
        }
        if ty.is_const && !matches!(clause, "shared" | "firstprivate") {
            return error(item.span, format!("a `const` variable cannot be in `{clause}`"));
        }
        if clause == "reduction" && !ty.is_arithmetic() {
            return error(item.span, format!("cannot reduce {}", self.types.show(ty)));
        }
        Ok(())
    }

    /// Collapsed loops may have code between them, so only those nested directly are checked.
    fn check_loops(&mut self, directive: Directive<'a>, body: &'a Stmt) -> Result<()> {
        let name = &directive.pragma.name;
        if nested_loops(body).next().is_none() {
            return error(body.span, format!("`{name}` must be followed by a `for` loop"));
        }
        for syntax in nested_loops(body).take(self.collapsed(directive)?) {
            // `Loop` takes `!=` only with `++` and `--`, and OpenMP with any step of one.
            let test = syntax.condition.as_deref().and_then(binary);
            if Loop::parse(syntax).is_none() && !matches!(test, Some((NotEquals, ..))) {
                let form = "for (i = first; i < limit; i += step)";
                return error(
                    syntax.initializer.span,
                    format!("`{name}` needs a loop like `{form}`"),
                );
            }
            if let Some(span) = break_in(&syntax.statement) {
                return error(span, "`break` cannot leave an OpenMP construct");
            }
        }
        Ok(())
    }
}
