//! A whole back end, which writes GNU C. It prints two functions that deep-copy an array of rows:
//!
//! ```c
//! struct Row { long len; double *values; };
//! #pragma omp declare mapper(struct Row r) map(r, r.values[0:r.len])
//!
//! void copy_in(struct Row *rows, long n) { #pragma omp target enter data map(to: rows[0:n]) }
//! void copy_out(struct Row *rows, long n) { #pragma omp target exit data map(from: rows[0:n]) }
//! ```

use std::cell::{Cell, RefCell};
use std::fmt::{self, Display};

use omp_map::Config;
use omp_map::abi::Signature;
use omp_map::clause::{BinaryOp, Directive, MapType, Mapper, Mappers};
use omp_map::emit::{self, Builder, Callee, Constant};
use omp_map::layout::{DOUBLE, LONG, Record, Scalar};

/// A C variable that holds one word.
#[derive(Clone, Copy)]
struct Word(usize);

impl Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}", self.0)
    }
}

fn c_type(scalar: Scalar) -> String {
    format!("{}int{}_t", if scalar.is_signed() { "" } else { "u" }, 8 * scalar.size())
}

fn list(items: impl IntoIterator<Item: Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The symbols of a C file with their definitions, each after those that it uses.
#[derive(Default)]
struct File(RefCell<Vec<(String, String)>>);

impl File {
    /// Adds the text that `define` makes from a C name for `symbol`, unless the file has it.
    fn once(&self, symbol: &str, define: impl FnOnce(&str) -> String) -> String {
        let name = format!("c_{}", symbol.replace('.', "_"));
        if self.0.borrow().iter().all(|(known, _)| *known != name) {
            let text = define(&name);
            self.0.borrow_mut().push((name.clone(), text));
        }
        name
    }

    /// A function that takes `count` words and returns one.
    fn function(
        &self,
        name: &str,
        count: usize,
        body: impl FnOnce(&Function, &[Word]) -> Word,
    ) -> String {
        let function = Function {
            file: self,
            words: count.into(),
            slots: RefCell::default(),
            code: RefCell::default(),
        };
        let parameters: Vec<_> = (0..count).map(Word).collect();
        let result = body(&function, &parameters);
        let parameters = list(parameters.iter().map(|word| format!("uint64_t {word}")));
        let (slots, code) = (function.slots.take(), function.code.take());
        format!("uint64_t {name}({parameters}) {{\n{slots}{code}return {result};\n}}")
    }
}

struct Function<'a> {
    file: &'a File,
    words: Cell<usize>,
    /// Declared ahead of the code, so that they last for the whole function.
    slots: RefCell<String>,
    code: RefCell<String>,
}

impl Function<'_> {
    fn line(&self, text: impl Display) {
        *self.code.borrow_mut() += &format!("{text}\n");
    }

    fn define(&self, value: impl Display) -> Word {
        let word = Word(self.words.replace(self.words.get() + 1));
        self.line(format!("uint64_t {word} = (uint64_t)({value});"));
        word
    }

    /// Copies all before it assigns any, since a loop may swap its variables.
    fn assign<const N: usize>(&self, variables: [Word; N], values: [Word; N]) {
        for (variable, value) in variables.into_iter().zip(values.map(|value| self.define(value))) {
            self.line(format!("{variable} = {value};"));
        }
    }
}

impl Builder for Function<'_> {
    type Value = Word;

    fn has_type(&self, _: Word, _: Scalar) -> bool {
        true
    }

    fn widen(&self, value: Word, scalar: Scalar) -> Word {
        self.define(format!("({}){value}", c_type(scalar)))
    }

    fn narrow(&self, word: Word, scalar: Scalar) -> Word {
        self.widen(word, scalar)
    }

    fn int(&self, value: i64) -> Word {
        self.define(format!("{value:#x}"))
    }

    fn binary(&self, op: BinaryOp, a: Word, b: Word) -> Word {
        use BinaryOp::{Below, Div, Less, LessOrEqual, Rem, Shr};
        self.define(match op {
            Below => format!("{a} < {b}"),
            Div | Rem | Shr | Less | LessOrEqual => format!("(int64_t){a} {op} (int64_t){b}"),
            _ => format!("{a} {op} {b}"),
        })
    }

    fn select(&self, condition: Word, then: Word, otherwise: Word) -> Word {
        self.define(format!("{condition} ? {then} : {otherwise}"))
    }

    fn load(&self, scalar: Scalar, address: Word, offset: i32) -> Word {
        self.define(format!("AT({}, {address} + {offset})", c_type(scalar)))
    }

    fn store(&self, scalar: Scalar, address: Word, offset: i32, word: Word) {
        self.line(format!("AT({}, {address} + {offset}) = {word};", c_type(scalar)));
    }

    fn stack_slot(&self, size: u32, align: u32) -> Word {
        let name = format!("slot{}", self.words.get());
        *self.slots.borrow_mut() += &format!("_Alignas({align}) char {name}[{size}];\n");
        self.define(name)
    }

    fn constant(&self, constant: &Constant) -> Word {
        self.define(self.file.once(constant.name(), |name| {
            let (align, bytes) = (Constant::ALIGN, list(constant.bytes()));
            format!("static _Alignas({align}) const uint8_t {name}[] = {{{bytes}}};")
        }))
    }

    fn symbol(&self, symbol: &str) -> Word {
        self.define(self.file.once(symbol, |name| format!("extern char {name}[] asm({symbol:?});")))
    }

    fn call(&self, callee: Callee<'_, Word>, signature: Signature<'_>, words: &[Word]) -> Word {
        let address = match callee {
            Callee::Symbol(name) => self.symbol(name),
            Callee::Address(address) => address,
        };
        let parameters = list(signature.parameters.iter().copied().map(c_type));
        let call = |result| format!("(({result} (*)({parameters})){address})({})", list(words));
        self.define(
            signature
                .result
                .map_or_else(|| call("void".into()) + ", 0", |result| call(c_type(result))),
        )
    }

    fn branch<const N: usize>(
        &self,
        condition: Word,
        mut arm: impl FnMut(bool) -> [Word; N],
    ) -> [Word; N] {
        let results = std::array::from_fn(|_| self.int(0));
        self.line(format!("if ({condition}) {{"));
        self.assign(results, arm(true));
        self.line("} else {");
        self.assign(results, arm(false));
        self.line("}");
        results
    }

    fn repeat<const N: usize>(
        &self,
        state: [Word; N],
        mut condition: impl FnMut([Word; N]) -> Word,
        mut body: impl FnMut([Word; N]) -> [Word; N],
    ) -> [Word; N] {
        let state = state.map(|first| self.define(first));
        self.line("for (;;) {");
        self.line(format!("if (!{}) break;", condition(state)));
        self.assign(state, body(state));
        self.line("}");
        state
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let config = Config::host();
    let mut types = config.types()?;
    let values = types.pointer_to(DOUBLE)?;
    let row = types.record(Record::structure("Row").field("len", LONG).field("values", values))?;
    let (rows, mut mapper, mut mappers) =
        (types.pointer_to(row)?, Mapper::new(row, "r"), Mappers::default());
    let r = mapper.variable();
    mapper.map(MapType::ToFrom, &r);
    mapper.map(MapType::ToFrom, r.field("values").section(0, r.field("len").value()));
    mappers.declare(mapper);

    let file = File::default();
    for (name, mut directive, direction) in [
        ("copy_in", Directive::enter_data(), MapType::To),
        ("copy_out", Directive::exit_data(), MapType::From),
    ] {
        let (rows, n) = (directive.value("rows", rows), directive.operand("n", Scalar::I64));
        let plan = config
            .planner(&types)
            .mappers(&mappers)
            .plan(directive.map(direction, rows.section(0, n)))?;
        file.once(name, |_| {
            file.function(name, 2, |function, operands| {
                emit::standalone(function, &plan, operands).expect("the operands fit the plan");
                function.int(0)
            })
        });
    }

    println!("#include <stdint.h>");
    println!(
        "#define AT(T, address) ((struct __attribute__((packed, may_alias)) {{ T x; }} *)(address))->x"
    );
    file.0.take().into_iter().for_each(|(_, text)| println!("\n{text}"));
    Ok(())
}
