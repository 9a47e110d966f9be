//! The system's preprocessor and linker, and where LLVM's OpenMP runtime is installed.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, bail};

use crate::options::Options;
use crate::syntax::{KNOWN_NAME, RESPELLINGS};

/// OpenMP 5.2.
const OPENMP_VERSION: &str = "202111";

/// LLVM's `omp.h` defines two `omp_is_initial_device`s with `declare variant` when it sees `_OPENMP`.
/// It lacks `omp_initial_device`, and the runtime would take OpenMP's -1 for the default device.
const OMP_H: &str = r#"#pragma push_macro("_OPENMP")
#undef _OPENMP
#include "llvm-omp.h"
#pragma pop_macro("_OPENMP")
#define omp_initial_device omp_get_initial_device()
"#;

const NO_OMP_H: &str = "#error LLVM's omp.h is missing (on Debian: apt install libomp-22-dev)\n";

/// The first of LLVM 22's library folders that holds `file`. Asking LLVM takes longer than looking.
fn find_in_llvm(file: &str) -> Option<PathBuf> {
    let usual = [
        "/usr/lib/llvm-22/lib",
        "/usr/lib64/llvm22/lib64",
        "/usr/lib64",
        "/usr/lib",
        "/usr/local/lib",
    ];
    let asked = ["llvm-config-22", "llvm-config"].into_iter().filter_map(|program| {
        let folder = Command::new(program).arg("--libdir").output().ok()?.stdout;
        Some(PathBuf::from(String::from_utf8(folder).ok()?.trim_end()))
    });
    usual
        .into_iter()
        .map(PathBuf::from)
        .chain(asked)
        .map(|folder| folder.join(file))
        .find(|path| path.exists())
}

/// A path that no program takes for an option or a response file.
fn plain(path: &Path) -> PathBuf {
    let is_odd = matches!(path.as_os_str().as_encoded_bytes(), [b'-' | b'@', ..]);
    if is_odd { Path::new(".").join(path) } else { path.to_owned() }
}

fn joined(option: &str, value: impl AsRef<std::ffi::OsStr>) -> OsString {
    [option.as_ref(), value.as_ref()].into_iter().collect()
}

/// Runs `cc`, whose own messages go to standard error, and returns its standard output.
fn run_cc(command: &mut Command, step: &str) -> Result<Vec<u8>> {
    let output = command.stderr(Stdio::inherit()).output().map_err(|error| {
        anyhow!("cannot run `cc`: {error}; install a C compiler (on Debian: apt install gcc)")
    })?;
    if !output.status.success() {
        bail!("{step} failed");
    }
    Ok(output.stdout)
}

pub fn preprocess(options: &Options, scratch: &Path) -> Result<Vec<u8>> {
    fs::File::open(&options.input)
        .with_context(|| format!("cannot read {}", options.input.display()))?;
    // LLVM's omp.h must hide GCC's, while the rest of LLVM's headers must not.
    let header = find_in_llvm("clang/22/include/omp.h");
    fs::write(scratch.join("omp.h"), if header.is_some() { OMP_H } else { NO_OMP_H })?;
    if let Some(header) = header {
        std::os::unix::fs::symlink(header, scratch.join("llvm-omp.h"))?;
    }

    let mut cc = Command::new("cc");
    // With -fopenmp, macros expand inside directives.
    cc.args(["-E", "-std=gnu17", "-fopenmp", "-U_OPENMP", &format!("-D_OPENMP={OPENMP_VERSION}")]);
    cc.args(["-U__SIZEOF_INT128__", "-D__STDC_NO_ATOMICS__", "-D__minicc__"]);
    cc.args(RESPELLINGS.map(|definition| joined("-D", definition)));
    cc.args(options.definitions.iter().map(|definition| joined("-D", definition)));
    cc.args(options.include_folders.iter().map(|folder| joined("-I", plain(folder))));
    cc.arg("-isystem").arg(scratch).args(["-x", "c"]).arg(plain(&options.input));
    let text = run_cc(&mut cc, "preprocessing")?;

    // It does so only in directives that it knows. For the newer spellings, run it again with the
    // name of one in front, which `Source` takes out.
    let is_used = |name: &&str| {
        memchr::memmem::find(&text, format!("#pragma omp {name}").as_bytes()).is_some()
    };
    let spellings = [
        "target_data",
        "target_enter_data",
        "target_exit_data",
        "target_update",
        "declare_mapper",
        "declare_target",
    ];
    let definitions: Vec<_> = spellings
        .into_iter()
        .filter(is_used)
        .map(|name| format!("-D{name}={KNOWN_NAME}{name}"))
        .collect();
    if definitions.is_empty() {
        Ok(text)
    } else {
        run_cc(cc.arg("-w").args(definitions), "preprocessing")
    }
}

/// The folders to search for libraries, among which are those of the OpenMP runtime.
pub fn library_folders(options: &Options) -> Result<Vec<PathBuf>> {
    let mut folders =
        options.library_folders.iter().map(std::path::absolute).collect::<Result<Vec<_>, _>>()?;
    for (library, package) in
        [("libomptarget.so", "liboffload-22-dev"), ("libomp.so", "libomp-22-dev")]
    {
        if !folders.iter().any(|folder| folder.join(library).exists()) {
            let found = find_in_llvm(library).with_context(|| {
                format!("cannot find {library}; install it (on Debian: apt install {package}) or name its folder with -L")
            })?;
            folders.extend(found.parent().map(Path::to_owned));
        }
    }
    Ok(folders)
}

/// Links an executable that finds its libraries without `LD_LIBRARY_PATH`.
pub fn link(options: &Options, object: &Path, executable: &Path) -> Result<()> {
    let mut cc = Command::new("cc");
    cc.arg(object).args(options.objects.iter().map(|path| plain(path))).arg("-o").arg(executable);
    for folder in library_folders(options)? {
        cc.arg(joined("-L", &folder)).args(["-Xlinker", "-rpath", "-Xlinker"]).arg(folder);
    }
    cc.args(options.libraries.iter().map(|library| joined("-l", library)));
    // Otherwise GNU ld reads all of libLLVM, which libomptarget needs, to check it.
    cc.arg("-Wl,--allow-shlib-undefined");
    // Kernels on the host plugin take libm from the program, which may not use it itself.
    cc.args(["-Wl,--as-needed", "-lomptarget", "-lomp", "-Wl,--no-as-needed", "-lm"]);
    run_cc(&mut cc, "linking").map(drop)
}
