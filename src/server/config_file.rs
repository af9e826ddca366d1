//! The configuration file of a running server: loading it, following it, and saying which version is in force.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io, thread};

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use tokio::sync::watch;
use tracing::{error, info};

use crate::engine::config::{ConfigStatus, Fingerprint, RefusedConfig};
use crate::engine::{Config, SharedEngine};

/// The file's content is polled, since kubelet updates a ConfigMap volume by swapping a link above it.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// The file's text, or why it cannot be read.
type Content = Result<String, String>;

pub struct ConfigFile {
    path: Option<PathBuf>,
    /// What the file held when it was last loaded.
    loaded: Option<Content>,
    engine: SharedEngine,
    status: watch::Sender<ConfigStatus>,
    is_current: Gauge,
    errors: Counter,
}

impl ConfigFile {
    /// Configures `engine`. A bad file is an error unless `tolerates_bad`, and then the engine only warns: it cannot
    /// know which denials the site has turned off.
    pub fn open(path: Option<PathBuf>, engine: SharedEngine, tolerates_bad: bool) -> Result<Self, String> {
        let (status, is_current, errors) = Default::default();
        let mut file = Self { path: path.clone(), loaded: None, engine, status, is_current, errors };
        file.is_current.set(1);
        if let Some(Err(reason)) = path.map(|path| file.load(&path, read(&path))) {
            if !tolerates_bad {
                return Err(reason);
            }
            error!(
                error = reason,
                "starting without the configuration: denials are warnings, and no site default applies"
            );
            file.put_in_force(Config::warning_only());
        }
        Ok(file)
    }

    /// Keeps the engine on the newest good configuration, from a thread where a hung file system holds up nothing else.
    pub(super) fn follow(self, registry: &mut Registry) -> io::Result<watch::Receiver<ConfigStatus>> {
        registry.register("config_current", "Whether the configuration file is in force", self.is_current.clone());
        registry.register("config_reload_errors", "Configuration files that were refused", self.errors.clone());
        let status = self.status.subscribe();
        if let Some(path) = self.path.clone() {
            thread::Builder::new().name("configuration".into()).spawn(move || self.poll(&path))?;
        }
        Ok(status)
    }

    fn poll(mut self, path: &Path) {
        let mut previous = None;
        while !self.status.is_closed() {
            thread::sleep(POLL_INTERVAL);
            let content = read(path);
            // A file caught halfway through a write may well parse, so it must read the same twice.
            let is_settled = previous.replace(content.clone()).as_ref() == Some(&content);
            if is_settled && self.loaded.as_ref() != Some(&content) {
                match self.load(path, content) {
                    Ok(()) => info!(file = %path.display(), "configuration reloaded"),
                    Err(reason) => error!(error = reason, "keeping the last good configuration"),
                }
            }
        }
    }

    fn load(&mut self, path: &Path, content: Content) -> Result<(), String> {
        let fingerprint = content.as_deref().ok().map(Fingerprint::of);
        let parse = |text: &String| Config::parse(text).map_err(|error| format!("{}: {error}", path.display()));
        let outcome = content.as_ref().map_err(String::clone).and_then(parse).map(|config| self.put_in_force(config));
        self.loaded = Some(content);
        self.is_current.set(outcome.is_ok().into());
        self.errors.inc_by(outcome.is_err().into());
        self.status.send_modify(|status| match outcome.clone() {
            Ok(()) => *status = ConfigStatus { in_force: fingerprint, refused: None },
            Err(reason) => status.refused = Some(RefusedConfig { fingerprint, reason }),
        });
        outcome
    }

    fn put_in_force(&self, config: Config) {
        let config = Arc::new(config);
        self.engine.rcu(|engine| engine.configured(Arc::clone(&config)));
    }
}

fn read(path: &Path) -> Content {
    fs::read_to_string(path).map_err(|error| format!("cannot read the configuration {}: {error}", path.display()))
}
