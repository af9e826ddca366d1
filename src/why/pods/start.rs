//! Containers that the kubelet cannot start.

use super::{Alike, quoted_after};
use crate::model::kinds::Container;
use crate::model::wording::quoted;
use crate::model::{Field, Text};
use crate::why::answer::{Blamed, Cause};
use crate::why::causes::{
    COMMAND_NOT_FOUND, CRASHED, IMAGE, MISSING_REFERENCE, NODE_DOWN, OUT_OF_MEMORY, PODS_REFUSED,
};
use crate::why::inquiry::Inquiry;
use crate::why::objects::Pod;
use crate::workload::PodGroup;
use crate::workload::ray::WAIT_FOR_GCS;

/// What a Pod that is not ready is busy with.
pub fn step_of(pod: &Pod) -> String {
    let init = pod.status.init_container_statuses.iter().find(|status| status.state.running.is_some() && !status.ready);
    let step = if pod.spec.node_name.is_empty() {
        "waits for a node".to_owned()
    } else if let Some(init) = init {
        match init.name.as_str() {
            WAIT_FOR_GCS => "waits for the head".to_owned(),
            name => format!("runs its init container {}", quoted(name)),
        }
    } else if pod
        .statuses()
        .any(|status| status.restart_count > 0 || status.last_exit().is_some_and(|it| it.exit_code != 0))
    {
        "is restarting a container".to_owned()
    } else if pod.running_since().is_some() {
        "has not passed its probes yet".to_owned()
    } else {
        "is mounting its volumes and pulling its images".to_owned()
    };
    format!("{} {step}", pod.meta)
}

pub fn no_sandbox<'a>(inquiry: &Inquiry<'a>, alike: &Alike<'_, 'a>) -> Cause {
    let sign = alike.first();
    let message = format!("the node cannot set up {}", alike.pods());
    let runtime_class = sign.group.spec.runtime_class_name();
    if sign.text.contains("runtime for") && runtime_class.is_set() {
        let hint = "name a RuntimeClass that the node supports, or select nodes that support this one";
        return alike.cause(&NODE_DOWN, message, hint).at(inquiry.path(runtime_class));
    }
    alike.cause(&NODE_DOWN, message, "have the node's network, runtime and device plugins checked")
}

pub fn no_image<'a>(inquiry: &Inquiry<'a>, alike: &Alike<'_, 'a>) -> Cause {
    let sign = alike.first();
    let container = inquiry.source_of(sign.group, sign.container);
    let live_image = sign.pod.and_then(|pod| Some(pod.container(sign.container)?.image.as_str()));
    let image = live_image.or(container.map(|container| container.image().as_str())).unwrap_or_default();
    let image_field = container.and_then(|container| inquiry.path(container.image()));
    // Remove the image's name before searching the message, since the name may contain any word.
    let text = sign.text.replace(image, "").to_lowercase();
    let says = |words: &[&str]| words.iter().any(|word| text.contains(word));
    let pull_secrets = sign.group.spec.image_pull_secrets();

    let (trouble, hint, field) = if says(&["invalid reference", "couldn't parse image"]) {
        let hint = if image.contains(['$', '{']) { "substitute the variable in it" } else { "correct the name" };
        ("its name is malformed", hint, image_field)
    } else if says(&["policy of never"]) {
        let field = container.and_then(|container| inquiry.path(container.image_pull_policy()));
        ("it is not on the node, and imagePullPolicy is Never", "use IfNotPresent, or load it onto the node", field)
    } else if says(&["unauthorized", "forbidden", "denied", "authorization failed", "no basic auth"]) {
        let hint = if pull_secrets.is_empty() {
            "check the repository's name, and add a pull secret for the registry"
        } else {
            "check the repository's name, and that the pull secret exists and is valid for this registry"
        };
        ("the registry refuses access", hint, inquiry.path(pull_secrets))
    } else if says(&["no match for platform"]) {
        ("it is not built for the node's processor", "build it for that processor, or select other nodes", image_field)
    } else if says(&["not found", "manifest unknown"]) {
        ("the registry does not have it", "correct the name or the tag, or push the image", image_field)
    } else if says(&["too many requests", "toomanyrequests"]) {
        ("the registry limits the rate of pulls", "use a pull secret or a mirror", image_field)
    } else {
        ("the pull fails", "check the registry's name, and that the nodes can reach it", image_field)
    };
    alike
        .cause(&IMAGE, format_args!("{} cannot get the image {}: {trouble}", alike.pods(), quoted(image)), hint)
        .at(field)
}

/// A Secret or a ConfigMap, or a key of one, that the kubelet says is missing.
pub struct Missing<'t> {
    pub kind: &'static str,
    pub name: &'t str,
    pub key: Option<&'t str>,
}

impl<'t> Missing<'t> {
    pub fn in_message(text: &'t str) -> Option<Self> {
        if let Some((_, rest)) = text.split_once("couldn't find key ") {
            let (key, object) = rest.split_once(" in ")?;
            let kind = if object.starts_with("Secret") { "Secret" } else { "ConfigMap" };
            return Some(Self { kind, name: object.rsplit('/').next()?.trim(), key: Some(key) });
        }
        let kinds = [("Secret", "secret \""), ("ConfigMap", "configmap \"")];
        let (kind, rest) = kinds.into_iter().find_map(|(kind, start)| Some((kind, text.split_once(start)?.1)))?;
        Some(Self { kind, name: rest.split_once("\" not found")?.0, key: None })
    }

    pub fn cause(&self, alike: &Alike<'_, '_>) -> Cause {
        let object = format!("{} {}", self.kind, quoted(self.name));
        let (trouble, hint) = match self.key {
            Some(key) => (format!("has no key {}", quoted(key)), "name a key that it has, or add this one"),
            None => ("does not exist".to_owned(), "create it in this namespace, or name one that exists"),
        };
        alike.cause(&MISSING_REFERENCE, format_args!("{} cannot start: the {object} {trouble}", alike.pods()), hint)
    }

    /// The field of `container` that refers to what is missing.
    fn reference_in<'a>(&self, container: Container<'a>) -> Option<Text<'a>> {
        let is_secret = self.kind == "Secret";
        for source in container.env().iter().map(|variable| variable.value_from()) {
            let (name, key) = if is_secret {
                (source.secret_key_ref().name(), source.secret_key_ref().key())
            } else {
                (source.config_map_key_ref().name(), source.config_map_key_ref().key())
            };
            match self.key {
                None if name == self.name => return Some(name),
                Some(missing) if name == self.name && key == missing => return Some(key),
                _ => {}
            }
        }
        let sources = container.env_from().iter();
        let mut names = sources.map(|it| if is_secret { it.secret_ref().name() } else { it.config_map_ref().name() });
        names.find(|name| *name == self.name)
    }

    /// The field outside the Pod templates from which KubeRay made the reference, such as `authOptions.secretName`.
    fn reference_in_options(&self, inquiry: &Inquiry<'_>) -> Option<Blamed> {
        let spec = inquiry.manifest.ray_cluster.as_ref()?.spec;
        let redis = spec.gcs_fault_tolerance_options();
        let credentials = [redis.redis_password(), redis.redis_username()].map(|it| it.value_from().secret_key_ref());
        if let Some(reference) = credentials.into_iter().find(|reference| reference.name() == self.name) {
            return inquiry.path(if self.key.is_some() { reference.key() } else { reference.name() });
        }
        inquiry.path(Some(spec.auth_options().secret_name()).filter(|name| *name == self.name)?)
    }
}

pub fn not_configured<'a>(inquiry: &Inquiry<'a>, alike: &Alike<'_, 'a>) -> Cause {
    let sign = alike.first();
    let container = inquiry.source_of(sign.group, sign.container);
    if let Some(missing) = Missing::in_message(&sign.text) {
        let mut containers = inquiry.written(sign.group, sign.container).into_iter().chain(container);
        let reference = containers.find_map(|container| missing.reference_in(container));
        let field = reference.and_then(|field| inquiry.path(field)).or_else(|| missing.reference_in_options(inquiry));
        return missing.cause(alike).at(field);
    }
    let message = format!("the kubelet refuses to start {}", alike.containers());
    if sign.text.contains("runAsNonRoot") {
        let own = container.map(Container::security_context).filter(|context| context.run_as_non_root().is_set());
        let field = match own {
            Some(context) => inquiry.path(context),
            None => inquiry.path(sign.group.spec.security_context()),
        };
        let message = format!("{message}: runAsNonRoot is set, and the image's user is root or has no number");
        return alike.cause(&PODS_REFUSED, message, "set runAsUser to a user's number other than 0").at(field);
    }
    alike.cause(&PODS_REFUSED, message, "correct what the kubelet names").at(container.and_then(|it| inquiry.path(it)))
}

pub fn not_started<'a>(inquiry: &Inquiry<'a>, alike: &Alike<'_, 'a>) -> Cause {
    let sign = alike.first();
    let container = inquiry.source_of(sign.group, sign.container);
    let message = format!("{} cannot start", alike.containers());
    if sign.text.contains("OOM-killed") || sign.text.contains("memory limit too low") {
        let field = container.and_then(|container| inquiry.path(container.resources().limits().at("memory")));
        let message = format!("{message}: its memory limit is too low for any process");
        return alike.cause(&OUT_OF_MEMORY, message, "raise the limit; it may lack a unit such as Mi").at(field);
    }
    if sign.text.contains("PostStartHook") {
        let field = container.and_then(|container| inquiry.path(container.lifecycle().post_start()));
        return alike.cause(&CRASHED, format!("{message}: its postStart hook fails"), "correct the hook").at(field);
    }
    if sign.text.contains("no command specified") {
        let field = container.and_then(|container| inquiry.path(container.command()));
        let message = format!("{message}: neither it nor its image has a command");
        return alike.cause(&COMMAND_NOT_FOUND, message, "give it a command").at(field);
    }
    let Some(program) = quoted_after(&sign.text, "exec: ") else {
        let field = container.and_then(|container| inquiry.path(container));
        return alike.cause(&CRASHED, message, "correct what the container runtime names").at(field);
    };
    let (trouble, hint) = if sign.text.contains("permission denied") {
        ("is not executable", "make the file executable, or run it through its interpreter")
    } else if program.contains(' ') {
        ("has spaces in its first item", "give the program and each argument as an item of its own, or run a shell")
    } else {
        ("is not in the image", "correct the command, or use an image that has it")
    };
    let cause = alike.cause(&COMMAND_NOT_FOUND, format!("{message}: its command {trouble}"), hint);
    cause.at(command_field(inquiry, sign.group, sign.container, program))
}

/// The field that names `program`. If none does, the operator or the image chose it, and the image is at fault.
pub fn command_field<'a>(
    inquiry: &Inquiry<'a>,
    group: &PodGroup<'a>,
    container: &str,
    program: &str,
) -> Option<Blamed> {
    let own = inquiry.written(group, container);
    let mut lists = own.into_iter().flat_map(|container| [container.command(), container.args()]);
    match lists.find(|words| words.iter().any(|word| word.as_str().contains(program))) {
        Some(words) => inquiry.path(words),
        None => inquiry.path(inquiry.source_of(group, container)?.image()),
    }
}
