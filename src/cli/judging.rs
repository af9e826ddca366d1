//! The flags that `serve`, `check` and `audit` share.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, bail};

use super::project::{self, Project};
use crate::engine::{Config, Engine};
use crate::facts::{Gates, Profile, Target};
use crate::model::Version;
use crate::report::inert;
use crate::rules::Rule;

/// The longest chain of configuration files that extend one another. The limit also stops a cycle.
const MAX_EXTENSIONS: usize = 8;

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Judging")]
pub struct JudgingArgs {
    /// The configuration file [default for check and footprint: the nearest .anteroom.yaml]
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

    /// Kueue's version, such as 0.19 [default: the newest known]
    #[arg(long, env = "ANTEROOM_KUEUE_VERSION", value_name = "VERSION")]
    kueue_version: Option<Version>,

    /// Kubeflow Trainer's version, such as 2.3 [default: the newest known]
    #[arg(long, env = "ANTEROOM_TRAINER_VERSION", value_name = "VERSION")]
    trainer_version: Option<Version>,

    /// The feature gates of the operators, as A=true,B=false
    #[arg(long, env = "ANTEROOM_FEATURE_GATES", value_name = "GATES")]
    feature_gates: Option<Gates>,
}

impl JudgingArgs {
    /// An engine that knows what the flags and `--config` say, and nothing else about the cluster.
    pub fn engine(&self) -> anyhow::Result<Engine> {
        self.engine_with(self.config.as_deref())
    }

    /// Loads the project for a command that reads a repository, from `--config` or else the nearest configuration file.
    /// Commands that act for a cluster read only a file that was named.
    pub fn project(&self) -> anyhow::Result<Project> {
        let file = project::config_file(self.config.as_deref());
        Ok(Project::new(self.engine_with(file.as_deref())?, file.as_deref()))
    }

    fn engine_with(&self, file: Option<&Path>) -> anyhow::Result<Engine> {
        Ok(self.unconfigured_engine().configured(Arc::new(file.map(load).transpose()?.unwrap_or_default())))
    }

    /// An engine that knows only the flags.
    pub fn unconfigured_engine(&self) -> Engine {
        let told = Profile {
            kubernetes: self.kubernetes_version,
            kuberay: self.kuberay_version,
            jobset: self.jobset_version,
            kueue: self.kueue_version,
            trainer: self.trainer_version,
            gates: self.feature_gates.clone().unwrap_or_default(),
        };
        Engine { flags: told.clone(), target: Target { told, ..Target::default() }, ..Engine::default() }
    }
}

/// For the commands that only describe rules.
#[derive(clap::Args)]
pub struct SiteArgs {
    /// The configuration file, for the site's own policies [default: the nearest .anteroom.yaml]
    #[arg(long, env = "ANTEROOM_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,
}

impl SiteArgs {
    pub fn rules(&self) -> anyhow::Result<Vec<&'static Rule>> {
        Ok(project::config_file(self.config.as_deref()).as_deref().map(load).transpose()?.unwrap_or_default().rules())
    }
}

fn load(path: &Path) -> anyhow::Result<Config> {
    load_with_bases(path, MAX_EXTENSIONS)
}

fn load_with_bases(path: &Path, extensions_left: usize) -> anyhow::Result<Config> {
    let name = inert(&path.to_string_lossy());
    let text = std::fs::read_to_string(path).with_context(|| format!("cannot read the configuration {name}"))?;
    let mut base = Config::default();
    if let Some(relative) = Config::base_path(&text).context(name.clone())? {
        let base_path = path.with_file_name(".").join(relative).components().collect::<PathBuf>();
        // Reading a pipe or a device might never end.
        if !base_path.is_file() {
            bail!("{name}: extends names {}, which is no file", inert(&base_path.to_string_lossy()));
        }
        if extensions_left == 0 {
            bail!("{name}: extends leads in a circle, or through more than {MAX_EXTENSIONS} files");
        }
        base = load_with_bases(&base_path, extensions_left - 1)?;
    }
    Config::parse_on_top_of(&text, base).context(name)
}
