//! The two code generators. Each turns the IR into a host object or a device image's code.

pub mod cranelift;
pub mod llvm;

use anyhow::{Result, bail};
use omp_map::clause::Variable;
use omp_map::device::{Arch, Global, Grid};
use omp_map::emit::{Capture, Captures};

use crate::ir::{self, Call, LocalId, Program, Region, Scalar, SymbolId, Temp, Value};

/// One compilation of a program.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    pub program: &'a Program,
    /// `None` for the host.
    pub device: Option<Arch>,
    pub optimize: bool,
}

impl<'a> Job<'a> {
    /// The symbols that this compilation defines.
    fn definitions(&self) -> Vec<SymbolId> {
        match self.device {
            Some(_) => self.program.device_symbols.clone(),
            None => (0..self.program.symbols.len())
                .map(SymbolId)
                .filter(|id| self.program.symbols[id.0].is_defined())
                .collect(),
        }
    }

    /// The name under which a symbol is defined, and whether it is visible outside.
    fn defined_name(&self, id: SymbolId) -> (String, bool) {
        let is_external = self.program.symbols[id.0].external_name.is_some();
        match (self.device, self.program.device_globals.get(&id)) {
            (Some(_), Some(Global::Direct(name))) => (name.clone(), true),
            (Some(_), _) => (self.program.private_name(id), false),
            (None, _) => (self.program.link_name(id), is_external),
        }
    }

    /// The pointer through which this compilation reaches a variable, if it must.
    fn reference_to(&self, id: SymbolId) -> Option<&'a str> {
        match (self.device, self.program.device_globals.get(&id)) {
            (Some(_), Some(Global::Reference(name))) => Some(name),
            _ => None,
        }
    }

    fn is_gpu(&self) -> bool {
        self.device.is_some_and(Arch::is_gpu)
    }

    /// The result of a call that depends only on where the code runs.
    fn known_result<B: Grid>(&self, call: &Call, code: &B) -> Result<Option<B::Value>> {
        let (Value::Address(callee, 0), [Scalar::I32]) = (call.callee, &call.signature.results[..])
        else {
            return Ok(None);
        };
        let int = |value| code.narrow(code.int(value), omp_map::layout::Scalar::I32);
        Ok(match self.program.symbols[callee.0].external_name.as_deref() {
            Some("omp_is_initial_device") => Some(int(self.device.is_none().into())),
            // The host plugin runs a kernel on one thread, whatever libomp would allow.
            Some("omp_get_thread_limit") if self.device == Some(Arch::HOST) => Some(int(1)),
            Some("omp_get_device_num") if self.device.is_some() => Some(code.device_number()?),
            _ => None,
        })
    }
}

/// What each local of a region starts as. `address_of` gives a `declare target` variable.
fn bind<V: Copy>(
    region: &Region,
    captures: &Captures<V>,
    mut address_of: impl FnMut(SymbolId) -> Result<V>,
) -> Result<Vec<(LocalId, Capture<V>)>> {
    let bind = |capture: &ir::Capture| {
        let bound = match (captures.get(&capture.variable), capture.symbol) {
            (Some(bound), _) => bound,
            (None, Some(symbol)) => Capture::Address(address_of(symbol)?),
            (None, None) => bail!("the plan does not give `{}` to its region", *capture.variable),
        };
        Ok((capture.local, bound))
    };
    region.captures.iter().map(bind).collect()
}

/// The temporaries that a `target data` region defines, with their values.
fn translations<V: Copy>(
    wanted: &[(Variable, Temp)],
    captures: &Captures<V>,
) -> Result<Vec<(Temp, V)>> {
    let translate = |(variable, temp): &(Variable, Temp)| match captures.get(variable) {
        Some(capture) => Ok((*temp, capture.into_inner())),
        None => bail!("the plan does not translate `{}`", **variable),
    };
    wanted.iter().map(translate).collect()
}
