//! Claims that are not bound, and volumes that cannot be mounted.

use jiff::SignedDuration;

use super::start::Missing;
use super::{Alike, quoted_after};
use crate::model::wording::quoted;
use crate::model::{Field, Opaque, document};
use crate::why::answer::{Blamed, Cause};
use crate::why::causes::{CLAIM, MISSING_REFERENCE};
use crate::why::inquiry::Inquiry;
use crate::why::objects::Claim;

/// Provisioning or attaching a disk takes up to about this long.
const STORAGE_PATIENCE: SignedDuration = SignedDuration::from_mins(3);

/// Whether the scheduler's `message` is about the Pod's claims.
pub fn is_about_claims(message: &str) -> bool {
    let message = message.to_lowercase();
    ["persistentvolume", "persistent volume", "volume node affinity", "volume zone", "volume count", "resourceclaim"]
        .iter()
        .any(|words| message.contains(words))
}

pub fn unbound<'a>(inquiry: &Inquiry<'a>, alike: &Alike<'_, 'a>) -> Cause {
    let sign = alike.first();
    let message = format!("{} cannot be scheduled", alike.pods());
    let written = || sign.group.spec.volumes().iter().map(|volume| volume.persistent_volume_claim().claim_name());
    if let Some(name) = quoted_after(&sign.text, "persistentvolumeclaim ") {
        let trouble = if sign.text.contains("being deleted") { "is being deleted" } else { "does not exist" };
        let message = format!("{message}: the PersistentVolumeClaim {} {trouble}", quoted(name));
        let field = written().find(|field| *field == name).and_then(|field| inquiry.path(field));
        return alike.cause(&CLAIM, message, "create it in this namespace, or name one that exists").at(field);
    }
    if sign.text.to_lowercase().contains("resourceclaim") {
        let message = format!("{message}: a ResourceClaim is missing or cannot be allocated");
        let field = inquiry.path(sign.group.spec.resource_claims());
        return alike.cause(&CLAIM, message, "check the claim, its template and its DeviceClass").at(field);
    }

    let live = sign.pod.into_iter().flat_map(|pod| &pod.spec.volumes);
    let live = live.filter_map(|volume| Some(volume.persistent_volume_claim.as_ref()?.claim_name.as_str()));
    let mut claims = live
        .chain(written().map(|it| it.as_str()))
        .filter_map(|name| inquiry.snapshot.claim(inquiry.namespace(), name));
    if let Some(claim) = claims.find(|claim| claim.status.phase != "Bound") {
        return pending_claim(inquiry, claim, &message);
    }
    if sign.text.contains("unbound") {
        inquiry.could_read("PersistentVolumeClaim");
        return alike.cause(&CLAIM, format!("{message}: a claim is not bound"), "see `kubectl describe pvc`");
    }
    let hint = "select nodes that can reach the volume, or use a claim that the Pods can share";
    let cause = alike.cause(&CLAIM, format!("{message}: no node can use its volume"), hint);
    cause.explained_by(inquiry.finding_in(sign.group, &["cluster/claim-access-mode"]))
}

fn pending_claim(inquiry: &Inquiry<'_>, claim: &Claim, message: &str) -> Cause {
    let events = inquiry.snapshot.events_of(&claim.meta);
    let failure = events.iter().find(|event| event.is_warning() || event.reason == "FailedBinding");
    let message = format!("{message}: the PersistentVolumeClaim {} is not bound", quoted(&claim.meta.name));
    let lacks_class = failure.is_some_and(|event| event.message.starts_with("storageclass"));
    let cause = if lacks_class {
        let message =
            format!("{message}, because its StorageClass {} does not exist", quoted(&claim.spec.storage_class_name));
        Cause::new(&CLAIM, message, "create the claim again with a class from `kubectl get storageclass`")
    } else {
        Cause::new(&CLAIM, message, "check the claim's storageClassName, size and access modes, and its provisioner")
    };
    let cause = match failure.or(events.first()) {
        Some(event) => cause.shown_by_event(event),
        None => cause.since(claim.meta.creation_timestamp),
    };
    cause.waiting_if(failure.is_none() && inquiry.age(claim.meta.creation_timestamp) < STORAGE_PATIENCE)
}

pub fn not_mounted<'a>(inquiry: &Inquiry<'a>, alike: &Alike<'_, 'a>) -> Cause {
    let sign = alike.first();
    let name = quoted_after(&sign.text, "for volume").unwrap_or_default();
    let volume = sign.group.spec.volumes().iter().find(|volume| volume.name() == name);
    if let Some(missing) = Missing::in_message(&sign.text) {
        return missing.cause(alike).at(volume.and_then(|it| field_holding(inquiry, it, missing.name)));
    }
    if let Some((_, key)) = sign.text.split_once("non-existent").and_then(|(_, rest)| rest.split_once("key: ")) {
        let message = format!(
            "{} cannot start: volume {} lists the key {}, which its source lacks",
            alike.pods(),
            quoted(name),
            quoted(key)
        );
        let field = volume.and_then(|volume| field_holding(inquiry, volume, key));
        return alike.cause(&MISSING_REFERENCE, message, "list a key that exists, or add this one").at(field);
    }
    let message = format!("{} cannot start: a volume cannot be mounted", alike.pods());
    let hint = "check that the volume's source exists and that no other node has it attached";
    let cause = alike.cause(&CLAIM, message, hint).at(volume.and_then(|volume| inquiry.path(volume)));
    let cause = cause.explained_by(inquiry.finding_in(sign.group, &["cluster/claim-access-mode"]));
    cause.waiting_if(!sign.text.contains("hostPath") && inquiry.age(sign.time) < STORAGE_PATIENCE)
}

/// The string in `volume` that equals `text`, other than the volume's own name and the paths of its files.
fn field_holding<'a>(inquiry: &Inquiry<'a>, volume: impl Field<'a>, text: &str) -> Option<Blamed> {
    let own_name = volume.node().child("name");
    let mut fields = volume.node().descendants().filter(|field| *field != own_name && field.key() != "path");
    let field = fields.find(|field| matches!(field.value(), document::Value::String(value) if value == text));
    inquiry.path(Opaque::view(field.unwrap_or(volume.node())))
}
