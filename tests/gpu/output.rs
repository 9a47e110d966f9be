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
            // The routines that a launch calls are the same for every device, and have other snapshots.
            let shown: Vec<_> = outcome
                .stdout
                .split("\n\n")
                .take_while(|part| !part.contains("define internal"))
                .collect();
            assert_snapshot("gpu", name, Some(Path::new(SAXPY)), &shown.join("\n\n"));
            Ok(())
        });
    }
    for source in c_files("tests/gpu/refused") {
        trials.add(format!("refused::{}", stem(&source)), move |_| refused(&source));
    }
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
