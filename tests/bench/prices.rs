//! What an NVIDIA H200 charges, as measured with libomptarget 22 and driver 580.

use omp_map_tests::Counts;

/// Nanoseconds for each of the stand-in driver's counts. A sleeping wait also counts as a wait, and
/// pageable bytes as bytes.
const PRICES: [(&str, f64); 11] = [
    // One more small copy within a directive takes 1.9 µs.
    ("copies_in", 1_900.0),
    ("copies_out", 1_900.0),
    // A small copy with its wait takes 7.5 µs if that spins, and 18.5 µs if it sleeps.
    ("waits", 7_500.0 - 1_900.0),
    ("sleeping_waits", 18_500.0 - 7_500.0),
    // A launch with a wait that spins takes 9.7 µs.
    ("launches", 9_700.0 - 5_600.0),
    // One more copy back to pageable memory takes 20 µs with its wait.
    ("pageable_copies_out", 20_000.0 - 18_500.0),
    // Allocating and freeing 1 MiB takes 2 µs.
    ("allocations", 2_000.0),
    // Pinned memory moves 54 GB/s each way; pageable memory 10 in and 15 back.
    ("bytes_in", 1.0 / 54.0),
    ("bytes_out", 1.0 / 54.0),
    ("pageable_bytes_in", 1.0 / 10.0 - 1.0 / 54.0),
    ("pageable_bytes_out", 1.0 / 15.0 - 1.0 / 54.0),
];

/// Microseconds per step of Clang 22's programs on that GPU, against which the model is checked.
const CLANG: [(&str, u32); 11] = [
    ("flat_resident", 25),
    ("nested_members", 124),
    ("wide_struct", 91),
    ("pointer_members", 292),
    ("container_views", 202),
    ("mapper_update", 16_000),
    ("mapper_tree", 82_600),
    ("mapper_rows", 260_000),
    ("rows_by_hand", 13_300),
    ("nested_regions", 232),
    ("strided_columns", 3_110),
];

/// In nanoseconds.
pub fn of(counts: &Counts) -> f64 {
    PRICES.iter().map(|&(name, price)| counts[name] as f64 * price).sum()
}

/// In nanoseconds.
pub fn measured_with_clang(workload: &str) -> Option<f64> {
    CLANG.iter().find(|(name, _)| *name == workload).map(|&(_, time)| f64::from(time) * 1e3)
}
