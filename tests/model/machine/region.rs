//! The code around a directive, written once for every [`Builder`]. A region's body calls back.

use std::cell::Cell;

use omp_map::abi::Signature;
use omp_map::clause::DirectiveKind;
use omp_map::emit::{self, Builder, Callee, Capture, Captures, DataRegion};
use omp_map::layout::Scalar::{self, Pointer};
use omp_map::plan::Plan;

/// The position of each operand that a region has captured, and what stands for it.
pub type Captured = Vec<(usize, Capture<u64>)>;

/// A region's body. It is told whether it runs as a kernel.
pub type Body<'a> = &'a dyn Fn(bool, Captured);

/// What the code of a directive calls back. The host plugin runs a kernel on the launching thread.
pub struct Callbacks<'a> {
    /// It gets the address of the kernel's parameters.
    pub kernel: &'a dyn Fn(*const u64),
    pub body: Body<'a>,
}

thread_local! {
    static CALLBACKS: Cell<*const Callbacks<'static>> = const { Cell::new(std::ptr::null()) };
}

impl Callbacks<'_> {
    pub fn during(&self, directive: impl FnOnce()) {
        let outer = CALLBACKS.replace(std::ptr::from_ref(self).cast());
        directive();
        CALLBACKS.set(outer);
    }
}

/// What every kernel calls.
pub extern "C" fn enter_kernel(parameters: *const u64) {
    // SAFETY: `Callbacks::during` set it, and has not returned.
    (unsafe { &*CALLBACKS.get() }.kernel)(parameters);
}

/// A function that takes the address of some words.
#[derive(Clone, Copy)]
pub struct Function<'a> {
    pub plan: &'a Plan,
    /// The type of each variable that is a number or a pointer, by its operand's position.
    pub scalars: &'a [Option<Scalar>],
    pub part: Part,
}

#[derive(Clone, Copy)]
pub enum Part {
    /// The directive, whose operands the words are. A launch runs the kernel with this id.
    Directive(u64),
    /// The kernel, whose parameters they are.
    Kernel,
}

extern "C" fn call_body(is_kernel: u64, captures: *const [u64; 3], count: usize) {
    // SAFETY: `Function::call_body` stored that many.
    let captures = unsafe { std::slice::from_raw_parts(captures, count) };
    let decode = |&[position, is_value, word]: &[u64; 3]| {
        (
            position as usize,
            if is_value == 1 { Capture::Value(word) } else { Capture::Address(word) },
        )
    };
    // SAFETY: `Callbacks::during` set it, and has not returned.
    (unsafe { &*CALLBACKS.get() }.body)(is_kernel == 1, captures.iter().map(decode).collect());
}

impl Function<'_> {
    pub fn emit<B: Builder>(&self, builder: &B, words: B::Value) -> omp_map::Result<()> {
        let (plan, word) = (self.plan, |n: usize| builder.load(Scalar::U64, words, 8 * n as i32));
        let Part::Directive(kernel) = self.part else {
            let parameters: Vec<_> = (0..plan.kernel_parameters()).map(word).collect();
            return self.call_body(builder, &emit::kernel_captures(builder, plan, &parameters)?);
        };
        let typed = plan.operands().iter().enumerate();
        let operands: Vec<_> =
            typed.map(|(n, operand)| builder.narrow(word(n), operand.scalar)).collect();
        match plan.kind() {
            DirectiveKind::Target => {
                let kernel = builder.narrow(builder.int(kernel as i64), Pointer);
                emit::launch(builder, plan, &operands, kernel, |own| self.call_body(builder, own))
            }
            DirectiveKind::Data => {
                let region = DataRegion::begin(builder, plan, &operands)?;
                self.call_body(builder, &region.captures)?;
                region.end(builder)
            }
            _ => emit::standalone(builder, plan, &operands),
        }
    }

    fn call_body<B: Builder>(
        &self,
        builder: &B,
        captures: &Captures<B::Value>,
    ) -> omp_map::Result<()> {
        let encode = |(position, capture): (usize, Capture<B::Value>)| {
            let is_value = matches!(capture, Capture::Value(_));
            let scalar = if is_value { self.scalars[position].unwrap() } else { Pointer };
            assert!(
                builder.has_type(capture.into_inner(), scalar),
                "capture {position} is no {scalar:?}"
            );
            let word = builder.widen(capture.into_inner(), scalar);
            [builder.int(position as i64), builder.int(is_value.into()), word]
        };
        let words: Vec<_> = captures.iter().flat_map(encode).collect();
        let slot = builder.stack_slot(8 * words.len() as u32 + 8, 8);
        for (n, &word) in words.iter().enumerate() {
            builder.store(Scalar::U64, slot, 8 * n as i32, word);
        }
        let is_kernel = builder.int(matches!(self.part, Part::Kernel).into());
        builder.call(
            Callee::Address(builder.int(call_body as *const () as i64)),
            Signature { parameters: &[Scalar::I64, Pointer, Scalar::I64], result: None },
            &[is_kernel, slot, builder.int(words.len() as i64 / 3)],
        );
        builder.check()
    }
}
