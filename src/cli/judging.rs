//! The flags that `serve`, `check` and `audit` share.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;

use crate::engine::{Config, Engine, SharedEngine};
use crate::model::target::{Gates, Profile};
use crate::model::{Target, Version};

/// The file's content is polled, since kubelet updates a ConfigMap volume by swapping a link above it.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Judging")]
pub struct JudgingArgs {
    /// The configuration file: mode, severities and Pod template defaults
    #[arg(long, env = "ANTEROOM_CONFIG", value_name = "FILE")]
    config: Option<PathBuf>,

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
        let config = self.config.as_deref().map(|path| parse(path, &read(path)?)).transpose()?;
        let told = Profile {
            kubernetes: self.kubernetes_version,
            kuberay: self.kuberay_version,
            jobset: self.jobset_version,
            gates: self.feature_gates.clone().unwrap_or_default(),
        };
        let target = Target { told, discovered: None };
        Ok(Engine { config: Arc::new(config.unwrap_or_default()), target, facts: Arc::default() })
    }

    /// Keeps `engine` on the newest good configuration, for ever. `on_error` is called once for each bad one.
    pub async fn follow_config(self, engine: SharedEngine, on_error: impl Fn()) {
        let Some(path) = self.config else { return };
        let (mut previous, mut handled) = (None, None);
        loop {
            let content = read(&path);
            let seen = Some(content.as_ref().cloned().map_err(ToString::to_string));
            // A file caught halfway through a write may well parse, so it must read the same twice.
            if seen == previous && seen != handled {
                handled.clone_from(&seen);
                match content.and_then(|text| parse(&path, &text)).map(Arc::new) {
                    Ok(config) if config == engine.load().config => {}
                    Ok(config) => {
                        engine.rcu(|engine| Engine { config: Arc::clone(&config), ..Engine::clone(engine) });
                        tracing::info!(file = %path.display(), "configuration reloaded");
                    }
                    Err(error) => {
                        tracing::error!(error = format!("{error:#}"), "keeping the last good configuration");
                        on_error();
                    }
                }
            }
            previous = seen;
            tokio::time::sleep(POLL_INTERVAL).await;
        }
    }
}

fn read(path: &Path) -> anyhow::Result<String> {
    std::fs::read_to_string(path).with_context(|| format!("cannot read the configuration {}", path.display()))
}

fn parse(path: &Path, text: &str) -> anyhow::Result<Config> {
    Config::parse(text).with_context(|| path.display().to_string())
}
