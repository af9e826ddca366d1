//! The `extends` key, with which a repository's configuration file builds on the site's file.

use std::path::PathBuf;

use serde::Deserialize;
use serde_saphyr::Spanned;

use super::parse::read;
use super::{Config, InvalidConfig, Levels};

#[derive(Default, Deserialize)]
struct OnlyExtends {
    extends: Option<Spanned<PathBuf>>,
}

/// The value of `extends` in `text`, with its place.
pub(super) fn written_in(text: &str) -> Result<Option<Spanned<PathBuf>>, InvalidConfig> {
    Ok(read::<Option<OnlyExtends>>(text)?.unwrap_or_default().extends)
}

impl Config {
    /// The path of the file that `text` extends, relative to the folder that `text` was read from.
    pub fn base_path(text: &str) -> Result<Option<PathBuf>, InvalidConfig> {
        Ok(written_in(text)?.map(|path| path.value))
    }

    /// Merges this configuration over `base`. A list is appended to the list in `base`, a mapping overrides `base` key
    /// by key, and a single value replaces the value in `base`.
    pub(super) fn on_top_of(self, base: Self) -> Self {
        Self {
            extends: None,
            mode: self.mode.or(base.mode),
            rules: Levels(joined(base.rules.0, self.rules.0)),
            namespaces: joined(base.namespaces, self.namespaces),
            defaults: joined(base.defaults, self.defaults),
            policies: joined(base.policies, self.policies),
            exceptions: joined(base.exceptions, self.exceptions),
            controllers: self.controllers.or(base.controllers),
            kubernetes_version: self.kubernetes_version.or(base.kubernetes_version),
            kuberay_version: self.kuberay_version.or(base.kuberay_version),
            jobset_version: self.jobset_version.or(base.jobset_version),
            kueue_version: self.kueue_version.or(base.kueue_version),
            trainer_version: self.trainer_version.or(base.trainer_version),
            feature_gates: joined(base.feature_gates, self.feature_gates),
            namespace: self.namespace.or(base.namespace),
            // `exclude` and `cluster_from` are not inherited, since their paths are relative to their own file's
            // folder.
            exclude: self.exclude,
            cluster_from: self.cluster_from,
        }
    }
}

fn joined<C: IntoIterator + Extend<C::Item>>(mut first: C, second: C) -> C {
    first.extend(second);
    first
}
