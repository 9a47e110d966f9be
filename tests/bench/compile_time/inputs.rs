//! Generated C files.

/// `count` functions, each with a `target` region of five items. The members vary, so that
/// neighbouring directives cannot share a plan.
pub fn functions(count: usize) -> String {
    let members = list((0..32).map(|index| format!("m{index}")));
    let mut text = format!("struct S {{ double {members}; double *p; }};\n");
    for index in 0..count {
        let (a, b, c) = (index % 10, 10 + index / 10 % 10, 20 + index / 100 % 10);
        text += &format!(
            "void f{index}(struct S *s, double *x, int n) {{
#pragma omp target map(to: s->m{a}, s->m{b}, s->p[0:n]) map(from: s->m{c}) map(tofrom: x[0:n])
  s->m{c} = s->m{a};
}}
"
        );
    }
    text
}

/// One directive that lists `count` members. Their map types alternate, so that they stay apart.
pub fn members(count: usize) -> String {
    let members = list((0..count).map(|index| format!("m{index}")));
    let [even, odd] =
        [0, 1].map(|first| list((first..count).step_by(2).map(|i| format!("s->m{i}"))));
    format!(
        "struct S {{ double {members}; }};
void f(struct S *s) {{
#pragma omp target map(to: {even}) map(from: {odd})
  s->m1 = s->m0;
}}
"
    )
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
