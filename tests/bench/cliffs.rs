//! Ordinary programs that could easily be far slower than a twin that does as much.

use omp_map_tests::{Result, c_files, stem};

use crate::compilers::{Compiler, numbers};
use crate::table;

pub fn report(only: &str) -> Result {
    table::start("Cliffs", &["program", "time", "its plain twin", "ratio"]);
    for source in c_files("tests/bench/cliffs").iter().filter(|s| stem(s).contains(only)) {
        let [suspect, plain] = numbers(&Compiler::Llvm.build(source)?.run()?)?;
        let ratio = format!("{:.1}×", suspect / plain);
        table::row(&[&stem(source), &table::time(suspect), &table::time(plain), &ratio]);
    }
    Ok(())
}
