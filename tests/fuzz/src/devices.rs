//! Device specifications. One that parses must print as text that selects the same devices.

#![no_main]

use omp_map::device::{Device, Selection};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(selection) = text.parse::<Selection>() else { return };
    let printed = selection.to_string();
    let again: Selection = printed.parse().unwrap_or_else(|error| panic!("{printed}: {error}"));
    assert_eq!(again.to_string(), printed);

    let device = |arch: &str| Device::new(arch, arch.parse().unwrap(), &target_lexicon::HOST);
    let devices = ["sm_90", "gfx90a", "host", "host"].map(device);
    assert_eq!(selection.matches(&devices), again.matches(&devices), "{printed}");
});
