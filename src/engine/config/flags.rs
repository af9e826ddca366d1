//! The configuration keys that replace command-line flags, so that a repository need not repeat the flags.

use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use super::Config;
use crate::facts::{Gates, Profile};
use crate::model::Format;
use crate::model::wording::quoted;

/// A configuration value that is parsed from a string, in the same syntax as its command-line flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Parsed<T>(T);

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Namespace(String);

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, expecting = "write a path, or a list of paths")]
pub(super) enum Paths {
    One(PathBuf),
    Several(Vec<PathBuf>),
}

impl Config {
    /// The versions and gates to judge against. A flag overrides the key of the same name.
    pub(in crate::engine) fn profile_under(&self, flags: &Profile) -> Profile {
        let gates = self.feature_gates.iter().map(|(gate, is_on)| (gate.0, *is_on));
        Profile {
            kubernetes: flags.kubernetes.or(self.kubernetes_version.map(|version| version.0)),
            kuberay: flags.kuberay.or(self.kuberay_version.map(|version| version.0)),
            jobset: flags.jobset.or(self.jobset_version.map(|version| version.0)),
            kueue: flags.kueue.or(self.kueue_version.map(|version| version.0)),
            trainer: flags.trainer.or(self.trainer_version.map(|version| version.0)),
            gates: Gates(gates.chain(flags.gates.0.clone()).collect()),
        }
    }

    /// The namespace of manifests that name none.
    pub fn namespace(&self) -> Option<&str> {
        self.namespace.as_ref().map(|Parsed(Namespace(name))| name.as_str())
    }

    pub fn exclude(&self) -> &[String] {
        &self.exclude
    }

    /// The paths in `clusterFrom`, which are relative to the configuration file's folder.
    pub fn cluster_from(&self) -> &[PathBuf] {
        match &self.cluster_from {
            None => &[],
            Some(Paths::One(path)) => std::slice::from_ref(path),
            Some(Paths::Several(paths)) => paths,
        }
    }
}

impl<'de, T: FromStr<Err: Display>> Deserialize<'de> for Parsed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // The value is read as a string, since an unquoted 1.30 would become 1.3 as a number.
        String::deserialize(deserializer)?.parse().map(Self).map_err(D::Error::custom)
    }
}

impl FromStr for Namespace {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match Format::Label.check(name) {
            Ok(()) => Ok(Self(name.to_owned())),
            Err(flaw) => Err(format!("the namespace {} {flaw}", quoted(name))),
        }
    }
}
