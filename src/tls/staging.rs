//! The active certificate, and the pending one that may replace it.

use std::sync::Arc;

use jiff::Timestamp;

use super::{CaBundles, Error, Identity, Material, Offer, ServerName};

pub struct Staging {
    name: Option<ServerName<'static>>,
    bundles: CaBundles,
    active: Option<(Material, Arc<Identity>)>,
    pending: Option<(Offer, Error)>,
}

#[derive(Debug)]
pub enum Change {
    Activated(Arc<Identity>),
    /// The offer stays pending, and the active certificate, if there is one, stays active.
    Refused(Error),
}

impl Staging {
    /// Certificates must be valid for `name`, if there is one.
    pub fn new(name: Option<ServerName<'static>>, bundles: CaBundles) -> Self {
        Self { name, bundles, active: None, pending: None }
    }

    pub fn active(&self) -> Option<&Arc<Identity>> {
        self.active.as_ref().map(|(_, identity)| identity)
    }

    /// Why the latest offer is not the active certificate.
    pub fn refusal(&self) -> Option<&Error> {
        self.pending.as_ref().map(|(_, error)| error)
    }

    /// Activates `offer` if it works. Call it again with the same offer as time passes, as it may become valid.
    pub fn consider(&mut self, offer: &Offer, now: Timestamp) -> Option<Change> {
        if self.active.as_ref().is_some_and(|(active, _)| offer.as_ref() == Ok(active)) {
            self.pending = None;
            return None;
        }
        let loaded = offer.clone().map_err(Error::from).and_then(|material| {
            let identity = Identity::load(&material, self.name.as_ref(), now)?;
            self.require_no_less_trust(&identity, now)?;
            Ok((material, Arc::new(identity)))
        });
        match loaded {
            Ok((material, identity)) => {
                self.active = Some((material, Arc::clone(&identity)));
                self.pending = None;
                Some(Change::Activated(identity))
            }
            Err(error) => {
                let previous = self.pending.replace((offer.clone(), error.clone()));
                previous.is_none_or(|(previous, _)| previous != *offer).then_some(Change::Refused(error))
            }
        }
    }

    /// Fails if a `caBundle` that accepts the active certificate would reject `next`. An active certificate that has
    /// expired, or that the API server no longer trusts, never blocks its replacement.
    fn require_no_less_trust(&self, next: &Identity, now: Timestamp) -> Result<(), Error> {
        let Some(active) = self.active().filter(|active| active.leaf().validity.check(now).is_ok()) else {
            return Ok(());
        };
        let bundles = self.bundles.load();
        // If the `caBundle`s are unknown, assume that they are copies of ca.crt.
        if let Some(ca) = next.ca_validity().filter(|ca| bundles.is_empty() && now < ca.not_before) {
            return Err(Error::CaNotYetValid(ca.not_before));
        }
        let mut trusting = bundles.iter().filter(|bundle| bundle.verify(active.chain(), now).is_ok());
        trusting.try_for_each(|bundle| bundle.verify(next.chain(), now))
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::tls::issue::Authority;
    use crate::tls::{CaBundle, Unavailable, Validity};

    const HOUR: Duration = Duration::from_hours(1);

    fn issue(name: &str) -> Material {
        let validity = Validity::from_now(HOUR);
        Authority::generate("ca", validity).unwrap().issue(&[name], validity).unwrap()
    }

    #[test]
    fn a_bad_offer_is_reported_once_and_never_replaces_the_active_certificate() {
        let mut staging = Staging::new(Some("hook.ns.svc".try_into().unwrap()), CaBundles::default());
        let (good, other, now) = (issue("hook.ns.svc"), issue("hook.ns.svc"), Timestamp::now());
        staging.consider(&Ok(good.clone()), now);
        let active = Arc::clone(staging.active().unwrap());

        let offers = [
            (Err(Unavailable("gone".into())), "gone"),
            (Ok(Material { key: other.key.clone(), ..good.clone() }), "does not match"),
            (Ok(Material { ca: other.ca.clone(), ..good.clone() }), "not signed by ca.crt"),
            (Ok(Material { ca: Some(b"junk".into()), ..good.clone() }), "ca.crt is not usable"),
            (Ok(Material { certificate: good.certificate[..200].into(), ..good.clone() }), "middle of a PEM block"),
            (Ok(Material { key: Vec::new(), ..good.clone() }), "tls.key is not usable"),
            (Ok(issue("other.ns.svc")), "not valid for hook.ns.svc; its names are [other.ns.svc]"),
        ];
        for (offer, reason) in offers {
            let change = staging.consider(&offer, now);
            assert!(matches!(&change, Some(Change::Refused(why)) if why.to_string().contains(reason)), "{change:?}");
            assert!(staging.consider(&offer, now).is_none());
            assert!(Arc::ptr_eq(staging.active().unwrap(), &active));
        }

        assert!(staging.consider(&Ok(good), now).is_none());
        assert_eq!(staging.refusal(), None);
    }

    #[test]
    fn a_certificate_from_the_future_is_activated_when_its_time_comes() {
        let (mut staging, offer, now) =
            (Staging::new(None, CaBundles::default()), Ok(issue("localhost")), Timestamp::now());
        assert!(matches!(staging.consider(&offer, now - HOUR), Some(Change::Refused(Error::NotYetValid(_)))));
        assert!(matches!(staging.consider(&offer, now), Some(Change::Activated(_))));
    }

    #[test]
    fn a_certificate_waits_for_every_bundle_that_trusts_the_active_one() {
        let (old, new, now) = (issue("localhost"), issue("localhost"), Timestamp::now());
        let (old_ca, new_ca) = (old.ca.clone().unwrap(), new.ca.clone().unwrap());
        let both = [&old_ca[..], &new_ca[..]].concat();
        let empty = Vec::new();
        for (pems, is_held) in [
            ([&old_ca, &old_ca], true),
            ([&both, &old_ca], true),
            ([&both, &both], false),
            ([&new_ca, &new_ca], false),
            ([&empty, &empty], false),
        ] {
            let bundles = pems.map(|pem| CaBundle { webhook: "hook".into(), pem: pem.clone() });
            let mut staging = Staging::new(None, Arc::new(Arc::new(bundles.to_vec()).into()));
            assert!(matches!(staging.consider(&Ok(old.clone()), now), Some(Change::Activated(_))));
            staging.consider(&Ok(new.clone()), now);
            assert_eq!(staging.refusal().is_some(), is_held);
            assert!(staging.refusal().is_none_or(|error| matches!(error, Error::Untrusted { .. })));
        }
    }

    #[test]
    fn a_ca_from_the_future_waits_for_its_time_or_for_the_active_certificate_to_expire() {
        let now = Timestamp::now();
        for (ca_start, activation) in [(HOUR / 2, HOUR / 2), (HOUR * 9, HOUR * 2)] {
            let authority = Authority::generate("ca", Validity::starting(now + ca_start, HOUR)).unwrap();
            let offer = Ok(authority.issue(&["localhost"], Validity::starting(now, HOUR * 10)).unwrap());
            let mut staging = Staging::new(None, CaBundles::default());
            staging.consider(&Ok(issue("localhost")), now);
            assert!(matches!(staging.consider(&offer, now), Some(Change::Refused(Error::CaNotYetValid(_)))));
            assert!(matches!(staging.consider(&offer, now + activation), Some(Change::Activated(_))));
        }
    }
}
