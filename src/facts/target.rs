//! What workloads are judged against: the versions of Kubernetes and the operators, and the operators' feature gates.

use super::{Gate, Gates};
use crate::model::release::{Behaviour, Operator, Release, Version};

/// Kueue's service account, as its manifests and its chart name it.
pub const USUAL_KUEUE_ACCOUNT: &str = "system:serviceaccount:kueue-system:kueue-controller-manager";

/// What one source says about the cluster.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile {
    pub kubernetes: Option<Version>,
    pub kuberay: Option<Version>,
    pub jobset: Option<Version>,
    pub kueue: Option<Version>,
    pub trainer: Option<Version>,
    pub gates: Gates,
}

impl Profile {
    fn version(&self, operator: Operator) -> Option<Version> {
        match operator {
            Operator::KubeRay => self.kuberay,
            Operator::JobSet => self.jobset,
            Operator::Kueue => self.kueue,
            // Anteroom knows only one Trainer release. Discovery records only whether the cluster runs a different one.
            Operator::Trainer => self.trainer,
        }
    }
}

/// What was learned by asking the cluster.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Discovered {
    pub profile: Profile,
    /// The operators whose gate settings were read in full, so that any other gate has its default.
    pub gates_read: Vec<Operator>,
    /// The usernames of the operators' service accounts. Each was verified to hold a permission that no tenant can
    /// grant.
    pub accounts: Vec<(Operator, String)>,
    /// The operators that were found, but not as a running release that anteroom knows.
    pub unknown: Vec<Operator>,
}

/// The versions and feature gates that workloads are judged against. The default assumes the newest known operators
/// with their default gates, on any supported Kubernetes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Target {
    /// The versions and gates given by flags. They take precedence over discovery.
    pub told: Profile,
    /// The result of discovery, if that is on. Whatever it has not learned is uncertain, and cannot cause a denial.
    pub discovered: Option<Discovered>,
    /// Whether the workload runs in another cluster. That cluster's gates are assumed to be on, but count as uncertain.
    pub runs_elsewhere: bool,
}

impl Target {
    fn known<T>(&self, read: impl Fn(&Profile) -> Option<T>) -> Option<T> {
        read(&self.told).or_else(|| read(&self.discovered.as_ref()?.profile))
    }

    pub fn kubernetes(&self) -> Option<Version> {
        self.known(|profile| profile.kubernetes)
    }

    pub fn version(&self, operator: Operator) -> Version {
        self.known(|profile| profile.version(operator)).unwrap_or(operator.newest())
    }

    /// Whether the operator's release has `behaviour`.
    pub fn has(&self, behaviour: Behaviour) -> bool {
        behaviour.is_in(self.version(behaviour.operator()))
    }

    fn is_at_least(&self, release: Release) -> bool {
        self.version(release.operator) >= release.version
    }

    /// Whether `user` is the service account of `operator`. Without discovery, only Kueue's usual account is known.
    pub fn is_account_of(&self, operator: Operator, user: &str) -> bool {
        match &self.discovered {
            Some(discovered) => {
                discovered.accounts.iter().any(|(owner, account)| *owner == operator && account == user)
            }
            None => operator == Operator::Kueue && user == USUAL_KUEUE_ACCOUNT,
        }
    }

    pub fn is_on(&self, gate: Gate) -> bool {
        let default = || gate.on_by_default_from().is_some_and(|release| self.is_at_least(release));
        self.is_set_elsewhere(gate) || (self.is_at_least(gate.added()) && self.setting(gate).unwrap_or_else(default))
    }

    /// Whether another cluster's setting of `gate` applies. A RayCronJob always runs in this cluster, wherever its jobs
    /// go.
    fn is_set_elsewhere(&self, gate: Gate) -> bool {
        self.runs_elsewhere && gate != Gate::RayCronJob
    }

    fn setting(&self, gate: Gate) -> Option<bool> {
        self.known(|profile| profile.gates.0.get(&gate).copied())
    }

    /// Whether the operator runs a release that the rules were not written for, so that any of its rules may be wrong.
    pub fn is_unknown(&self, operator: Operator) -> bool {
        match self.told.version(operator) {
            Some(version) => !(operator.oldest()..=operator.newest()).contains(&version),
            None => self.discovered.as_ref().is_some_and(|found| found.unknown.contains(&operator)),
        }
    }

    pub fn doubts_version(&self, operator: Operator) -> bool {
        let is_missing = self.discovered.is_some() && self.known(|profile| profile.version(operator)).is_none();
        is_missing || self.is_unknown(operator)
    }

    /// How a message may speak of a gate that is not [on](Self::is_on).
    pub fn which_is_off(&self, gate: Gate) -> &'static str {
        if self.doubts_gate(gate) { "which may be off" } else { "which is off" }
    }

    pub fn doubts_gate(&self, gate: Gate) -> bool {
        let operator = gate.added().operator;
        let unread = self.discovered.as_ref().is_some_and(|found| !found.gates_read.contains(&operator));
        let default_in_doubt = gate.on_by_default_from().is_some() && self.doubts_version(operator);
        let is_unsettled = unread || default_in_doubt || self.is_unknown(operator);
        self.is_set_elsewhere(gate) || (self.setting(gate).is_none() && is_unsettled)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn told(kuberay: &str, gates: &str) -> Target {
        let told = Profile { kuberay: kuberay.parse().ok(), gates: gates.parse().unwrap(), ..Profile::default() };
        Target { told, ..Target::default() }
    }

    #[test]
    fn a_gate_follows_its_release_unless_it_is_set() {
        assert!(!told("1.5", "").is_on(Gate::RayJobDeletionPolicy));
        assert!(told("1.6", "").is_on(Gate::RayJobDeletionPolicy));
        assert!(!told("", "RayJobDeletionPolicy=false").is_on(Gate::RayJobDeletionPolicy));
        assert!(!told("1.6", "RayClusterMTLS=true").is_on(Gate::RayClusterMTLS), "1.6 has no such gate");
    }

    #[test]
    fn a_version_without_a_patch_is_the_newest_patch() {
        assert!(told("1.5", "").has(Behaviour::TokenAuth));
        assert!(!told("v1.5.0", "").has(Behaviour::TokenAuth));
        assert_eq!("v1.34.3-gke.100".parse(), Ok(Version::new(1, 34).with_patch(3)));
        assert!(["", "1", "1.x", "1.2.3.4", "nightly"].iter().all(|text| text.parse::<Version>().is_err()));
    }

    #[test]
    fn flags_win_and_what_discovery_missed_is_in_doubt() {
        let profile = told("1.6", "RayCronJob=false").told;
        let discovered = Some(Discovered { profile, gates_read: vec![Operator::KubeRay], ..Discovered::default() });
        let target = Target { discovered, ..told("", "RayCronJob=true") };
        assert!(target.is_on(Gate::RayCronJob) && !target.has(Behaviour::ManagedTls));
        assert!(!target.doubts_gate(Gate::RayJobDeletionPolicy) && target.doubts_gate(Gate::RestartJob));
    }

    #[test]
    fn a_release_outside_the_known_ones_is_unknown_even_if_a_flag_names_it() {
        for (version, is_unknown) in [("1.3", true), ("1.4.0", false), ("1.7.9", false), ("1.8.0", true), ("", false)] {
            let target = told(version, "");
            assert_eq!(target.is_unknown(Operator::KubeRay), is_unknown, "{version}");
            assert_eq!(target.doubts_gate(Gate::RayClusterMTLS), is_unknown, "{version}");
        }
    }

    #[test]
    fn a_misspelt_gate_gets_a_suggestion() {
        let error = "RayCronjob=true".parse::<Gates>().unwrap_err().to_string();
        assert!(error.ends_with("did you mean \"RayCronJob\"?"), "{error}");
    }
}
