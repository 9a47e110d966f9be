//! Function definitions.

use lang_c::ast::{Expression, FunctionDefinition, Identifier, StorageClassSpecifier};
use lang_c::span::{Node, Span};
use rustc_hash::FxHashMap;

use super::abi::Passing;
use super::declarator::{Declared, own_parameters};
use super::place::{Operand, Place};
use super::scope::{Storage, VariableId};
use super::statement::{Jumps, NamedLabel};
use super::types::{FunctionType, Kind, Type};
use super::{Expr, Sema, omp};
use crate::diagnostic::{Result, error, unsupported};
use crate::ir::{Contents, Function, Inst, LocalId, Scalar, SymbolId, Value};

/// The state of one function or target region.
#[derive(Default)]
pub struct Frame<'a> {
    pub name: &'a str,
    pub code: Function,
    pub jumps: Jumps,
    pub labels: FxHashMap<&'a str, NamedLabel>,
    /// The label of each `goto`, and the structured block that it leaves from.
    pub gotos: Vec<(&'a Node<Identifier>, usize)>,
    /// Each place that names a variable and is evaluated.
    pub uses: Vec<(VariableId, Span)>,
    /// Pointers to variable-length arrays. They are on the heap, since Cranelift's frames have a
    /// fixed size; each is freed when its declaration is reached again, and on return.
    pub heap_arrays: Vec<(LocalId, Span)>,
    /// Expressions that stand for an operand which was evaluated earlier.
    pub evaluated: FxHashMap<*const Expression, Operand>,
    pub omp: omp::FrameState<'a>,
    result: Option<Returned>,
}

#[derive(Clone)]
struct Returned {
    ty: Type,
    passing: Passing,
    scalars: Vec<Scalar>,
}

impl<'a> Sema<'a> {
    pub(super) fn declare_defined_function(
        &mut self,
        definition: &'a Node<FunctionDefinition>,
    ) -> Result<(SymbolId, Declared<'a>)> {
        let FunctionDefinition { specifiers, declarator, declarations, .. } = &definition.node;
        if let Some(declaration) = declarations.first() {
            return unsupported(declaration.span, "old-style parameter declarations");
        }
        let mut specifiers = self.declaration_specifiers(specifiers, definition.span)?;
        // Another translation unit may hold the external definition, and either one may be called.
        if specifiers.is_inline && specifiers.storage.is_none() {
            specifiers.storage = Some(&StorageClassSpecifier::Static);
        }
        let declared = self.declarator(&specifiers, declarator)?;
        if !matches!(declared.ty.kind, Kind::Function(_)) {
            return error(declared.span, "only a function can have a body");
        }
        let (_, symbol) = self.declare_linked(&declared, specifiers.storage)?;
        Ok((symbol, declared))
    }

    pub(super) fn function_definition(
        &mut self,
        definition: &'a Node<FunctionDefinition>,
    ) -> Result<()> {
        let (symbol, Declared { name, ty, span, .. }) =
            self.declare_defined_function(definition)?;
        let Kind::Function(id) = ty.kind else { return Ok(()) };
        let FunctionType { result, parameters, is_variadic, .. } = self.types.function(id).clone();
        if is_variadic {
            return unsupported(span, "defining a variadic function");
        }
        if self.program.symbols[symbol.0].is_defined() {
            return error(span, format!("`{name}` is defined twice"));
        }
        let convention = self.convention(result, &parameters, None, span)?;
        let scalars = convention.signature.results.clone();
        let result = Some(Returned { ty: result, passing: convention.result.clone(), scalars });
        let omp = omp::FrameState::of_function(&definition.node.statement);

        let body = self.in_frame(Frame { name, result, omp, ..Frame::default() }, |sema| {
            if let Passing::Memory = convention.result {
                sema.incoming(Scalar::Pointer);
            }
            let declarations = own_parameters(&definition.node.declarator);
            for (declaration, passing) in declarations.iter().zip(&convention.arguments) {
                let parameter = sema.parameter(declaration)?;
                sema.receive(&parameter, passing)?;
            }
            sema.statement(&definition.node.statement)
        })?;
        let symbol = &mut self.program.symbols[symbol.0];
        symbol.contents = Contents::Function(convention.signature, Some(body.code));
        symbol.span = self.source.span(span);
        Ok(())
    }

    /// Lowers a whole function or target region, and hands back its frame.
    pub(super) fn in_frame(
        &mut self,
        frame: Frame<'a>,
        lower: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<Frame<'a>> {
        let outer = std::mem::replace(&mut self.frame, frame);
        let outcome = self.scoped(lower).and_then(|()| self.finish_frame());
        let frame = std::mem::replace(&mut self.frame, outer);
        outcome.map(|()| frame)
    }

    /// Adds a parameter to the IR function.
    pub(super) fn incoming(&mut self, scalar: Scalar) -> LocalId {
        let local = self.frame.code.new_register(scalar);
        self.frame.code.parameters.push(local);
        local
    }

    fn receive(&mut self, parameter: &Declared<'a>, passing: &Passing) -> Result<()> {
        let Declared { name, ty, span, .. } = *parameter;
        let storage = match passing {
            Passing::Memory => Storage::Indirect(self.incoming(Scalar::Pointer)),
            Passing::Scalar(passed) if passed.scalar() == ty.scalar() => {
                let local = self.new_local(ty, span)?;
                self.frame.code.parameters.push(local);
                Storage::Local(local)
            }
            Passing::Scalar(passed) => {
                let (wide, local) = (self.incoming(Scalar::I32), self.new_local(ty, span)?);
                let value = self.frame.code.get(wide, Scalar::I32);
                let value = self.narrowed(value, *passed, ty);
                self.frame.code.set(local, value);
                Storage::Local(local)
            }
            Passing::Registers(scalars) => {
                let receive = |&scalar| {
                    let word = self.incoming(scalar);
                    self.frame.code.get(word, scalar)
                };
                let words: Vec<Value> = scalars.iter().map(receive).collect();
                let local = self.padded_local(ty, span)?;
                self.store_words(Operand { ty, place: Place::Local(local) }, &words, span)?;
                Storage::Local(local)
            }
        };
        if !name.is_empty() {
            self.declare_variable(name, ty, storage, span)?;
        }
        Ok(())
    }

    pub(super) fn return_statement(&mut self, value: Option<&'a Expr>, span: Span) -> Result<()> {
        let Some(Returned { ty, passing, .. }) = self.frame.result.clone() else {
            return error(span, "`return` is not inside a function");
        };
        let operand = value.map_or(Ok(Operand::VOID), |value| self.rvalue(value))?;
        let values = match (ty.kind, operand.ty.kind, &passing) {
            (Kind::Void, Kind::Void, _) => Vec::new(),
            (Kind::Void, ..) | (_, Kind::Void, _) => return self.mismatch(operand.ty, ty, span),
            (.., Passing::Memory) => {
                let address = self.frame.code.get(self.frame.code.parameters[0], Scalar::Pointer);
                let target = self.object_at(address, ty);
                self.assign(target, operand, span)?;
                vec![address]
            }
            _ => {
                let operand = self.passable(operand, ty, span)?;
                self.passed(operand, &passing, span)?
            }
        };
        self.frame.code.push(Inst::Return(values));
        Ok(())
    }

    fn finish_frame(&mut self) -> Result<()> {
        self.check_gotos()?;
        // A region must end in a return even if nothing reaches it, as it is also compiled inline.
        if !matches!(self.frame.code.insts.last(), Some(Inst::Return(_))) {
            // `main` returns 0 here. For any other function, using the result is undefined.
            let scalars = self.frame.result.iter().flat_map(|result| &result.scalars);
            let zeros = scalars.map(|&scalar| Value::number(scalar, 0)).collect();
            self.frame.code.push(Inst::Return(zeros));
        }
        if !self.frame.heap_arrays.is_empty() {
            self.free_heap_arrays_on_return();
        }
        Ok(())
    }

    /// Routes every return through one exit, which frees the arrays.
    fn free_heap_arrays_on_return(&mut self) {
        let arrays = std::mem::take(&mut self.frame.heap_arrays);
        let scalars = self.frame.result.take().map_or_else(Vec::new, |result| result.scalars);
        let code = &mut self.frame.code;
        let results: Vec<LocalId> =
            scalars.iter().map(|&scalar| code.new_register(scalar)).collect();
        let (body, exit) = (std::mem::take(&mut code.insts), code.new_label());
        for &(array, _) in &arrays {
            code.set(array, Value::NULL);
        }
        for inst in body {
            if let Inst::Return(values) = inst {
                results.iter().zip(values).for_each(|(&result, value)| code.set(result, value));
                code.jump(exit);
            } else {
                code.insts.push(inst);
            }
        }
        code.place(exit);
        for (array, span) in arrays {
            self.free_heap_array(array, span);
        }
        let code = &mut self.frame.code;
        let values = results
            .into_iter()
            .zip(scalars)
            .map(|(result, scalar)| code.get(result, scalar))
            .collect();
        code.push(Inst::Return(values));
    }

    fn free_heap_array(&mut self, array: LocalId, span: Span) {
        let pointer = self.frame.code.get(array, Scalar::Pointer);
        self.call_libc("free", &[pointer], &[], span);
    }

    /// Storage for an automatic variable of any complete type.
    pub(super) fn allocate(&mut self, ty: Type, span: Span) -> Result<Storage> {
        if !self.types.is_variable_length(ty) {
            return Ok(Storage::Local(self.new_local(ty, span)?));
        }
        let array = self.frame.code.new_register(Scalar::Pointer);
        self.frame.heap_arrays.push((array, span));
        self.free_heap_array(array, span);
        let arguments = [Value::size(self.types.align(ty).max(16)), self.size_of(ty, span)?];
        let pointer = self.call_libc("memalign", &arguments, &[Scalar::Pointer], span)[0];
        self.frame.code.set(array, pointer);
        Ok(Storage::Indirect(array))
    }
}
