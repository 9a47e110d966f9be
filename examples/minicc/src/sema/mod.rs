//! Checks the syntax tree and lowers it to the IR, in one pass. A file gets another if a variable
//! proves to be `declare target` after a directive has named it.

mod abi;
mod builtin;
mod call;
mod constant;
mod declaration;
mod declarator;
mod expression;
mod function;
mod initializer;
mod omp;
mod operator;
mod place;
mod scope;
mod specifier;
mod statement;
mod types;

use lang_c::ast::{ExternalDeclaration, FunctionDefinition};
use lang_c::span::{Node, Span};
use rustc_hash::FxHashMap;

use crate::diagnostic::{Result, error};
use crate::ir::{Contents, Data, Program, Symbol, SymbolId, Value};
use crate::options::Backend;
use crate::syntax::{Source, Unit, literal};
use function::Frame;
pub use omp::Target;
use scope::{Scopes, Variable, VariableId};
use types::Types;

struct Sema<'a> {
    source: &'a Source,
    unit: &'a Unit,
    program: Program,
    types: Types,
    scopes: Scopes<'a>,
    variables: Vec<Variable<'a>>,
    /// Variables and functions with linkage, whichever scope declared them.
    linked: FxHashMap<&'a str, (VariableId, SymbolId)>,
    /// Variables at file scope that were declared without an initialiser.
    tentative: Vec<(VariableId, SymbolId)>,
    /// The function or target region being lowered. At file scope its code is thrown away.
    frame: Frame<'a>,
    /// Functions that system headers define. They are lowered only if something uses them.
    unused_definitions: FxHashMap<SymbolId, &'a Node<FunctionDefinition>>,
    used_definitions: Vec<&'a Node<FunctionDefinition>>,
    /// The name that the typedef being read will give to a struct without a tag, for messages.
    typedef_name: Option<&'a str>,
    strings: FxHashMap<Vec<u8>, SymbolId>,
    libc: FxHashMap<&'static str, SymbolId>,
    omp: omp::State,
    backend: Backend,
}

pub fn lower(source: &Source, unit: &Unit, target: Target) -> Result<Program> {
    let mut foreseen = omp::Foreseen::new();
    loop {
        let mut sema = Sema::new(source, unit, &target, foreseen);
        let outcome = sema.translation_unit();
        let reached = sema.imply_declare_target();
        if let Some(hindsight) = sema.hindsight() {
            foreseen = hindsight;
            continue;
        }
        outcome?;
        sema.select_device_code(&reached)?;
        return Ok(Program { layouts: sema.types.layouts, ..sema.program });
    }
}

impl<'a> Sema<'a> {
    fn new(source: &'a Source, unit: &'a Unit, target: &Target, foreseen: omp::Foreseen) -> Self {
        Sema {
            source,
            unit,
            program: target.empty_program(source),
            omp: omp::State::new(target, unit, foreseen),
            backend: target.backend,
            types: Types::new(target.layouts.clone()),
            scopes: Scopes::default(),
            variables: Vec::new(),
            linked: FxHashMap::default(),
            tentative: Vec::new(),
            frame: Frame::default(),
            unused_definitions: FxHashMap::default(),
            used_definitions: Vec::new(),
            typedef_name: None,
            strings: FxHashMap::default(),
            libc: FxHashMap::default(),
        }
    }

    /// Gives the first error, but goes on: a later `declare target` can cure one in a directive.
    fn translation_unit(&mut self) -> Result<()> {
        self.declare_builtins();
        let mut first = Ok(());
        for item in &self.unit.tree.0 {
            let in_system_header = self.source.position(item.span).in_system_header;
            let outcome = self.external_declaration(&item.node, in_system_header);
            // What minicc cannot declare stays undeclared, which matters only if the program uses it.
            if !in_system_header {
                first = first.and(outcome);
            }
        }
        while let Some(definition) = self.used_definitions.pop() {
            first = first.and(self.function_definition(definition));
        }
        first.and(self.complete_tentative_definitions())
    }

    fn external_declaration(&mut self, item: &'a ExternalDeclaration, lazily: bool) -> Result<()> {
        match item {
            ExternalDeclaration::Declaration(declaration) => self.declaration(declaration),
            ExternalDeclaration::StaticAssert(assertion) => self.static_assertion(assertion),
            ExternalDeclaration::FunctionDefinition(definition) if lazily => {
                let (symbol, _) = self.declare_defined_function(definition)?;
                self.unused_definitions.insert(symbol, definition);
                Ok(())
            }
            ExternalDeclaration::FunctionDefinition(definition) => {
                self.function_definition(definition)
            }
        }
    }

    fn add_symbol(&mut self, name: &str, contents: Contents, span: Span) -> SymbolId {
        let (name, span) = (literal::decode_identifiers(name), self.source.span(span));
        self.program.symbols.push(Symbol { name, external_name: None, contents, span });
        SymbolId(self.program.symbols.len() - 1)
    }

    fn add_data(&mut self, name: &str, data: Data, span: Span) -> SymbolId {
        self.add_symbol(name, Contents::Variable(Some(data)), span)
    }

    /// Runs `lower` for the types that it finds, and drops the code that it emits.
    fn unevaluated<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (insts, uses) = (self.frame.code.insts.len(), self.frame.uses.len());
        let result = lower(self);
        self.frame.code.insts.truncate(insts);
        self.frame.uses.truncate(uses);
        result
    }

    fn scoped<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.scopes.enter();
        let result = lower(self);
        self.scopes.leave();
        result
    }

    fn integer_constant(&mut self, expression: &'a Expr) -> Result<i128> {
        let (ty, value) = self.unevaluated(|sema| sema.integer(expression))?;
        match value.as_integer(ty.signedness()) {
            Some(constant) => Ok(constant),
            None => error(expression.span, "expected an integer constant"),
        }
    }

    fn natural_constant(&mut self, expression: &'a Expr) -> Result<u64> {
        let constant = self.integer_constant(expression)?;
        u64::try_from(constant).or_else(|_| error(expression.span, "this must not be negative"))
    }

    fn symbol_address(&mut self, symbol: SymbolId) -> Value {
        self.used_definitions.extend(self.unused_definitions.remove(&symbol));
        Value::Address(symbol, 0)
    }
}

type Expr = Node<lang_c::ast::Expression>;
