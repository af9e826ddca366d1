//! What the self-managed Secret holds, and the next step for it. No I/O.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::time::Duration;

use jiff::Timestamp;
use k8s_openapi::ByteString;

use crate::tls::issue::Authority;
use crate::tls::{Certificate, Error, Identity, Material, ServerName, Unavailable, Validity};

pub type Data = BTreeMap<String, ByteString>;

/// What to issue, and for how long. A certificate is replaced with a third of its lifetime left.
#[derive(Clone, Debug)]
pub struct IssueSettings {
    pub dns_name: String,
    pub leaf_lifetime: Duration,
    pub ca_lifetime: Duration,
}

/// A step that an administrator asks for ahead of its time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rotation {
    Leaf,
    Ca,
    Retire,
}

impl FromStr for Rotation {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "leaf" => Ok(Self::Leaf),
            "ca" => Ok(Self::Ca),
            "retire" => Ok(Self::Retire),
            _ => Err(format!("{text:?} is none of leaf, ca and retire")),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Transition {
    #[error("issued a new leaf")]
    Renewed,
    #[error("stored the next CA beside the present one")]
    Staged,
    #[error("changed over to the next CA, and issued a leaf from it")]
    Promoted,
    #[error("stopped trusting the previous CA")]
    Retired,
}

/// Retired signers. They stay trusted until their last leaf expires, since a replica that is cut off may still serve
/// it.
struct Previous {
    certificates: Vec<Certificate>,
    until: Timestamp,
}

pub struct Keyring {
    signer: Authority,
    /// The next CA. It is already in the bundle, and starts signing once every API server has had time to load it.
    next: Option<Authority>,
    previous: Option<Previous>,
    certificate: Vec<u8>,
    key: Vec<u8>,
}

impl Keyring {
    pub fn generate(settings: &IssueSettings, now: Timestamp) -> Result<Self, Error> {
        let signer = authority(settings, now)?;
        let mut keyring = Self { signer, next: None, previous: None, certificate: Vec::new(), key: Vec::new() };
        keyring.renew(settings, now)?;
        Ok(keyring)
    }

    /// Reads the Secret's data. It fails only if there is no usable signer; [`Self::advance`] regenerates anything
    /// else.
    pub fn read(data: &Data) -> Result<Self, Error> {
        let entry = |key: &str| data.get(key).map_or(&[][..], |value| &value.0);
        if data.is_empty() {
            return Err(Unavailable("it is empty".to_owned()).into());
        }
        let until = String::from_utf8_lossy(entry("previous.until")).parse().ok();
        let previous = Certificate::parse_all("previous.crt", entry("previous.crt")).ok().zip(until);
        Ok(Self {
            signer: Authority::from_pem(entry("signer.crt"), entry("signer.key"))?,
            next: Authority::from_pem(entry("next.crt"), entry("next.key")).ok(),
            previous: previous.map(|(certificates, until)| Previous { certificates, until }),
            certificate: entry("tls.crt").to_vec(),
            key: entry("tls.key").to_vec(),
        })
    }

    pub fn write(&self) -> Data {
        let mut entries = vec![
            ("tls.crt", self.certificate.clone()),
            ("tls.key", self.key.clone()),
            ("ca.crt", self.bundle()),
            ("signer.crt", pem([self.signer.certificate()])),
            ("signer.key", self.signer.key_pem().into()),
        ];
        if let Some(next) = &self.next {
            entries.extend([("next.crt", pem([next.certificate()])), ("next.key", next.key_pem().into())]);
        }
        if let Some(Previous { certificates, until }) = &self.previous {
            entries.extend([("previous.crt", pem(certificates)), ("previous.until", until.to_string().into())]);
        }
        entries.into_iter().map(|(key, value)| (key.to_owned(), ByteString(value))).collect()
    }

    /// Every CA that the API server must trust, oldest first. In this order, promoting the next CA leaves it unchanged.
    pub fn bundle(&self) -> Vec<u8> {
        let previous = self.previous.iter().flat_map(|previous| &previous.certificates);
        pem(previous.chain([self.signer.certificate()]).chain(self.next.as_ref().map(Authority::certificate)))
    }

    pub fn material(&self) -> Material {
        Material { certificate: self.certificate.clone(), key: self.key.clone(), ca: Some(self.bundle()) }
    }

    /// Takes the step that was asked for, or else the one that is due, if any. `bundle_is_known` says that every API
    /// server has had time to learn the present bundle.
    pub fn advance(
        &mut self,
        settings: &IssueSettings,
        request: Option<Rotation>,
        bundle_is_known: bool,
        now: Timestamp,
    ) -> Result<Option<Transition>, Error> {
        let step = match request {
            Some(Rotation::Leaf) => Some(Transition::Renewed),
            Some(Rotation::Ca) => (!self.has_valid_next(now)).then_some(Transition::Staged),
            Some(Rotation::Retire) => self.previous.is_some().then_some(Transition::Retired),
            None => self.due(settings, bundle_is_known, now),
        };
        match step {
            Some(Transition::Renewed) => self.renew(settings, now)?,
            Some(Transition::Staged) => self.next = Some(authority(settings, now)?),
            Some(Transition::Promoted) => self.promote(settings, now)?,
            Some(Transition::Retired) => self.previous = None,
            None => {}
        }
        Ok(step)
    }

    pub fn due(&self, settings: &IssueSettings, bundle_is_known: bool, now: Timestamp) -> Option<Transition> {
        let is_old = |end: Timestamp, lifetime: Duration| later(now, lifetime / 3) >= end;
        let signer_end = self.signer.certificate().validity.not_after;
        // Wait for a next CA that is not valid yet, unless the signer would expire first.
        let has_next_to_wait_for = self.next.as_ref().is_some_and(|next| {
            let Validity { not_before, not_after } = next.certificate().validity;
            now <= not_after && not_before <= signer_end.max(now)
        });
        // Nothing verifies against an expired signer, so then there is no overlap to wait for.
        if self.has_valid_next(now) && (bundle_is_known || signer_end <= now) {
            Some(Transition::Promoted)
        } else if !has_next_to_wait_for && is_old(signer_end, settings.ca_lifetime) {
            Some(Transition::Staged)
        } else if self.usable_leaf(settings, now).is_none_or(|leaf| is_old(leaf.not_after, settings.leaf_lifetime)) {
            Some(Transition::Renewed)
        } else if self.previous.as_ref().is_some_and(|previous| previous.until < now) {
            Some(Transition::Retired)
        } else {
            None
        }
    }

    fn has_valid_next(&self, now: Timestamp) -> bool {
        self.next.as_ref().is_some_and(|next| next.certificate().validity.check(now).is_ok())
    }

    fn usable_leaf(&self, settings: &IssueSettings, now: Timestamp) -> Option<Validity> {
        let name = ServerName::try_from(settings.dns_name.clone()).ok();
        Identity::verify(&self.material(), name.as_ref(), now).ok().map(|identity| identity.leaf().validity)
    }

    fn renew(&mut self, settings: &IssueSettings, now: Timestamp) -> Result<(), Error> {
        let leaf = self.signer.issue(&[&settings.dns_name], Validity::starting(now, settings.leaf_lifetime))?;
        (self.certificate, self.key) = (leaf.certificate, leaf.key);
        Ok(())
    }

    fn promote(&mut self, settings: &IssueSettings, now: Timestamp) -> Result<(), Error> {
        let Some(next) = self.next.take() else { return Ok(()) };
        let leaf_end =
            self.usable_leaf(settings, now).map_or(later(now, settings.leaf_lifetime), |leaf| leaf.not_after);
        let previous = self.previous.get_or_insert(Previous { certificates: Vec::new(), until: leaf_end });
        previous.until = previous.until.max(leaf_end);
        previous.certificates.push(std::mem::replace(&mut self.signer, next).certificate().clone());
        self.renew(settings, now)
    }
}

fn authority(settings: &IssueSettings, now: Timestamp) -> Result<Authority, Error> {
    Authority::generate(&format!("anteroom-ca@{}", now.as_second()), Validity::starting(now, settings.ca_lifetime))
}

fn later(now: Timestamp, by: Duration) -> Timestamp {
    now.checked_add(by).unwrap_or(Timestamp::MAX)
}

fn pem<'a>(certificates: impl IntoIterator<Item = &'a Certificate>) -> Vec<u8> {
    certificates.into_iter().map(Certificate::to_pem).collect::<String>().into_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tls::Trust;

    const DAY: Duration = Duration::from_hours(24);

    fn settings() -> IssueSettings {
        IssueSettings { dns_name: "anteroom.ns.svc".into(), leaf_lifetime: DAY * 90, ca_lifetime: DAY * 900 }
    }

    fn verifies(leaf: &[u8], bundle: &[u8], now: Timestamp) -> bool {
        let chain = Certificate::parse_all("tls.crt", leaf).unwrap();
        Trust::from_pem(bundle).unwrap().verify(&chain, None, now).is_ok()
    }

    fn aged(ca_days: u32, leaf_days: u32) -> Keyring {
        let mut keyring = Keyring::generate(&settings(), Timestamp::now() - DAY * ca_days).unwrap();
        keyring.renew(&settings(), Timestamp::now() - DAY * leaf_days).unwrap();
        keyring
    }

    /// Takes one step, then writes and rereads the Secret's data, as if another replica took the next.
    fn step(keyring: &mut Keyring, request: Option<Rotation>, known: bool) -> Option<Transition> {
        let step = keyring.advance(&settings(), request, known, Timestamp::now()).unwrap();
        *keyring = Keyring::read(&keyring.write()).unwrap();
        step
    }

    /// A Secret written by an earlier release must stay fully readable, so these keys and formats never change. The key
    /// material is generated here because none may be committed.
    #[test]
    fn the_first_format_opens_whole() {
        let [previous, signer, next] = [(); 3].map(|()| authority(&settings(), Timestamp::now()).unwrap());
        let leaf = signer.issue(&["anteroom.ns.svc"], signer.certificate().validity).unwrap();
        let stored: Data = [
            ("tls.crt", leaf.certificate),
            ("tls.key", leaf.key),
            ("ca.crt", pem([previous.certificate(), signer.certificate(), next.certificate()])),
            ("signer.crt", pem([signer.certificate()])),
            ("signer.key", signer.key_pem().into()),
            ("next.crt", pem([next.certificate()])),
            ("next.key", next.key_pem().into()),
            ("previous.crt", pem([previous.certificate()])),
            ("previous.until", "2036-01-01T00:00:00Z".into()),
        ]
        .map(|(key, value)| (key.to_owned(), ByteString(value)))
        .into();
        assert_eq!(Keyring::read(&stored).unwrap().write(), stored);
    }

    #[test]
    fn the_leaf_is_renewed_with_a_third_left_and_the_bundle_stays() {
        assert_eq!(step(&mut aged(59, 59), None, true), None);
        let mut keyring = aged(61, 61);
        let before = keyring.material();
        assert_eq!(step(&mut keyring, None, true), Some(Transition::Renewed));
        assert_ne!(keyring.key, before.key);
        assert_eq!(Some(keyring.bundle()), before.ca);
        assert_eq!(step(&mut keyring, None, true), None);
    }

    #[test]
    fn a_rollover_waits_for_the_bundle_and_trusts_both_leaves_throughout() {
        assert_eq!(step(&mut aged(599, 1), None, true), None);
        let mut keyring = aged(601, 1);
        let old_leaf = keyring.certificate.clone();
        assert_eq!(step(&mut keyring, None, true), Some(Transition::Staged));
        assert_eq!(step(&mut keyring, None, false), None);
        assert_eq!(step(&mut keyring, Some(Rotation::Ca), false), None);
        assert_eq!(keyring.certificate, old_leaf);

        let published = keyring.bundle();
        assert_eq!(step(&mut keyring, None, true), Some(Transition::Promoted));
        assert_eq!(keyring.bundle(), published);
        assert!([&old_leaf, &keyring.certificate].iter().all(|leaf| verifies(leaf, &published, Timestamp::now())));
        assert_eq!(step(&mut keyring, None, true), None);

        let old_end = Certificate::parse_first("tls.crt", &old_leaf).unwrap().validity.not_after;
        assert_eq!(keyring.previous.as_ref().unwrap().until, old_end);
        keyring.previous.as_mut().unwrap().until = Timestamp::now() - DAY;
        assert_eq!(step(&mut keyring, None, true), Some(Transition::Retired));
        assert!(!verifies(&old_leaf, &keyring.bundle(), Timestamp::now()));
        assert!(verifies(&keyring.certificate, &keyring.bundle(), Timestamp::now()));
    }

    #[test]
    fn a_second_rollover_still_trusts_the_first_leaf() {
        let mut keyring = aged(1, 1);
        let first_leaf = keyring.certificate.clone();
        for _ in 0..2 {
            assert_eq!(step(&mut keyring, Some(Rotation::Ca), true), Some(Transition::Staged));
            assert_eq!(step(&mut keyring, None, true), Some(Transition::Promoted));
        }
        assert!(verifies(&first_leaf, &keyring.bundle(), Timestamp::now()));
    }

    #[test]
    fn an_expired_ca_is_replaced_without_waiting() {
        let mut keyring = aged(1000, 200);
        assert_eq!(step(&mut keyring, None, false), Some(Transition::Staged));
        assert_eq!(step(&mut keyring, None, false), Some(Transition::Promoted));
        assert_eq!(step(&mut keyring, None, false), None);
    }

    #[test]
    fn a_next_ca_signs_only_once_it_is_valid() {
        let now = Timestamp::now();
        let with_next = |ca_days, start| Keyring { next: authority(&settings(), start).ok(), ..aged(ca_days, 1) };

        let mut keyring = with_next(601, now + DAY);
        assert_eq!(step(&mut keyring, None, true), None);
        assert_eq!(keyring.advance(&settings(), None, true, now + DAY), Ok(Some(Transition::Promoted)));

        let (too_late, expired) = (with_next(601, now + DAY * 400), with_next(601, now - DAY * 1000));
        for (mut keyring, request) in [(too_late, None), (expired, None), (with_next(1, now + DAY), Some(Rotation::Ca))]
        {
            assert_eq!(step(&mut keyring, request, true), Some(Transition::Staged));
            assert_eq!(step(&mut keyring, None, true), Some(Transition::Promoted));
            assert_eq!(keyring.signer.certificate().validity.check(Timestamp::now()), Ok(()));
        }
    }

    #[test]
    fn a_damaged_or_misnamed_leaf_is_reissued_from_the_same_ca() {
        let elsewhere = IssueSettings { dns_name: "anteroom.other.svc".into(), ..settings() };
        let misnamed = Keyring::generate(&elsewhere, Timestamp::now()).unwrap();
        let keyless = Keyring { key: b"garbage".to_vec(), ..aged(1, 1) };
        let foreign = Keyring { signer: aged(2, 1).signer, ..aged(1, 1) };
        for mut keyring in [misnamed, keyless, foreign] {
            let bundle = keyring.bundle();
            assert_eq!(step(&mut keyring, None, false), Some(Transition::Renewed));
            assert_eq!(keyring.bundle(), bundle);
            assert_eq!(step(&mut keyring, None, false), None);
        }
    }
}
