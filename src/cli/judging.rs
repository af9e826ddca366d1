//! The flags that `serve`, `check` and `audit` share.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;

use crate::engine::{Config, Engine};
use crate::model::target::{Gates, Profile};
use crate::model::{Target, Version};
use crate::rules::Rule;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Judging")]
pub struct JudgingArgs {
    /// The configuration file: mode, severities, policies and Pod template defaults
    #[arg(long, env = "ANTEROOM_CONFIG", value_name = "FILE")]
    pub config: Option<PathBuf>,

    /// The cluster's version, such as 1.34 [default: deny only what every supported version refuses]
    #[arg(long, env = "ANTEROOM_KUBERNETES_VERSION", value_name = "VERSION")]
    kubernetes_version: Option<Version>,

    /// KubeRay's version, such as 1.7 [default: the newest known]
    #[arg(long, env = "ANTEROOM_KUBERAY_VERSION", value_name = "VERSION")]
    kuberay_version: Option<Version>,

    /// JobSet's version, such as 0.12 [default: the newest known]
    #[arg(long, env = "ANTEROOM_JOBSET_VERSION", value_name = "VERSION")]
    jobset_version: Option<Version>,

    /// The feature gates of both operators, as A=true,B=false
    #[arg(long, env = "ANTEROOM_FEATURE_GATES", value_name = "GATES")]
    feature_gates: Option<Gates>,
}

impl JudgingArgs {
    /// An engine that knows what the flags say, and nothing else about the cluster.
    pub fn engine(&self) -> anyhow::Result<Engine> {
        let config = self.config.as_deref().map(load).transpose()?;
        Ok(Engine { config: Arc::new(config.unwrap_or_default()), ..self.unconfigured_engine() })
    }

    /// The same, without reading the configuration file.
    pub fn unconfigured_engine(&self) -> Engine {
        let told = Profile {
            kubernetes: self.kubernetes_version,
            kuberay: self.kuberay_version,
            jobset: self.jobset_version,
            gates: self.feature_gates.clone().unwrap_or_default(),
        };
        Engine { target: Target { told, discovered: None }, ..Engine::default() }
    }
}

/// For the commands that only describe rules.
#[derive(clap::Args)]
pub struct SiteArgs {
    /// The configuration file, for the site's own policies
    #[arg(long, env = "ANTEROOM_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
}

impl SiteArgs {
    pub fn rules(&self) -> anyhow::Result<Vec<&'static Rule>> {
        Ok(self.config.as_deref().map(load).transpose()?.unwrap_or_default().rules())
    }
}

fn load(path: &Path) -> anyhow::Result<Config> {
    let text =
        std::fs::read_to_string(path).with_context(|| format!("cannot read the configuration {}", path.display()))?;
    Config::parse(&text).with_context(|| path.display().to_string())
}
