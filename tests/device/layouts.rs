//! Types that the host and a GPU lay out differently.

use omp_map::ErrorCode::LayoutMismatch;
use omp_map::device::check_same_layout;
use omp_map::layout::{CHAR, Field, INT, Record, TypeId, Types};

use crate::{arch, assert_refused};

/// A list whose nodes point to structs that AArch64 aligns by their unnamed bit-field.
fn list(types: &mut Types) -> TypeId {
    let flags = Record::structure("Flags").field("on", CHAR).with(Field::new("", INT).bits(3));
    let (flags, node) = (types.record(flags).unwrap(), types.declare("Node"));
    let [next, flags] = [node, flags].map(|ty| types.pointer_to(ty).unwrap());
    types
        .define(node, Record::structure("Node").field("next", next).field("flags", flags))
        .unwrap();
    node
}

#[test]
fn a_difference_behind_a_pointer_is_found() {
    let compare = |host: &str| {
        let host = host.parse().unwrap();
        let [mut host, mut gpu] =
            [&host, &arch("sm_90").triple(&host)].map(|triple| Types::new(triple).unwrap());
        let (on_host, on_gpu) = (list(&mut host), list(&mut gpu));
        check_same_layout((&host, on_host), (&gpu, on_gpu))
    };
    compare("x86_64-unknown-linux-gnu").unwrap();
    assert_refused(compare("aarch64-unknown-linux-gnu"), LayoutMismatch, "`Flags`");
}
