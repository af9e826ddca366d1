//! An AppWrapper: each workload among its components, as the AppWrapper's controller will create it.

use crate::facts::Target;
use crate::model::document::{Draft, Referenced, ReferencedKind, Source};
use crate::model::kinds::AnyObject;
use crate::model::{Field, Flag, Node, Text};
use crate::workload::{QUEUE_LABEL, Workload};

const CONTROLLER: &str = "workload.codeflare.dev/appwrapper-controller";

impl<'a> Workload<'a> {
    /// This workload as a component of the AppWrapper `wrapper`.
    pub fn inside(mut self, wrapper: Node<'_>) -> Self {
        let spec = wrapper.child("spec");
        self.is_suspended |= Flag::view(spec.child("suspend")).is_true();
        self.is_managed_elsewhere |= !matches!(Text::view(spec.child("managedBy")).as_str(), "" | CONTROLLER);

        // Kueue queues a component by its own label only if the AppWrapper is in no queue.
        let metadata = AnyObject::view(wrapper).metadata();
        if metadata.labels().at(QUEUE_LABEL).is_set() || self.queue().is_none() {
            // The AppWrapper is copied in as a referenced object, so findings about its metadata get a related field
            // there.
            let referenced =
                Referenced { kind: ReferencedKind::AppWrapper, name: metadata.name().as_str(), object: wrapper };
            let built = self.origin.object.build(&Draft::null(Source::Derived(self.metadata.node())), Some(referenced));
            self.queued_wrapper = built.referenced.map(|copy| AnyObject::view(copy).metadata());
        }
        self
    }

    /// The workload that Kueue queues in place of this component. It has the AppWrapper's metadata and the component's
    /// Pods, but no RayJob or RayCluster spec. Returns `None` if Kueue queues the component itself.
    pub fn wrapper_in_queue(&self, target: &Target) -> Option<Self> {
        Some(Self {
            metadata: self.queued_wrapper?,
            is_suspended: self.is_suspended,
            is_managed_elsewhere: self.is_managed_elsewhere,
            is_template: false,
            ray_job: None,
            ray_cluster: None,
            ..Self::lower(self.origin, target, self.facts, &[])
        })
    }
}
