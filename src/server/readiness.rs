//! The checks behind `/readyz`.

use std::fmt::Write as _;
use std::sync::{Mutex, MutexGuard, PoisonError};

use jiff::Timestamp;
use prometheus_client::metrics::gauge::Gauge;
use tokio::sync::watch;
use tracing::{info, warn};

use crate::tls::Validity;

pub struct Readiness {
    state: Mutex<State>,
    ready: watch::Sender<bool>,
    gauge: Gauge,
}

struct State {
    /// The active certificate's dates, compared with the clock on every request.
    certificate: Result<Validity, String>,
    /// Why a newer certificate is not in use. It does not affect readiness.
    pending: Option<String>,
    listening: bool,
    self_probe: Result<(), String>,
    /// Whether the API server trusts the certificate. `None` where nothing is known of that.
    ca_bundle: Option<Result<(), String>>,
    /// Why no configuration is in force.
    missing_config: Option<String>,
    draining: bool,
}

pub struct Checks {
    outcomes: Vec<(&'static str, Result<(), String>)>,
    pending: Option<String>,
}

impl Readiness {
    pub fn new(gauge: Gauge) -> Self {
        let state = State {
            certificate: Err("none is loaded yet".into()),
            pending: None,
            listening: false,
            self_probe: Err("it has not run yet".into()),
            ca_bundle: None,
            missing_config: None,
            draining: false,
        };
        Self { state: Mutex::new(state), ready: watch::Sender::new(false), gauge }
    }

    pub fn subscribe(&self) -> watch::Receiver<bool> {
        self.ready.subscribe()
    }

    pub fn set_certificate(&self, active: Option<Validity>, refusal: Option<String>) {
        self.update(|state| match (active, refusal) {
            (Some(validity), refusal) => (state.certificate, state.pending) = (Ok(validity), refusal),
            (None, Some(refusal)) => state.certificate = Err(refusal),
            (None, None) => {}
        });
    }

    pub fn set_listening(&self) {
        self.update(|state| state.listening = true);
    }

    pub fn set_self_probe(&self, outcome: Result<(), String>) {
        self.update(|state| state.self_probe = outcome);
    }

    pub fn set_ca_bundle(&self, outcome: Result<(), String>) {
        self.update(|state| state.ca_bundle = Some(outcome));
    }

    pub fn set_missing_config(&self, reason: Option<String>) {
        self.update(|state| state.missing_config = reason);
    }

    pub fn set_draining(&self) {
        self.update(|state| state.draining = true);
    }

    pub fn checks(&self) -> Checks {
        self.state().checks()
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state();
        change(&mut state);
        let checks = state.checks();
        let ready = checks.is_ready();
        self.gauge.set(ready.into());
        if self.ready.send_if_modified(|current| std::mem::replace(current, ready) != ready) {
            match checks.first_failure() {
                None => info!("ready"),
                Some(_) if state.draining => {}
                Some((check, reason)) => warn!(check, reason, "no longer ready"),
            }
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn checks(&self) -> Checks {
        let require = |holds: bool, otherwise: &str| if holds { Ok(()) } else { Err(otherwise.to_owned()) };
        let current = |validity: Validity| validity.check(Timestamp::now()).map_err(|error| error.to_string());
        let mut outcomes = vec![
            ("certificate", self.certificate.clone().and_then(current)),
            ("listener", require(self.listening, "it does not accept connections yet")),
            ("self-probe", self.self_probe.clone()),
        ];
        if let Some(outcome) = &self.ca_bundle {
            outcomes.push(("ca-bundle", outcome.clone()));
        }
        if let Some(reason) = &self.missing_config {
            outcomes.push(("configuration", Err(reason.clone())));
        }
        outcomes.push(("shutdown", require(!self.draining, "the server is draining")));
        Checks { outcomes, pending: self.pending.clone() }
    }
}

impl Checks {
    pub fn is_ready(&self) -> bool {
        self.first_failure().is_none()
    }

    fn first_failure(&self) -> Option<(&'static str, &str)> {
        self.outcomes.iter().find_map(|(name, outcome)| Some((*name, outcome.as_ref().err()?.as_str())))
    }

    /// One line a check, in the style of kube-apiserver's `/readyz?verbose`.
    pub fn listing(&self) -> String {
        let mut text = String::new();
        for (name, outcome) in &self.outcomes {
            let _ = match outcome {
                Ok(()) => writeln!(text, "[+]{name} ok"),
                Err(reason) => writeln!(text, "[-]{name} failed: {reason}"),
            };
        }
        if let Some(reason) = &self.pending {
            let _ = writeln!(text, "[!]pending certificate not in use: {reason}");
        }
        text + if self.is_ready() { "readyz check passed\n" } else { "readyz check failed\n" }
    }
}
