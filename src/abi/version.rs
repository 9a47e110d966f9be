//! The releases of libomptarget, and how they differ.

use std::fmt;
use std::str::FromStr;

use crate::error::{Error, error};

/// The release of libomptarget that emitted code will run on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum RuntimeVersion {
    /// LLVM 19.
    V19 = 19,
    /// LLVM 22.
    #[default]
    V22 = 22,
}

impl RuntimeVersion {
    /// Every supported release, newest first.
    pub const ALL: [Self; 2] = [Self::V22, Self::V19];

    /// LLVM's major version.
    pub const fn number(self) -> u32 {
        self as u32
    }

    /// Whether asking what is present makes the runtime load pending images, as a directive does.
    pub(crate) const fn loads_images_on_query(self) -> bool {
        matches!(self, Self::V22)
    }

    /// Whether it understands ATTACH entries.
    pub(crate) const fn has_attach_entries(self) -> bool {
        matches!(self, Self::V22)
    }

    /// This release alone, with no runtime of omp-map's in front of it.
    pub const fn stock(self) -> TargetRuntime {
        TargetRuntime { version: self, is_stock: true }
    }
}

/// What emitted code will run on. A [`RuntimeVersion`] converts to omp-map's runtime in front of
/// that libomptarget, and [`RuntimeVersion::stock`] gives libomptarget alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct TargetRuntime {
    /// The release of libomptarget.
    pub version: RuntimeVersion,
    /// Whether libomptarget keeps the data environment itself.
    pub is_stock: bool,
}

impl From<RuntimeVersion> for TargetRuntime {
    fn from(version: RuntimeVersion) -> Self {
        Self { version, is_stock: false }
    }
}

impl fmt::Display for TargetRuntime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let front = if self.is_stock { "the stock" } else { "omp-map's runtime on" };
        write!(f, "{front} libomptarget {}", self.version)
    }
}

impl fmt::Display for RuntimeVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.number().fmt(f)
    }
}

impl FromStr for RuntimeVersion {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::ALL.into_iter().find(|version| version.to_string() == text).ok_or_else(|| {
            let known = Self::ALL.map(|version| version.to_string()).join(" and ");
            error!(
                UnsupportedRuntime,
                "libomptarget `{text}` is not supported; the supported versions are {known}"
            )
        })
    }
}
