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
    pub const fn loads_images_on_query(self) -> bool {
        matches!(self, Self::V22)
    }

    /// Whether the runtime understands ATTACH entries. If not, emitted code attaches pointers
    /// itself, with PTR_AND_OBJ.
    pub const fn has_attach_entries(self) -> bool {
        matches!(self, Self::V22)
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
