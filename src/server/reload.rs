//! Following the configuration file.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io, thread};

use prometheus_client::metrics::counter::Counter;
use prometheus_client::registry::Registry;
use tracing::{error, info};

use crate::engine::{Config, Engine, SharedEngine};

/// The file's content is polled, since kubelet updates a ConfigMap volume by swapping a link above it.
const POLL_INTERVAL: Duration = Duration::from_millis(500);

pub struct Reloader {
    engine: SharedEngine,
    errors: Counter,
}

impl Reloader {
    pub fn new(engine: SharedEngine, registry: &mut Registry) -> Self {
        let errors = Counter::default();
        registry.register("config_reload_errors", "Configuration files that were refused", errors.clone());
        Self { engine, errors }
    }

    /// Keeps the engine on the newest good configuration, from a thread where a hung file system holds up nothing else.
    pub fn follow(self, path: PathBuf) -> io::Result<()> {
        let poll = move || {
            let (mut previous, mut handled) = (None, None);
            loop {
                let seen = Some(fs::read_to_string(&path).map_err(|error| format!("cannot be read: {error}")));
                // A file caught halfway through a write may well parse, so it must read the same twice.
                if let Some(content) = seen.as_ref().filter(|_| seen == previous && seen != handled) {
                    self.apply(&path.to_string_lossy(), content.clone());
                    handled.clone_from(&seen);
                }
                previous = seen;
                thread::sleep(POLL_INTERVAL);
            }
        };
        thread::Builder::new().name("configuration".into()).spawn(poll).map(drop)
    }

    fn apply(&self, file: &str, content: Result<String, String>) {
        match content.and_then(|text| Config::parse(&text).map_err(|error| error.to_string())).map(Arc::new) {
            Ok(config) if config == self.engine.load().config => {}
            Ok(config) => {
                self.engine.rcu(|engine| Engine { config: Arc::clone(&config), ..Engine::clone(engine) });
                info!(file, "configuration reloaded");
            }
            Err(reason) => {
                error!(error = format!("{file}: {reason}"), "keeping the last good configuration");
                self.errors.inc();
            }
        }
    }
}
