//! What minicc prints for GPUs: code and diagnostics.

use std::path::Path;

use omp_map_tests::{Result, assert_snapshot, c_files, minicc, run, stem};

use crate::Trials;

const SAXPY: &str = "tests/gpu/saxpy.c";

pub fn add(trials: &mut Trials) {
    let forms: [(&str, &[&str]); 5] = [
        ("launch", &["--emit=llvm-ir", "--offload-arch=sm_90", "--offload-arch=gfx90a"]),
        ("nvptx-ir", &["--emit=device-ir", "--offload-arch=sm_90", "-O2"]),
        ("amdgpu-ir", &["--emit=device-ir", "--offload-arch=gfx90a", "-O2"]),
        ("ptx", &["--emit=ptx", "-O2"]),
        ("gcn", &["--emit=gcn", "-O2"]),
    ];
    for (name, options) in forms {
        trials.add(format!("snapshots::{name}"), move |_| {
            let outcome = run(minicc().args(options).arg(SAXPY))?.success()?;
            let shown = without_copy_rows(outcome.stdout);
            assert_snapshot("gpu", name, Some(Path::new(SAXPY)), &shown);
            Ok(())
        });
    }
    for source in c_files("tests/gpu/refused") {
        trials.add(format!("refused::{}", stem(&source)), move |_| refused(&source));
    }
}

/// Leaves out the library's kernel, which comes first and would be most of each snapshot.
fn without_copy_rows(mut text: String) -> String {
    // In LLVM IR and PTX, in GCN, and in GCN's metadata.
    for (start, end) in [
        (" @omp_map_copy_rows_v1(", "\n}\n"),
        (".entry omp_map_copy_rows_v1(", "\n}\n"),
        ("\nomp_map_copy_rows_v1:", ".has_indirect_call, 0\n"),
        ("amdhsa.kernels:\n  -", ".wavefront_size: 64\n"),
    ] {
        if let Some((before, rest)) = text.split_once(start) {
            let (_, after) = rest.split_once(end).expect("the end of the kernel");
            text = format!("{before}{start} ...\n{after}");
        }
    }
    text
}

/// The host plugin takes the program, and each GPU refuses it in the same words.
fn refused(source: &Path) -> Result {
    let compile =
        |arch| run(minicc().args(["-c", "-o", "/dev/null", "--offload-arch", arch]).arg(source));
    compile("host")?.success()?;
    for arch in ["sm_90", "gfx90a"] {
        let outcome = compile(arch)?;
        outcome.require(outcome.status.code() == Some(1), "exit status 1")?;
        assert_snapshot(
            "gpu/refused",
            &stem(source),
            Some(source),
            &outcome.stderr.replace(arch, "ARCH"),
        );
    }
    Ok(())
}
