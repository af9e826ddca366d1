//! Metadata, selectors and references.

use super::*;

objects! {
    TemplateMeta {
        annotations: Map<Text>,
        finalizers: List<Text>,
        labels: Map<Text>,
        name: Text,
        namespace: Text,
    }

    Condition {
        last_transition_time "lastTransitionTime": Text [required, timestamp],
        message: Text [required, at_most(32768)],
        observed_generation "observedGeneration": Long [at_least(0)],
        reason: Text [required, at_least(1), at_most(1024)],
        status: Text [required, one_of(&["True", "False", "Unknown"])],
        type_ "type": Text [required, at_most(316)],
    }

    LabelSelector {
        match_expressions "matchExpressions": List<LabelSelectorRequirement>,
        match_labels "matchLabels": Map<Text>,
    }

    LabelSelectorRequirement {
        key: Text [required],
        operator: Text [required],
        values: List<Text>,
    }

    LocalObjectReference {
        name: Text [default_text("")],
    }

    /// An object's own metadata. That of a template is a [`TemplateMeta`].
    ObjectMeta {
        annotations: Map<Text>,
        creation_timestamp "creationTimestamp": Text [timestamp],
        deletion_grace_period_seconds "deletionGracePeriodSeconds": Long,
        deletion_timestamp "deletionTimestamp": Text [timestamp],
        finalizers: List<Text>,
        generate_name "generateName": Text,
        generation: Long,
        labels: Map<Text>,
        managed_fields "managedFields": Opaque,
        name: Text,
        namespace: Text,
        owner_references "ownerReferences": List<OwnerReference>,
        resource_version "resourceVersion": Text,
        self_link "selfLink": Text,
        uid: Text,
    }

    OwnerReference {
        api_version "apiVersion": Text,
        block_owner_deletion "blockOwnerDeletion": Flag,
        controller: Flag,
        kind: Text,
        name: Text,
        uid: Text,
    }

    /// What every kind has, for code that does not care which it holds.
    AnyObject {
        api_version "apiVersion": Text,
        kind: Text,
        metadata: ObjectMeta,
        spec: Opaque,
    }
}
