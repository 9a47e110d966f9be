//! Device constructs in code that runs on a device.
//!
//! OpenMP does not say what happens when a device reaches one. Here the device is the construct's
//! own: no clause is evaluated, nothing is mapped, and the statement runs where it stands.

use lang_c::span::Span;

use crate::diagnostic::Result;
use crate::ir::{Capture, Inst, Offload, Planned};
use crate::sema::Sema;
use crate::sema::scope::VariableId;
use crate::syntax::Directive;

impl<'a> Sema<'a> {
    /// Leaves the code since `start` to the host, and gives devices what `lower` emits instead.
    /// If they lack one of the variables that it `needs`, they stop there.
    pub(super) fn replace_on_devices(
        &mut self,
        start: usize,
        needs: impl IntoIterator<Item = VariableId>,
        span: Span,
        lower: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let host = self.frame.code.insts.split_off(start);
        if needs.into_iter().any(|id| self.is_host_global(id)) {
            self.call_libc("abort", &[], &[], span);
        } else {
            lower(self)?;
        }
        let device = self.frame.code.insts.split_off(start);
        self.frame.code.push(Inst::Either { host, device });
        Ok(())
    }

    /// Leaves the code since `start` to the host.
    pub(super) fn skip_on_devices(&mut self, start: usize) {
        let host = self.frame.code.insts.split_off(start);
        self.frame.code.push(Inst::Either { host, device: Vec::new() });
    }

    fn is_host_global(&self, id: VariableId) -> bool {
        let linked = self.linked.get(self.variables[id.0].name);
        linked.is_some_and(|&(global, _)| global == id) && self.declared(id).is_none()
    }

    /// Runs a region on the variables that it captures, or on copies of those that are private.
    pub(super) fn region_in_place(
        &mut self,
        directive: Directive<'a>,
        index: usize,
        captured: impl Iterator<Item = VariableId>,
    ) -> Result<()> {
        let (span, listed) =
            (directive.span, self.listed_in(directive, ["private", "firstprivate"]));
        let mapped = self.listed_in(directive, ["map", "lastprivate"]);
        let Planned { plan, region } = &self.program.directives[index];
        let is_copied = |(id, capture): (VariableId, &Capture)| {
            let is_listed = listed.contains(&id) && !mapped.contains(&id);
            (id, is_listed || plan.is_copied_per_thread(&capture.variable))
        };
        let captures = region.iter().flat_map(|region| &region.captures);
        let mut addresses = Vec::new();
        for (id, is_copied) in Vec::from_iter(captured.zip(captures).map(is_copied)) {
            let mut variable = self.variable(id);
            if is_copied {
                let storage = self.allocate(variable.ty, span)?;
                let copy = self.stored_in(storage, variable.ty);
                self.copy(copy, variable, span)?;
                variable = copy;
            }
            addresses.push(self.address(variable, span)?);
        }
        self.frame.code.push(Inst::Offload(Offload::InPlace { directive: index, addresses }));
        Ok(())
    }
}
