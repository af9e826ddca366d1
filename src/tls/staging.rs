//! The active certificate, and the pending one that may replace it.

use std::sync::Arc;

use jiff::Timestamp;

use super::{Error, Identity, Material, Offer, ServerName};

pub struct Staging {
    name: Option<ServerName<'static>>,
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
    pub fn new(name: Option<ServerName<'static>>) -> Self {
        Self { name, active: None, pending: None }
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
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::tls::issue::Authority;
    use crate::tls::{Unavailable, Validity};

    const HOUR: Duration = Duration::from_hours(1);

    fn issue(name: &str) -> Material {
        let validity = Validity::from_now(HOUR);
        Authority::generate("ca", validity).unwrap().issue(&[name], validity).unwrap()
    }

    #[test]
    fn a_bad_offer_is_reported_once_and_never_replaces_the_active_certificate() {
        let mut staging = Staging::new(Some("hook.ns.svc".try_into().unwrap()));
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
        let (mut staging, offer, now) = (Staging::new(None), Ok(issue("localhost")), Timestamp::now());
        assert!(matches!(staging.consider(&offer, now - HOUR), Some(Change::Refused(Error::NotYetValid(_)))));
        assert!(matches!(staging.consider(&offer, now), Some(Change::Activated(_))));
    }
}
