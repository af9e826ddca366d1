//! The Ingress that KubeRay makes for the dashboard.

use crate::model::kinds::IngressOptions;
use crate::rules::checks;
use crate::rules::checks::address::parse_ip;
use crate::rules::prelude::*;
use crate::workload::ray::Cluster;

/// A cluster with `enableIngress`, whether or not it has options.
pub struct Ingress<'a> {
    pub cluster: &'a Cluster<'a>,
    pub options: IngressOptions<'a>,
}

subject!(Ingress);

const NO_INGRESS: &str = "the Ingress cannot be created and KubeRay starts no Pod";

rule! {
    /// The dashboard's Ingress would be refused.
    ///
    /// Its host, path and TLS settings come from `ingressOptions`, and its class from the annotation
    /// `kubernetes.io/ingress.class`. KubeRay creates it before any Pod.
    Deny "ray/ingress-invalid",
    checks: [Ingress => invalid],
    example: Example::at(example::HEAD)
        .bad("enableIngress: true\ningressOptions: {host: \"https://ray.example.com\"}")
        .good("enableIngress: true\ningressOptions: {host: ray.example.com}").finds(".ingressOptions.host"),
}

fn invalid(&Ingress { cluster, options }: &Ingress, report: &mut Report) {
    if let Some(class) = cluster.annotation("kubernetes.io/ingress.class") {
        // On OpenShift KubeRay makes a Route instead, which has no class.
        if let Err(flaw) = Format::Subdomain.check(class.as_str()) {
            let message = format_args!("the IngressClass name {class} {flaw}, so {NO_INGRESS}");
            report.warning(class, message, respell_value(Format::Subdomain, class.as_str()));
        }
    }
    let name = options.host();
    if parse_ip(name.as_str()).is_some() {
        let message = format_args!("the host {name} is an IP address, so {NO_INGRESS}");
        report.problem(name, message, "use a DNS name, or leave it out to match every host");
    } else if !name.is_empty() {
        host(name, report);
    }
    path(options, report);
    for tls in options.tls() {
        tls.hosts().iter().for_each(|name| host(name, report));
        checks::named_if_given(tls.secret_name(), "the Secret name", Format::Subdomain, NO_INGRESS, report);
    }
}

fn host(field: Text, report: &mut Report) {
    let name = field.as_str();
    if let Err(flaw) = Format::Subdomain.check(name.strip_prefix("*.").unwrap_or(name)) {
        let hint = "write a lower-case DNS name without scheme, port or path, such as ray.example.com or *.example.com";
        report.problem(field, format_args!("the host {field} {flaw}, so {NO_INGRESS}"), hint);
    }
}

fn path(options: IngressOptions, report: &mut Report) {
    let field = options.path();
    let Some(path) = field.non_empty() else { return };
    if !path.starts_with('/') {
        let message = format_args!("the path {field} does not start with a slash, so {NO_INGRESS}");
        return report.problem(field, message, write_value(Safety::Safe, &format!("/{path}")));
    }
    let inside = ["//", "/./", "/../", "%2f", "%2F"].into_iter().find(|sequence| path.contains(sequence));
    let stray = inside.or_else(|| ["/..", "/."].into_iter().find(|end| path.ends_with(end)));
    if let Some(stray) = stray
        && options.path_type() != "ImplementationSpecific"
    {
        let message = format_args!("the path {field} contains \"{stray}\", so {NO_INGRESS}");
        report.problem(field, message, "remove that part, or set pathType to ImplementationSpecific");
    }
}

pub fn inert(cluster: &Cluster, report: &mut Report) {
    let head = cluster.spec.head_group_spec();
    if checks::set_keys(head.ingress_options()).next().is_some()
        && !head.enable_ingress().is_true()
        && cluster.is_created
    {
        let hint = "set enableIngress to true, or remove ingressOptions";
        report.problem(head.ingress_options(), "enableIngress is not true, so ingressOptions has no effect", hint);
    }
}
