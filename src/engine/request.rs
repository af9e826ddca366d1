//! What the engine is asked to judge.

use jiff::Timestamp;
use serde_json::Value;

use super::Engine;
use crate::defaults;
use crate::facts::Target;
use crate::model::kinds::{AnyObject, ObjectMeta};
use crate::model::{Document, Field, Kind};
use crate::workload::{Origin, Workload};

/// A create or an update, as one stage sees it. The webhook builds a `Request` from each AdmissionReview.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub kind: Kind,
    /// The namespace to use if the object has no `metadata.namespace`.
    pub namespace: Option<&'a str>,
    pub object: &'a Document<'a>,
    /// On an update, the stored object.
    pub old: Option<&'a Document<'a>>,
    /// The AppWrapper that contains the object. Only the `check` command sets this field.
    pub wrapper: Option<&'a Document<'a>>,
    /// The requesting user, as the API server authenticated them.
    pub user: Option<&'a str>,
    /// When the write is made, which decides whether an exception has ended.
    pub time: Timestamp,
}

/// A write that will pass through several stages. The stages change the object, so the object is not a field here but
/// is passed separately, as a JSON value.
#[derive(Clone, Copy)]
pub struct Submission<'a> {
    pub kind: Kind,
    /// The namespace to use if the object has no `metadata.namespace`.
    pub namespace: Option<&'a str>,
    /// On an update, the stored object.
    pub old: Option<&'a Value>,
    /// The AppWrapper that holds the object.
    pub wrapper: Option<&'a Value>,
    pub time: Timestamp,
}

impl<'a> Request<'a> {
    /// A request with no stored object, namespace or user. The caller adds those that it knows.
    pub fn new(kind: Kind, object: &'a Document<'a>, time: Timestamp) -> Self {
        Self { kind, namespace: None, object, old: None, wrapper: None, user: None, time }
    }

    /// The workload built from the object alone, without looking up anything in the cluster.
    pub(super) fn workload(&self, target: &Target) -> Workload<'a> {
        self.wrapped(Workload::of(self.origin(), target))
    }

    /// The workload together with what it refers to in the cluster, such as a TrainJob's runtime.
    pub(super) fn workload_in_cluster(&self, engine: &'a Engine) -> Workload<'a> {
        let mut workload = Workload::in_cluster(self.origin(), &engine.target, &engine.facts);
        // A TrainJob is never patched, but its Pods must be judged with the defaults that its JobSet will get.
        if let Some(jobset) = workload.jobset
            && self.kind == Kind::TrainJob
        {
            let patch = defaults::for_built_jobset(jobset, &engine.config.template_defaults(workload.namespace));
            if !patch.is_empty() {
                workload = workload.with_jobset_patch(&patch, &engine.target);
            }
        }
        self.wrapped(workload)
    }

    fn wrapped(&self, workload: Workload<'a>) -> Workload<'a> {
        match self.wrapper {
            Some(wrapper) => workload.inside(wrapper.root()),
            None => workload,
        }
    }

    fn origin(&self) -> Origin<'a> {
        let Self { kind, namespace, object, old, .. } = *self;
        Origin { kind, namespace, object: object.root(), old: old.map(Document::root) }
    }

    /// On an update, the request that would create the stored object.
    pub(super) fn stored(&self) -> Option<Self> {
        self.old.map(|object| Self { object, old: None, ..*self })
    }

    pub(super) fn metadata(&self) -> ObjectMeta<'a> {
        AnyObject::view(self.object.root()).metadata()
    }

    pub(super) fn effective_namespace(&self) -> Option<&'a str> {
        self.metadata().namespace().non_empty().or(self.namespace)
    }

    /// The object, then the stored one.
    pub(super) fn documents(&self) -> impl Iterator<Item = &'a Document<'a>> + use<'a> {
        std::iter::once(self.object).chain(self.old)
    }

    pub(super) fn is_truncated(&self) -> bool {
        self.documents().any(Document::is_truncated)
    }
}

impl Submission<'_> {
    /// The creation of an object, in the namespace that it names.
    pub fn create(kind: Kind, time: Timestamp) -> Self {
        Self { kind, namespace: None, old: None, wrapper: None, time }
    }

    /// Calls `stage` with the request for `object` as it is now.
    pub fn with_request<T>(&self, object: &Value, stage: impl FnOnce(&Request<'_>) -> T) -> T {
        let object = Document::from_value(object);
        let old = self.old.map(Document::from_value);
        let wrapper = self.wrapper.map(Document::from_value);
        let request = Request::new(self.kind, &object, self.time);
        stage(&Request { namespace: self.namespace, old: old.as_ref(), wrapper: wrapper.as_ref(), ..request })
    }
}
