//! Compiles the runtime, which the library carries. Stable cargo cannot depend on another crate's
//! shared library, and would build it with the profile of whoever depends on this one.

use std::hash::{DefaultHasher, Hasher};
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

fn main() {
    println!("cargo::rerun-if-changed=src/runtime");
    if env::var_os("CARGO_FEATURE_LINK").is_none() {
        return;
    }
    let variable = |name| env::var_os(name).unwrap_or_else(|| panic!("cargo sets {name}"));
    let library = PathBuf::from(variable("OUT_DIR")).join("libomp_map_rt.so");
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args([
        "src/runtime/lib.rs",
        "--edition=2024",
        "--crate-type=cdylib",
        "--crate-name=omp_map_rt",
    ]);
    rustc.args(["--cap-lints=allow", "-Copt-level=3", "-Cpanic=abort", "-Cstrip=debuginfo"]);
    if variable("PROFILE") == "release" {
        // This takes twice as long, and makes a small directive 3% faster.
        rustc.args(["-Ccodegen-units=1", "-Clto"]);
    }
    rustc.arg("-Clink-arg=-Wl,-soname,libomp_map_rt.so").arg("--target").arg(variable("TARGET"));
    if let Some(linker) = env::var_os("RUSTC_LINKER") {
        rustc.arg("-C").arg(
            ["linker=".as_ref(), linker.as_os_str()].into_iter().collect::<std::ffi::OsString>(),
        );
    }
    let status = rustc.arg("-o").arg(&library).status().expect("rustc runs");
    assert!(status.success(), "the runtime does not compile");

    let mut hasher = DefaultHasher::new();
    hasher.write(&fs::read(&library).expect("rustc has written the library"));
    let version = variable("CARGO_PKG_VERSION");
    println!("cargo::rustc-env=OMP_MAP_RUNTIME_ID={}-{:016x}", version.display(), hasher.finish());
}
