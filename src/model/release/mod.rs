//! The operators, and the versions of their releases and of Kubernetes.

mod behaviours;

use std::fmt;
use std::str::FromStr;

pub use behaviours::Behaviour;

use super::wording::quoted;

/// A release. One given without a patch number stands for the newest patch of its minor version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version {
    pub major: u16,
    pub minor: u16,
    patch: u16,
}

const NEWEST_PATCH: u16 = u16::MAX;

impl Version {
    /// The first release of a minor version.
    pub const fn new(major: u16, minor: u16) -> Self {
        Self { major, minor, patch: 0 }
    }

    pub const fn with_patch(self, patch: u16) -> Self {
        Self { patch, ..self }
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("{} is not a version such as 1.7 or v1.7.0", quoted(.0))]
pub struct InvalidVersion(String);

/// Reads `1.7`, `v1.7.0`, and a vendor's `v1.34.3-gke.100`.
impl FromStr for Version {
    type Err = InvalidVersion;

    fn from_str(text: &str) -> Result<Self, InvalidVersion> {
        let release = text.strip_prefix('v').unwrap_or(text).split(['-', '+']).next().unwrap_or_default();
        match *release.split('.').map(str::parse).collect::<Result<Vec<u16>, _>>().unwrap_or_default() {
            [major, minor] => Ok(Self { major, minor, patch: NEWEST_PATCH }),
            [major, minor, patch] => Ok(Self { major, minor, patch }),
            _ => Err(InvalidVersion(text.to_owned())),
        }
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.patch {
            0 | NEWEST_PATCH => write!(formatter, "{}.{}", self.major, self.minor),
            patch => write!(formatter, "{}.{}.{patch}", self.major, self.minor),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    KubeRay,
    JobSet,
    Kueue,
    Trainer,
}

impl Operator {
    pub const ALL: [Self; 4] = [Self::KubeRay, Self::JobSet, Self::Kueue, Self::Trainer];

    pub const fn oldest(self) -> Version {
        match self {
            Self::KubeRay => Version::new(1, 4),
            Self::JobSet => Version::new(0, 9),
            Self::Kueue => Version::new(0, 14),
            Self::Trainer => Version::new(2, 3),
        }
    }

    pub const fn newest(self) -> Version {
        match self {
            Self::KubeRay => Version::new(1, 7).with_patch(NEWEST_PATCH),
            Self::JobSet => Version::new(0, 12).with_patch(NEWEST_PATCH),
            Self::Kueue => Version::new(0, 19).with_patch(NEWEST_PATCH),
            Self::Trainer => Version::new(2, 3).with_patch(NEWEST_PATCH),
        }
    }
}

impl fmt::Display for Operator {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, formatter)
    }
}

/// A release of an operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Release {
    pub operator: Operator,
    pub version: Version,
}

pub const fn kuberay(major: u16, minor: u16) -> Release {
    Release { operator: Operator::KubeRay, version: Version::new(major, minor) }
}

pub const fn jobset(major: u16, minor: u16) -> Release {
    Release { operator: Operator::JobSet, version: Version::new(major, minor) }
}

pub const fn kueue(major: u16, minor: u16) -> Release {
    Release { operator: Operator::Kueue, version: Version::new(major, minor) }
}

impl Release {
    pub const fn with_patch(self, patch: u16) -> Self {
        Self { version: self.version.with_patch(patch), ..self }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.operator, self.version)
    }
}
