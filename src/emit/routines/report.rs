//! Messages about a list item at run time.

use crate::abi::functions;
use crate::abi::structs::Slot;
use crate::emit::word::{Code, Word};
use crate::emit::{Builder, Routine};
use crate::layout::Scalar::Pointer;

/// Prints `file:line:column: error: 'expression' problem`, from `;expression;file;line;column;;`.
pub(super) fn report<'b, B: Builder>(name: &Word<'b, B>, problem: Word<'b, B>) {
    let builder = name.builder;
    let stream = builder.word(builder.symbol(functions::STDERR)).get(Slot(Pointer, 0));
    let print = |text| _ = builder.invoke(functions::FPUTS, &[text, stream]);
    let length = |field| builder.invoke(functions::STRCSPN, &[field, builder.c_string(";")]);
    let print_field = |field| {
        builder.invoke(functions::FWRITE, &[field, builder.number(1), length(field), stream])
    };

    let expression = *name + 1;
    builder.repeat_while(
        [expression + length(expression) + 1],
        |[field]| length(field),
        |[field]| {
            print_field(field);
            print(builder.c_string(":"));
            [field + length(field) + 1]
        },
    );
    print(builder.c_string(" error: '"));
    print_field(expression);
    print(builder.c_string("' "));
    print(problem);
    print(builder.c_string("\n"));
}

/// Reports, then aborts as the runtime does, but without losing buffered output.
pub(super) fn stop<'b, B: Builder>(name: &Word<'b, B>, problem: Word<'b, B>) {
    let builder = name.builder;
    builder.invoke(functions::FFLUSH, &[builder.number(0)]);
    builder.run(Routine::Report, &[*name, problem]);
    builder.invoke(functions::ABORT, &[]);
}
