//! minicc's parser of `#pragma omp` lines. Its files are compiled in, since the whole of minicc
//! would bring two code generators with it.

#![no_main]
#![expect(dead_code, unused_imports, reason = "only the parser is called")]

#[path = "../../../examples/minicc/src/diagnostic.rs"]
mod diagnostic;

#[path = "../../../examples/minicc/src/syntax"]
mod syntax {
    mod lexer;
    mod literal;
    pub mod pragma;

    pub use lexer::Span;
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let line = format!("#pragma omp {text}");
    if let Ok(pragma) = syntax::pragma::parse(&line) {
        // Diagnostics cut the line at these spans.
        for name in pragma.clauses.iter().map(|clause| &clause.name) {
            assert!(line.get(name.span.start..name.span.end).is_some());
        }
    }
});
