//! The structs that a directive passes to the runtime. They are the same in every version.

use crate::layout::Scalar;

/// One field of a struct in memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Slot(pub Scalar, pub i32);

/// `ident_t`, a source location.
pub(crate) mod ident {
    use super::{Scalar::*, Slot};

    pub const SIZE: i32 = 24;
    /// Two `i32`: zero, and the flags.
    pub const FLAGS: Slot = Slot(U64, 0);
    pub const KMPC_FLAGS: i64 = 2 << 32;
    pub const RESERVED: Slot = Slot(U64, 8);
    /// `;file;function;line;column;;`
    pub const SOURCE: Slot = Slot(Pointer, 16);
}

/// `KernelArgsTy`, which the runtime writes to.
pub(crate) mod kernel_args {
    use super::{Scalar::*, Slot};

    pub const SIZE: u32 = 104;
    pub const VERSION: Slot = Slot(I32, 0);
    /// The version whose kernels take `dyn_ptr` as their first parameter.
    pub const CURRENT_VERSION: i64 = 3;
    pub const COUNT: Slot = Slot(I32, 4);
    /// Bases, begins, sizes, types and names.
    pub const ARRAYS: [Slot; 5] = [
        Slot(Pointer, 8),
        Slot(Pointer, 16),
        Slot(Pointer, 24),
        Slot(Pointer, 32),
        Slot(Pointer, 40),
    ];
    pub const TRIP_COUNT: Slot = Slot(U64, 56);
    /// Bit 0 is `nowait`.
    pub const FLAGS: Slot = Slot(U64, 64);
    pub const TEAMS: Slot = Slot(I32, 72);
    pub const THREADS: Slot = Slot(I32, 84);
    /// Mappers, the grid's other two dimensions, and dynamic group memory.
    pub const UNUSED: [Slot; 6] = [
        Slot(Pointer, 48),
        Slot(I32, 76),
        Slot(I32, 80),
        Slot(I32, 88),
        Slot(I32, 92),
        Slot(I32, 96),
    ];
    /// The number of teams of a region that is not a teams region.
    pub const NO_TEAMS: i64 = -1;
}

/// `__tgt_target_non_contig`, one dimension of a strided update.
pub(crate) mod dimension {
    use super::{Scalar::*, Slot};

    pub const SIZE: i32 = 24;
    /// In strides or in bytes, depending on the version, so only 0 is portable.
    pub const OFFSET: Slot = Slot(U64, 0);
    pub const COUNT: Slot = Slot(U64, 8);
    pub const STRIDE: Slot = Slot(U64, 16);
}

/// The most that the runtime will pad a block for.
pub(crate) const PADDED_ALIGN: i64 = 16;

/// OpenMP's number for the host. The runtime would take it for the default device.
pub(crate) const INITIAL_DEVICE: i64 = -1;

/// The size of a pointer that the runtime attaches.
pub const POINTER_BYTES: i64 = 8;
