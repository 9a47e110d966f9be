//! The Cranelift generator: symbols, data and the module as a whole.

mod body;
mod call;
mod offload;
mod x87;

use std::collections::hash_map::Entry;
use std::num::NonZeroUsize;

use anyhow::{Result, anyhow};
use cranelift_codegen::binemit::Reloc;
use cranelift_codegen::control::ControlPlane;
use cranelift_codegen::ir::{self as clif, AbiParam, UserFuncName, types};
use cranelift_codegen::isa::{self, OwnedTargetIsa, TargetIsa};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use cranelift_module::{DataDescription, FuncId, FuncOrDataId, Linkage, Module, ModuleReloc};
use cranelift_object::{ObjectBuilder, ObjectModule};
use omp_map::device::Image;
use omp_map::emit::Capture;
use rustc_hash::FxHashMap;

use super::Job;
use crate::ir::{Contents, Data, Function, Scalar, Signature, SymbolId};
use body::Body;
use call::lower_signature;

/// How many functions wait for the compiler's threads at most, which bounds memory.
const BATCH: usize = 256;

pub struct Generator<'a> {
    job: Job<'a>,
    module: ObjectModule,
    isa: OwnedTargetIsa,
    /// Symbols of other translation units are declared when they are first used.
    symbols: Vec<Option<FuncOrDataId>>,
    machine_code: FxHashMap<(Vec<u8>, Option<FuncId>), FuncId>,
    builder_context: FunctionBuilderContext,
    /// Functions that are translated and not yet compiled.
    pending: Vec<(FuncId, clif::Function)>,
    /// One for each thread.
    compilers: Vec<cranelift_codegen::Context>,
    /// If present, functions are printed here rather than compiled.
    listing: Option<String>,
}

/// Compiles to an object file.
pub fn object(job: Job, images: &[Image], threads: NonZeroUsize) -> Result<Vec<u8>> {
    Ok(Generator::run(job, images, threads, None)?.module.finish().emit()?)
}

/// Compiles to Cranelift's text form.
pub fn text(job: Job) -> Result<String> {
    Ok(Generator::run(job, &[], NonZeroUsize::MIN, Some(String::new()))?
        .listing
        .unwrap_or_default())
}

fn host_isa(optimize: bool) -> Result<OwnedTargetIsa> {
    let mut flags = settings::builder();
    flags.enable("is_pic")?;
    flags.set("opt_level", if optimize { "speed" } else { "none" })?;
    flags.set("regalloc_algorithm", if optimize { "backtracking" } else { "single_pass" })?;
    flags.set("enable_verifier", if cfg!(debug_assertions) { "true" } else { "false" })?;
    flags.set("unwind_info", "false")?;
    Ok(isa::lookup(crate::HOST)?.finish(settings::Flags::new(flags))?)
}

fn scalar_type(scalar: Scalar) -> clif::Type {
    match scalar {
        Scalar::Flag | Scalar::I8 => types::I8,
        Scalar::I16 => types::I16,
        Scalar::I32 => types::I32,
        Scalar::I64 | Scalar::Pointer | Scalar::F80 => types::I64,
        Scalar::F32 => types::F32,
        Scalar::F64 => types::F64,
    }
}

impl<'a> Generator<'a> {
    fn run(
        job: Job<'a>,
        images: &[Image],
        threads: NonZeroUsize,
        listing: Option<String>,
    ) -> Result<Self> {
        let isa = host_isa(job.optimize)?;
        let object =
            ObjectBuilder::new(isa.clone(), "minicc", cranelift_module::default_libcall_names())?;
        let mut generator = Self {
            job,
            module: ObjectModule::new(object),
            isa,
            symbols: vec![None; job.program.symbols.len()],
            machine_code: FxHashMap::default(),
            builder_context: FunctionBuilderContext::new(),
            pending: Vec::new(),
            compilers: (0..threads.get().min(BATCH))
                .map(|_| cranelift_codegen::Context::new())
                .collect(),
            listing,
        };
        let definitions = job.definitions();
        for &id in &definitions {
            generator.declare_definition(id)?;
        }
        if job.device.is_some() {
            generator.define_kernels()?;
        }
        for id in definitions {
            match (&job.program.symbols[id.0].contents, generator.symbol(id, None)?) {
                (Contents::Function(signature, Some(code)), FuncOrDataId::Func(id)) => {
                    generator.define_function(id, signature, code)?
                }
                (Contents::Variable(Some(data)), FuncOrDataId::Data(id)) => {
                    generator.define_data(id, data)?
                }
                _ => {}
            }
        }
        if !images.is_empty() {
            generator.register(images)?;
        }
        generator.compile_pending()?;
        Ok(generator)
    }

    fn declare_definition(&mut self, id: SymbolId) -> Result<()> {
        let (name, is_exported) = self.job.defined_name(id);
        let linkage = if is_exported { Linkage::Export } else { Linkage::Local };
        self.symbols[id.0] = Some(match &self.job.program.symbols[id.0].contents {
            Contents::Function(signature, _) => FuncOrDataId::Func(self.module.declare_function(
                &name,
                linkage,
                &lower_signature(signature)?.signature,
            )?),
            Contents::Variable(data) => {
                let is_writable = data.as_ref().is_some_and(|data| !data.is_read_only);
                FuncOrDataId::Data(self.module.declare_data(&name, linkage, is_writable, false)?)
            }
        });
        Ok(())
    }

    /// A function of another translation unit takes its signature from `first_use`.
    fn symbol(&mut self, id: SymbolId, first_use: Option<&Signature>) -> Result<FuncOrDataId> {
        if let Some(known) = self.symbols[id.0] {
            return Ok(known);
        }
        let name = self.job.program.link_name(id);
        let declared = match (self.module.get_name(&name), &self.job.program.symbols[id.0].contents)
        {
            (Some(declared), _) => declared,
            (None, Contents::Function(signature, _)) => {
                let signature = lower_signature(first_use.unwrap_or(signature))?.signature;
                FuncOrDataId::Func(self.module.declare_function(
                    &name,
                    Linkage::Import,
                    &signature,
                )?)
            }
            (None, Contents::Variable(_)) => {
                FuncOrDataId::Data(self.module.declare_data(&name, Linkage::Import, true, false)?)
            }
        };
        Ok(*self.symbols[id.0].insert(declared))
    }

    /// A function of three words, given as bytes. Its last four can be a jump's distance to `tail`.
    fn machine_code(&mut self, bytes: Vec<u8>, tail: Option<FuncId>) -> Result<FuncId> {
        let slot = match self.machine_code.entry((bytes, tail)) {
            Entry::Occupied(known) => return Ok(*known.get()),
            Entry::Vacant(slot) => slot,
        };
        let (bytes, mut signature) = (&slot.key().0, self.module.make_signature());
        signature.params = vec![AbiParam::new(types::I64); 3];
        let id = self.module.declare_anonymous_function(&signature)?;
        let jump = tail.map(|tail| ModuleReloc {
            offset: bytes.len() as u32 - 4,
            kind: Reloc::X86CallPLTRel4,
            name: tail.into(),
            addend: -4,
        });
        self.module.define_function_bytes(id, 1, bytes, jump.as_slice())?;
        Ok(*slot.insert(id))
    }

    fn define_data(&mut self, id: cranelift_module::DataId, data: &Data) -> Result<()> {
        let mut description = DataDescription::new();
        description.set_align(data.align);
        if data.bytes.is_empty() && data.addresses.is_empty() {
            description.define_zeroinit(data.size as usize);
        } else {
            let mut bytes = data.bytes.clone();
            bytes.resize(data.size as usize, 0);
            description.define(bytes.into());
        }
        for (&offset, &(symbol, addend)) in &data.addresses {
            match self.symbol(symbol, None)? {
                FuncOrDataId::Func(function) => {
                    let function = self.module.declare_func_in_data(function, &mut description);
                    description.write_function_addr(offset as u32, function);
                }
                FuncOrDataId::Data(target) => {
                    let target = self.module.declare_data_in_data(target, &mut description);
                    description.write_data_addr(offset as u32, target, addend);
                }
            }
        }
        Ok(self.module.define_data(id, &description)?)
    }

    fn define_function(
        &mut self,
        id: FuncId,
        signature: &Signature,
        code: &'a Function,
    ) -> Result<()> {
        let sources = lower_signature(signature)?.sources;
        self.translate(id, |generator, builder, parameters| {
            let arguments = sources
                .iter()
                .zip(parameters)
                .map(|(&source, &value)| (code.parameters[source], Capture::Value(value)));
            Body::emit(generator, builder, code, arguments, false)
        })
    }

    /// Builds a declared function; `fill` starts in its entry block, and gets its parameters.
    fn translate(
        &mut self,
        id: FuncId,
        fill: impl FnOnce(&mut Self, &mut FunctionBuilder, &[clif::Value]) -> Result<()>,
    ) -> Result<()> {
        let signature = self.module.declarations().get_function_decl(id).signature.clone();
        let mut function =
            clif::Function::with_name_signature(UserFuncName::user(0, id.as_u32()), signature);
        let mut context = std::mem::take(&mut self.builder_context);
        let mut builder = FunctionBuilder::new(&mut function, &mut context);
        let entry = builder.create_block();
        builder.append_block_params_for_function_params(entry);
        builder.switch_to_block(entry);
        builder.seal_block(entry);
        let parameters = builder.block_params(entry).to_vec();
        fill(self, &mut builder, &parameters)?;
        builder.seal_all_blocks();
        builder.finalize(self.isa.frontend_config());
        self.builder_context = context;

        if let Some(listing) = &mut self.listing {
            cranelift_codegen::verify_function(&function, &*self.isa)?;
            let name = self.module.declarations().get_function_decl(id).linkage_name(id);
            listing.push_str(&format!("; {name}\n{function}\n"));
        } else {
            self.pending.push((id, function));
        }
        // A lone thread compiles each function while it is still in the cache.
        let batch = if self.compilers.len() == 1 { 1 } else { BATCH };
        if self.pending.len() >= batch { self.compile_pending() } else { Ok(()) }
    }

    /// Functions are defined in their order, so the object does not depend on the threads.
    fn compile_pending(&mut self) -> Result<()> {
        let share = self.pending.len().div_ceil(self.compilers.len()).max(1);
        let (isa, mut shares) =
            (&*self.isa, self.pending.chunks_mut(share).zip(&mut self.compilers));
        let run = |(functions, compiler): (&mut [_], &mut _)| -> Result<Vec<Compiled>> {
            functions
                .iter_mut()
                .map(|(id, function)| compile(isa, compiler, *id, function))
                .collect()
        };
        let compiled = std::thread::scope(|scope| {
            let own = shares.next();
            let others: Vec<_> = shares.map(|share| scope.spawn(move || run(share))).collect();
            let joined = others.into_iter().map(|thread| {
                thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            });
            own.map(run).into_iter().chain(joined).collect::<Result<Vec<_>>>()
        })?;
        self.pending.clear();
        for Compiled { id, align, code, relocations } in compiled.into_iter().flatten() {
            self.module.define_function_bytes(id, align, &code, &relocations)?;
        }
        Ok(())
    }
}

struct Compiled {
    id: FuncId,
    align: u64,
    code: Vec<u8>,
    relocations: Vec<ModuleReloc>,
}

fn compile(
    isa: &dyn TargetIsa,
    compiler: &mut cranelift_codegen::Context,
    id: FuncId,
    function: &mut clif::Function,
) -> Result<Compiled> {
    compiler.clear();
    std::mem::swap(&mut compiler.func, function);
    compiler
        .compile(isa, &mut ControlPlane::default())
        .map_err(|error| anyhow!("Cranelift failed: {:?}", error.inner))?;
    let buffer = &compiler.compiled_code().ok_or_else(|| anyhow!("Cranelift gave no code"))?.buffer;
    let relocations = buffer
        .relocs()
        .iter()
        .map(|relocation| ModuleReloc::from_mach_reloc(relocation, &compiler.func, id));
    Ok(Compiled {
        id,
        align: buffer.alignment.into(),
        code: buffer.data().to_vec(),
        relocations: relocations.collect(),
    })
}
