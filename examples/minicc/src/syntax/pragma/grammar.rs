//! Which directives exist, and which clauses belong on them.

use super::Kind;

/// The constructs that combine, in the order in which they must be written.
pub const LEAVES: [&str; 7] = ["target", "teams", "distribute", "parallel", "for", "simd", "loop"];

/// Every other directive but `declare mapper`.
pub const DIRECTIVES: [(&str, Kind); 20] = [
    ("target data", Kind::TargetData),
    ("target enter data", Kind::EnterData),
    ("target exit data", Kind::ExitData),
    ("target update", Kind::Update),
    ("declare target", Kind::DeclareTarget),
    ("begin declare target", Kind::BeginDeclareTarget),
    ("end declare target", Kind::EndDeclareTarget),
    ("requires", Kind::Requires),
    ("atomic", Kind::Atomic),
    ("single", Kind::Exclusive),
    ("master", Kind::Exclusive),
    ("masked", Kind::Exclusive),
    ("critical", Kind::Exclusive),
    ("ordered", Kind::Exclusive),
    ("taskgroup", Kind::Exclusive),
    ("taskwait", Kind::Wait),
    ("taskyield", Kind::Wait),
    ("barrier", Kind::Wait),
    ("flush", Kind::Wait),
    ("nothing", Kind::Wait),
];

/// What stands between a clause's brackets.
#[derive(Clone, Copy, PartialEq)]
pub enum Arguments {
    None,
    Expression,
    List,
    Keyword,
    /// Anything: the clause orders or schedules work that minicc runs at once and in order.
    Unused,
}

/// Stands for `target` and the four data directives.
pub const ANY_TARGET: &str = "target *";

/// A clause's arguments, and the directives or leaves that take it.
pub fn clause(name: &str) -> Option<(Arguments, &'static [&'static str])> {
    use Arguments::{Expression, Keyword, List, None, Unused};
    Some(match name {
        "map" => (
            List,
            &["target", "target data", "target enter data", "target exit data", "declare mapper"],
        ),
        "to" => (List, &["target update", "declare target"]),
        "from" => (List, &["target update"]),
        "device" => (Expression, &[ANY_TARGET]),
        "if" => (Expression, &[ANY_TARGET, "teams", "parallel", "simd"]),
        "nowait" => (Unused, &[ANY_TARGET, "for", "single", "taskwait"]),
        "depend" => (Unused, &[ANY_TARGET, "taskwait"]),
        "priority" => (Unused, &[ANY_TARGET]),
        "defaultmap" => (Keyword, &["target"]),
        "is_device_ptr" | "has_device_addr" => (List, &["target"]),
        "use_device_ptr" | "use_device_addr" => (List, &["target data"]),
        "private" => {
            (List, &["target", "teams", "distribute", "parallel", "for", "simd", "loop", "single"])
        }
        "firstprivate" => (List, &["target", "teams", "distribute", "parallel", "for", "single"]),
        "lastprivate" => (List, &["distribute", "for", "simd", "loop"]),
        "shared" => (List, &["teams", "parallel"]),
        "default" => (Keyword, &["teams", "parallel"]),
        "reduction" => (List, &["teams", "parallel", "for", "simd", "loop"]),
        "collapse" => (Expression, &["distribute", "for", "simd", "loop"]),
        "num_teams" => (Expression, &["teams"]),
        "thread_limit" => (Expression, &["target", "teams"]),
        "num_threads" => (Expression, &["parallel"]),
        "proc_bind" => (Unused, &["parallel"]),
        "schedule" | "ordered" => (Unused, &["for"]),
        "dist_schedule" => (Unused, &["distribute"]),
        "order" => (Unused, &["distribute", "for", "simd", "loop"]),
        "bind" => (Unused, &["loop"]),
        "safelen" | "simdlen" | "aligned" | "nontemporal" => (Unused, &["simd"]),
        "hint" => (Unused, &["atomic", "critical"]),
        "fail" | "memscope" => (Unused, &["atomic"]),
        "read" | "write" | "update" | "capture" | "compare" | "weak" => (None, &["atomic"]),
        "seq_cst" | "acq_rel" | "acquire" | "release" | "relaxed" => (None, &["atomic", "flush"]),
        "enter" | "link" => (List, &["declare target"]),
        "device_type" => (Keyword, &["declare target", "begin declare target"]),
        "unified_shared_memory"
        | "unified_address"
        | "dynamic_allocators"
        | "reverse_offload"
        | "self_maps" => (None, &["requires"]),
        "atomic_default_mem_order" => (Unused, &["requires"]),
        _ => return Option::None,
    })
}

/// Whether a directive may have the clause more than once.
pub fn repeats(name: &str, arguments: Arguments) -> bool {
    arguments == Arguments::List || matches!(name, "if" | "defaultmap" | "depend" | "aligned")
}
