//! Every threshold, with the reason for it. Times are those of an NVIDIA H200.

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;

/// A larger block gets an allocation and copies of its own. Copying 1 MiB in, launching and copying
/// it back takes 357 µs from pageable memory and 87 µs from pinned memory, which pays for staging
/// it. For 256 MiB, one thread stages 7 GB/s where a direct copy moves 10.
pub const LARGE: usize = MIB;

/// The most bytes of small blocks that lie together, padding included. It fits in a window.
pub const SLAB: usize = 3 * MIB / 2;

/// Slabs are cut from allocations of this size, which is the unit in which CUDA maps memory.
pub const CHUNK: usize = 2 * MIB;

/// The most unused memory that a device keeps. Allocating and freeing takes 69 µs for 16 MiB, and
/// only 160 µs for 256 MiB, which is nothing beside copying that much.
pub const POOL: usize = 64 * MIB;

/// Once the holes in chunks come to this much more than half of the bytes in use, a directive's
/// blocks fill holes one by one rather than get a new chunk.
pub const HOLES: usize = 8 * MIB;

/// Slabs are then no longer than this, so that their survivors stay out of the holes that medium
/// blocks need. A mebibyte of small blocks then takes 16 transfers, at 1.9 µs each.
pub const SHORT_SLAB: usize = 64 * KIB;

/// The size of one pinned buffer, and the grain of the device addresses at which one starts.
pub const WINDOW: usize = 2 * MIB;
pub const WINDOW_GRAIN: usize = 256 * KIB;

/// How many windows one thread has on a device, which bounds its pinned memory.
pub const WINDOWS: usize = 8;

/// A transfer crosses a gap of up to this size where that is harmless. One more transfer costs
/// 1.9 µs, in which a GPU moves 100 KB; on the host plugin it costs as much as 4 KB.
pub const GAP: usize = 16 * KIB;

/// A run of fewer bytes than this is worth scattering or gathering.
pub const SHORT_RUN: usize = 16 * KIB;

/// So many short transfers cost more than one and a kernel: each is 1.9 µs, and a launch takes 2.2
/// µs longer than a copy does. Beside another kernel it is also a wait more, of 7.5 µs.
pub const TRANSFERS_PER_KERNEL: usize = 4;
pub const TRANSFERS_PER_KERNEL_AND_WAIT: usize = 8;

/// The longest row that one thread of the copying kernel takes, and the most rows for one team.
pub const THREAD_BYTES: usize = 256;
pub const TEAM_ROWS: usize = 512;

/// A large copy gets one staging thread for each of these, up to the most. Two threads move no
/// more than a direct copy; four move 26 GB/s in, and eight 34.
pub const BYTES_PER_STAGING_THREAD: usize = 4 * MIB;
pub const STAGING_THREADS: std::ops::RangeInclusive<usize> = 4..=8;

/// Working arrays for up to so many items are kept for the next directive.
pub const KEPT_ITEMS: usize = 1 << 16;

/// The profile compares no shorter item: it travels with others, and costs nothing of its own.
pub const COMPARED_BYTES: usize = KIB;

/// A needless copy is reported if it comes to this much, and to one in so many of all bytes moved.
pub const NOTABLE_BYTES: usize = 64 * KIB;
pub const NOTABLE_SHARE: usize = 100;

/// The most findings of one kind that are listed.
pub const FINDINGS: usize = 10;

/// These bound the profile's memory: its rows, the items of one row, and the ranges whose digests it
/// remembers, at about 50 bytes each.
pub const PROFILED_DIRECTIVES: usize = 4096;
pub const PROFILED_ITEMS: usize = 256;
pub const REMEMBERED_PARTS: usize = 1 << 20;
