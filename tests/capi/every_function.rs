//! Calls every function of the header with null pointers and with bad ids.

use std::{fs, ptr};

use libloading::Library;
use omp_map::ErrorCode::{ForeignId, NullArgument};
use omp_map_tests::Result;

use crate::installed;

/// No function takes more words, and one that takes fewer ignores the rest. An error starts with
/// its code.
type Function = extern "C" fn(u64, u64, u64, u64, u64, u64, u64, u64) -> *const u32;

/// The name and parameters of each function.
fn declarations(header: &str) -> impl Iterator<Item = (&str, Vec<&str>)> {
    header.split("\nOmpMapStatus ").skip(1).map(|text| {
        let (name, rest) = text.split_once('(').expect("a parameter list");
        (name, rest.split(')').next().unwrap_or_default().split(',').map(str::trim).collect())
    })
}

#[test]
fn null_pointers_and_bad_ids_are_errors() -> Result {
    let header = fs::read_to_string(installed("llvm", "include/omp_map.h"))?;
    // SAFETY: it is this project's library.
    let library = unsafe { Library::new(installed("llvm", "lib/libomp_map.so")) }?;
    let call = |name: &str, words: &[u64]| -> Result<Option<u32>> {
        let [a, b, c, d, e, f, g, h] = std::array::from_fn(|at| *words.get(at).unwrap_or(&0));
        // SAFETY: every parameter is an integer or a pointer, and an error outlives its call.
        Ok(unsafe { library.get::<Function>(name.as_bytes())?(a, b, c, d, e, f, g, h).as_ref() }
            .copied())
    };
    let mut context = 0;
    assert_eq!(call("omp_map_context_new", &[&raw mut context as u64])?, None);

    let is_id = |parameter: &str| {
        let ty = parameter.split(' ').next().unwrap_or_default();
        let names_something =
            ty == "OmpMapId" || header.contains(&format!("typedef OmpMapId {ty};"));
        names_something && !parameter.contains('*')
    };
    let (mut zeros, mut with_ids) = ([0u64; 32], 0);
    for (name, parameters) in declarations(&header) {
        assert_eq!(call(name, &[])?, Some(NullArgument as u32), "{name} with no context");
        if parameters.len() == 1 {
            continue;
        }
        assert!(call(name, &[context])?.is_some(), "{name} with only zeros");

        // A handle of LLVM's cannot be made up.
        let takes_handle = parameters
            .iter()
            .any(|parameter| parameter.starts_with("LLVM") && !parameter.contains('*'));
        if takes_handle || !parameters.iter().copied().any(is_id) {
            continue;
        }
        for bad in [13, 1 << 32, u64::MAX] {
            let mut words: Vec<_> = parameters
                .iter()
                .map(|parameter| match parameter {
                    _ if is_id(parameter) => bad,
                    _ if parameter.starts_with("OmpMapText") && !parameter.contains('*') => {
                        c"host".as_ptr() as u64
                    }
                    _ if parameter.contains('*') => ptr::from_mut(&mut zeros) as u64,
                    _ => 1,
                })
                .collect();
            words[0] = context;
            let code = call(name, &words)?;
            let expected = [ForeignId, NullArgument].map(|code| Some(code as u32));
            assert!(expected.contains(&code), "{name} with the id {bad:#x} gave {code:?}");
        }
        with_ids += 1;
    }
    assert!(with_ids > 50, "the header was not understood");
    assert_eq!(call("omp_map_context_free", &[context])?, None);
    Ok(())
}
