//! The paths that reviews are sent to, named as controller-runtime names them.

use crate::model::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    Mutate,
    Validate,
}

impl Phase {
    pub const ALL: [Self; 2] = [Self::Mutate, Self::Validate];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Mutate => "mutate",
            Self::Validate => "validate",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Route {
    pub phase: Phase,
    pub kind: Kind,
}

impl Route {
    pub fn all() -> impl Iterator<Item = Self> {
        let routes = Kind::ALL.into_iter().flat_map(|kind| Phase::ALL.map(|phase| Self { phase, kind }));
        routes.filter(|route| route.phase == Phase::Validate || route.kind.is_mutated())
    }

    /// For example `/validate-ray-io-v1-raycluster`.
    pub fn path(self) -> String {
        let Self { phase, kind } = self;
        format!(
            "/{}-{}-{}-{}",
            phase.name(),
            kind.group().replace('.', "-"),
            kind.version(),
            kind.name().to_lowercase()
        )
    }
}
