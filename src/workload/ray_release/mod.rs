//! What differs between releases of Ray, and which of them a container will run.
//!
//! `tests/real_ray/update_release_table.py` makes `features.tsv` from the wheels. A feature is named `start --num-cpus` for a flag,
//! `DeploymentSchema.num_replicas` for an option of Serve, `pip.packages`, `uri https`, `accelerator NAME`,
//! `setting NAME`, `tpu NAME`, or as in `behaviours.tsv`.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

use crate::model::values::ray_version::{RayImage, RayVersion};

/// The first release that the table covers.
const OLDEST: RayVersion = RayVersion::new(2, 9, 0);

static FEATURES: LazyLock<BTreeMap<&str, Feature>> = LazyLock::new(|| {
    let mut features = BTreeMap::<_, Feature>::new();
    for line in include_str!("features.tsv").lines().filter(|line| !line.starts_with('#')) {
        let mut columns = line.split('\t');
        let mut next = || columns.next().unwrap_or_default();
        let (name, kind, first, until) = (next(), next(), RayVersion::parse(next()), RayVersion::parse(next()));
        let span = Span { kind, first: first.expect("the script writes a first release"), until };
        features.entry(name).or_default().spans.push(span);
    }
    features
});

static FLAGS: LazyLock<BTreeMap<&str, &Feature>> = LazyLock::new(|| Feature::under("start --").collect());

/// The last release that the table covers.
pub static NEWEST: LazyLock<RayVersion> = LazyLock::new(|| FEATURES["newest"].spans[0].first);

/// A flag, option or behaviour that some releases of Ray have. It displays as their range: `Ray 2.45.0 and later`.
#[derive(Debug, Default)]
pub struct Feature {
    spans: Vec<Span>,
}

#[derive(Debug)]
struct Span {
    /// For a flag, the kind of value that it takes, or `switch` if it takes none.
    kind: &'static str,
    first: RayVersion,
    until: Option<RayVersion>,
}

impl Feature {
    /// `None` if no release has it.
    pub fn named(name: &str) -> Option<&'static Self> {
        FEATURES.get(name)
    }

    /// The flag of `ray start` that has this name after its hyphens.
    pub fn flag(name: &str) -> Option<&'static Self> {
        FLAGS.get(name).copied()
    }

    /// The features whose names start with `prefix`, each by the rest of its name.
    pub fn under(prefix: &str) -> impl Iterator<Item = (&'static str, &'static Self)> + Clone {
        let following = FEATURES.range::<str, _>((std::ops::Bound::Included(prefix), std::ops::Bound::Unbounded));
        following.map_while(move |(name, feature)| Some((name.strip_prefix(prefix)?, feature)))
    }

    /// The feature's kind in the likeliest version of `release`, or `None` if that version lacks the feature.
    pub fn kind_in(&self, release: RayRelease) -> Option<&'static str> {
        let version = release.version().unwrap_or(*NEWEST).max(OLDEST);
        let span = self.spans.iter().find(|span| span.first <= version && span.until.is_none_or(|end| version < end));
        span.map(|span| span.kind)
    }

    pub fn is_in_every_release(&self) -> bool {
        matches!(self.spans[..], [Span { first: OLDEST, until: None, .. }])
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let first = self.spans.iter().map(|span| span.first).min().filter(|first| *first > OLDEST);
        let until = self.spans.iter().map(|span| span.until).collect::<Option<Vec<_>>>().unwrap_or_default();
        match (first, until.into_iter().max()) {
            (Some(first), Some(until)) => write!(formatter, "Ray from {first} and before {until}"),
            (Some(first), None) => write!(formatter, "Ray {first} and later"),
            (None, Some(until)) => write!(formatter, "Ray before {until}"),
            (None, None) => formatter.write_str("other releases of Ray"),
        }
    }
}

/// The Ray that a container will run. It displays as `Ray 2.52.0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RayRelease {
    /// The version comes from the tag of an official image.
    Known(RayVersion),
    /// The version comes from `rayVersion`, or from the tag of a mirrored or pinned image.
    Likely(RayVersion),
    Unknown,
}

impl RayRelease {
    pub fn of(image: &str, ray_version: &str) -> Self {
        // Overlong values are ignored, since this function runs once for every group.
        let [image, ray_version] = [image, ray_version].map(|text| if text.len() <= 512 { text } else { "" });
        if let Some(official) = RayImage::parse(image) {
            // Anyscale's images may hold a build that differs from the wheel.
            return if image.contains("anyscale/") { Self::Likely(official.ray) } else { Self::Known(official.ray) };
        }
        let mirrored = RayImage::parse_copy(image);
        mirrored.map(|image| image.ray).or_else(|| RayVersion::parse(ray_version)).map_or(Self::Unknown, Self::Likely)
    }

    pub fn version(self) -> Option<RayVersion> {
        match self {
            Self::Known(version) | Self::Likely(version) => Some(version),
            Self::Unknown => None,
        }
    }

    /// Whether the version is known and the table covers it, so that even the absence of a feature is certain.
    pub fn is_certain(self) -> bool {
        matches!(self, Self::Known(version) if (OLDEST..=*NEWEST).contains(&version))
    }

    /// Whether the release probably has `feature`. A release outside the table counts as the nearest one in it, and an
    /// unknown release counts as the newest.
    pub fn has(self, feature: &str) -> bool {
        Feature::named(feature).is_some_and(|feature| feature.kind_in(self).is_some())
    }

    /// Whether the answer of [`has`](Self::has) is certain.
    pub fn is_sure_of(self, feature: &str) -> bool {
        self.is_certain() || Feature::named(feature).is_some_and(Feature::is_in_every_release)
    }

    /// Lowers a known version to a likely one, for a container that may install another Ray before starting Ray.
    pub fn doubted(self) -> Self {
        self.version().map_or(Self::Unknown, Self::Likely)
    }
}

impl fmt::Display for RayRelease {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.version().filter(|version| *version <= *NEWEST) {
            Some(version) => write!(formatter, "Ray {version}"),
            None => write!(formatter, "Ray {} (the newest that anteroom knows)", *NEWEST),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_official_tag_makes_a_release_known() {
        let version = RayVersion::new(2, 46, 0);
        assert_eq!(RayRelease::of("rayproject/ray:2.46.0-gpu", "2.9.0"), RayRelease::Known(version));
        assert_eq!(RayRelease::of("example.com/rayproject/ray:2.46.0@sha256:ab", ""), RayRelease::Likely(version));
        assert_eq!(RayRelease::of("example.com/app:2.1.0", "2.46.0"), RayRelease::Likely(version));
        assert_eq!(RayRelease::of("anyscale/ray:2.46.0", ""), RayRelease::Likely(version));
        assert_eq!(RayRelease::of("rayproject/ray:nightly", ""), RayRelease::Unknown);
    }

    #[test]
    fn a_feature_is_certain_in_a_known_release_or_if_all_have_it() {
        let known = |minor| RayRelease::Known(RayVersion::new(2, minor, 0));
        assert_eq!(
            [known(8), known(46), known(52), known(999)].map(|ray| ray.has("start --storage")),
            [true, true, false, false]
        );
        assert_eq!(
            [known(8), known(52), known(999)].map(|ray| ray.is_sure_of("start --storage")),
            [false, true, false]
        );
        assert!(RayRelease::Unknown.is_sure_of("start --num-cpus") && !RayRelease::Unknown.is_sure_of("start --typo"));
        assert_eq!(Feature::named("start --cgroup-path").unwrap().to_string(), "Ray 2.45.0 and later");
        assert!(Feature::under("DeploymentSchema.").any(|(name, _)| name == "num_replicas"));
    }
}
