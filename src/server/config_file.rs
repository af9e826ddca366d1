//! The configuration file of a running server: loading it, following it, and saying which version is in force.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io, thread};

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use tokio::sync::watch;
use tracing::{error, info, warn};

use super::readiness::Readiness;
use crate::engine::config::{ConfigStatus, Fingerprint, RefusedConfig, is_blank, parse_installed};
use crate::engine::{Config, SharedEngine};

/// How often the file is read. It is polled because the kubelet updates a ConfigMap volume by swapping a parent
/// symlink.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// The file's text, or why it cannot be read.
type Content = Result<String, String>;

/// Gives the text of the last good configuration that any replica has seen, if that is known by now.
pub type LastGoodConfig = Box<dyn Fn() -> Option<String> + Send>;

pub struct ConfigFile {
    path: Option<PathBuf>,
    /// What the file held when it was last loaded.
    loaded: Option<Content>,
    /// Whether a file without settings means the defaults. Once the file has had settings, a blank one is an accident.
    may_be_blank: bool,
    last_good: Option<LastGoodConfig>,
    /// The last good configuration as it was last tried.
    tried_last_good: Option<String>,
    engine: SharedEngine,
    status: watch::Sender<ConfigStatus>,
    is_current: Gauge,
    errors: Counter,
}

impl ConfigFile {
    /// Configures `engine`. A bad file is an error unless `tolerates_bad`, and then the server is not ready until it
    /// has a good configuration.
    pub fn open(path: Option<PathBuf>, engine: SharedEngine, tolerates_bad: bool) -> Result<Self, String> {
        let mut file = Self {
            path: path.clone(),
            loaded: None,
            // When bad files are tolerated, a blank one counts as bad. Otherwise a restart would apply an emptied file.
            may_be_blank: !tolerates_bad,
            last_good: None,
            tried_last_good: None,
            engine,
            status: watch::Sender::default(),
            is_current: Gauge::default(),
            errors: Counter::default(),
        };
        file.is_current.set(1);
        if let Some(path) = path
            && let Err(reason) = file.load(&path, read(&path))
        {
            if !tolerates_bad {
                return Err(reason);
            }
            error!(error = reason, "not ready until there is a good configuration");
        }
        Ok(file)
    }

    /// Sets the configuration to fall back on if the file has been invalid since startup.
    pub fn fall_back_on(&mut self, last_good: LastGoodConfig) {
        self.last_good = Some(last_good);
    }

    /// Reloads the engine's configuration when the file changes. It uses its own thread, so that a hung file system
    /// blocks nothing else.
    pub(super) fn follow(
        self,
        registry: &mut Registry,
        readiness: Arc<Readiness>,
    ) -> io::Result<watch::Receiver<ConfigStatus>> {
        registry.register("config_current", "Whether the configuration file is in force", self.is_current.clone());
        registry.register("config_reload_errors", "Configuration files that were refused", self.errors.clone());
        let status = self.status.subscribe();
        if let Some(path) = self.path.clone() {
            readiness.set_missing_config(self.why_none_in_force());
            thread::Builder::new().name("configuration".into()).spawn(move || self.poll(&path, &readiness))?;
        }
        Ok(status)
    }

    fn poll(mut self, path: &Path, readiness: &Readiness) {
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
            if self.why_none_in_force().is_some() {
                self.load_last_good();
            }
            readiness.set_missing_config(self.why_none_in_force());
        }
    }

    fn why_none_in_force(&self) -> Option<String> {
        match &*self.status.borrow() {
            ConfigStatus { in_force: None, refused: Some(refused) } => Some(refused.reason.clone()),
            _ => None,
        }
    }

    fn load(&mut self, path: &Path, content: Content) -> Result<(), String> {
        self.loaded = Some(content.clone());
        let fingerprint = content.as_deref().ok().map(Fingerprint::of);
        let parsed =
            content.and_then(|text| self.parse(&text).map_err(|mistake| format!("{}: {mistake}", path.display())));
        self.is_current.set(parsed.is_ok().into());
        match parsed {
            Ok(config) => {
                self.put_in_force(config);
                self.status.send_replace(ConfigStatus { in_force: fingerprint, refused: None });
                Ok(())
            }
            Err(reason) => {
                self.errors.inc();
                let refused = RefusedConfig { fingerprint, reason: reason.clone() };
                self.status.send_modify(|status| status.refused = Some(refused));
                Err(reason)
            }
        }
    }

    fn parse(&mut self, text: &str) -> Result<Config, String> {
        if self.may_be_blank && is_blank(text) {
            return Ok(Config::default());
        }
        let config = parse_installed(text)?;
        self.may_be_blank = false;
        Ok(config)
    }

    fn load_last_good(&mut self) {
        let Some(text) = self.last_good.as_ref().and_then(|last_good| last_good()) else { return };
        if self.tried_last_good.replace(text.clone()).as_ref() == Some(&text) {
            return;
        }
        match parse_installed(&text) {
            Ok(config) => {
                self.put_in_force(config);
                self.status.send_modify(|status| status.in_force = Some(Fingerprint::of(&text)));
                warn!("running the last good configuration, from the cluster");
            }
            Err(reason) => error!(error = reason, "this version refuses the last good configuration too"),
        }
    }

    fn put_in_force(&self, config: Config) {
        let config = Arc::new(config);
        self.engine.rcu(|engine| engine.configured(Arc::clone(&config)));
    }
}

fn read(path: &Path) -> Content {
    fs::read_to_string(path).map_err(|error| format!("cannot read the configuration {}: {error}", path.display()))
}
