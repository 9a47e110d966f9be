//! OpenMP's restrictions on the clauses and loops that never reach the library.

use lang_c::ast::BinaryOperator::NotEquals;
use rustc_hash::{FxHashMap, FxHashSet};

use super::clause::guards_offloading;
use super::grid::{Loop, nested_loops};
use super::inspect::{binary, break_in};
use crate::diagnostic::{Result, error};
use crate::sema::statement::Stmt;
use crate::sema::types::Kind;
use crate::sema::{Expr, Sema};
use crate::syntax::Directive;

/// The clauses that give a variable its data-sharing attribute.
pub const SHARING: [&str; 5] = ["shared", "private", "firstprivate", "lastprivate", "reduction"];

/// `omp_invalid_device`, the least number that OpenMP gives a meaning.
const LEAST_DEVICE: i128 = -2;

impl<'a> Sema<'a> {
    pub(super) fn check_restrictions(
        &mut self,
        directive: Directive<'a>,
        body: &'a Stmt,
    ) -> Result<()> {
        let (mut guarded, mut attributes) = (FxHashSet::default(), FxHashMap::default());
        for clause in &directive.pragma.clauses {
            let name = &*clause.name.text;
            for operand in directive.operands(clause) {
                match name {
                    "device" => self.check_at_least(LEAST_DEVICE, operand, name)?,
                    "num_teams" | "num_threads" | "thread_limit" | "collapse" => {
                        self.check_at_least(1, operand, name)?
                    }
                    "if" => {
                        guards_offloading(directive, clause)?;
                        self.unevaluated(|sema| sema.flag(operand))?;
                        if !guarded.insert(clause.modifiers.first().map(|word| &word.text)) {
                            return error(clause.name.span, "this construct already has an `if`");
                        }
                    }
                    // The library checks what it is handed, and reports all faults at once.
                    _ if SHARING.contains(&name)
                        && let Ok(id) = self.root_variable(operand) =>
                    {
                        if let Some(earlier) = attributes.insert(id, name)
                            && directive.pragma.name != "target"
                            && ![
                                ("firstprivate", "lastprivate"),
                                ("lastprivate", "firstprivate"),
                                ("reduction", "reduction"),
                            ]
                            .contains(&(earlier, name))
                        {
                            return error(
                                operand.span,
                                format!("this variable is already `{earlier}`"),
                            );
                        }
                        self.check_shared_item(operand, name)?;
                    }
                    _ => {}
                }
            }
        }
        if directive.pragma.is_loop() { self.check_loops(directive, body) } else { Ok(()) }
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
