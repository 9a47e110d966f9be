//! The parser of directives, alone.

use minicc::syntax::pragma::{Operand, Pragma, parse};

/// Parses a directive and prints it again, with its pieces of C in angle brackets.
fn outline(directive: &str) -> String {
    let line = format!("#pragma omp {directive}");
    let Pragma { name, clauses, operands, .. } = match parse(&line) {
        Ok(pragma) => pragma,
        Err(faults) => return faults.0[0].message.clone(),
    };
    let clauses = clauses.iter().map(|clause| {
        let words = clause.modifiers.iter().chain(&clause.mapper).chain(&clause.keyword);
        let words = words.chain(clause.iterators.iter().map(|range| &range.variable.name));
        let words: Vec<&str> = words.map(|word| &*word.text).collect();
        format!(" {}({})", clause.name.text, words.join("|"))
    });
    let operands = operands.iter().map(|&(Operand::Expression(span) | Operand::Type(span))| {
        format!(" <{}>", &line[span.start..span.end])
    });
    std::iter::once(name).chain(clauses).chain(operands).collect()
}

#[test]
fn accepts_the_spellings_of_each_version() {
    for (written, expected) in [
        ("target map(always to: a), nowait", "target map(always|to) nowait() <a>"),
        ("target_enter_data map(to, close: a, b)", "target enter data map(to|close) <a> <b>"),
        (
            "target update to(mapper(m): s) if(target update: n)",
            "target update to(m) if(target update) <s> <n>",
        ),
        ("target map(a[c ? 1 : 2:f(x, y)])", "target map() <a[c ? 1 : 2:f(x, y)]>"),
        (
            "target if(c ? a : b) device(device_num: 1)",
            "target if() device(device_num) <c ? a : b> <1>",
        ),
        (
            "target map(iterator(long i = 0:n:2, j = 1:3), to: a[i])",
            "target map(to|i|j) <long> <0> <n> <2> <1> <3> <a[i]>",
        ),
        (
            "target teams loop reduction(&&: x) num_teams(1:8)",
            "target teams loop reduction(&&) num_teams() <x> <8>",
        ),
        ("declare mapper(deep: struct V v) map(v)", "declare mapper map() <struct V> <v>"),
        ("declare target (a, b)", "declare target enter() <a> <b>"),
    ] {
        assert_eq!(outline(written), expected);
    }
}

#[test]
fn names_what_it_refuses() {
    for (written, expected) in [
        ("taskloop", "minicc does not support `#pragma omp taskloop`"),
        ("target in_reduction(+: a)", "minicc does not support `in_reduction` on `target`"),
        ("target uses_allocators(mine)", "minicc does not support `mine` in `uses_allocators`"),
        ("target update map(a)", "`map` is not a clause of `target update`"),
        ("target device(1) device(2)", "`device` may appear only once"),
        ("target map(to: a[0:n)", "unmatched `)`"),
        ("target map(to: a", "this bracket is never closed"),
        ("target map(to: a,)", "expected an expression after this"),
        ("target map(to: a: b)", "unexpected second `:`"),
    ] {
        assert_eq!(outline(written), expected);
    }
}

#[test]
fn a_truncated_directive_is_never_a_panic() {
    let line =
        "#pragma omp target map(iterator(int é = 0:n), mapper(m), to: a[é ? 1 : 2:'\\'']) if(0)";
    let accepted = line.char_indices().filter(|&(end, _)| parse(&line[..end]).is_ok()).count();
    // After `target`, after the `map` clause, and after the space that follows each.
    assert_eq!(accepted, 4);
}
