//! The annotations that give a Pod several network interfaces on GKE, as GPUDirect and RDMA need.

use serde::Deserialize;

use crate::rules::prelude::*;

const INTERFACES: &str = "networking.gke.io/interfaces";
const DEFAULT_INTERFACE: &str = "networking.gke.io/default-interface";
const NO_NETWORK: &str = "GKE cannot set up the Pod's network and the Pod never starts";

#[derive(Deserialize)]
struct Interface {
    #[serde(default, rename = "interfaceName")]
    name: String,
    network: Option<String>,
}

rule! {
    /// A Pod lists its network interfaces for GKE, and the list is malformed or lacks the default interface.
    ///
    /// With `networking.gke.io/interfaces`, the annotation `networking.gke.io/default-interface` must be exactly the
    /// `interfaceName` of one entry. A frequent cause is a second pair of quotes around the name.
    Warn "train/default-interface",
    checks: [PodGroup => default_interface],
    example: Example::at(example::POD_TEMPLATE)
        .bad(r#"
            metadata:
              annotations:
                networking.gke.io/default-interface: "'eth0'"
                networking.gke.io/interfaces: '[{"interfaceName": "eth0", "network": "default"}]'"#)
        .good(r#"
            metadata:
              annotations:
                networking.gke.io/default-interface: eth0
                networking.gke.io/interfaces: '[{"interfaceName": "eth0", "network": "default"}]'"#)
        .finds(".metadata.annotations[networking.gke.io/default-interface]"),
}

fn default_interface(pod: &PodGroup, report: &mut Report) {
    let annotations = pod.template.metadata().annotations();
    let Some(list) = annotations.get(INTERFACES) else { return };
    let Ok(interfaces) = serde_json::from_str::<Vec<Interface>>(list.as_str()) else {
        // A placeholder may be replaced by more entries before the manifest is applied.
        if !list.as_str().contains('$') {
            let hint = r#"write a list such as [{"interfaceName": "eth0", "network": "default"}]"#;
            report.problem(list, format_args!("this is not a JSON list of interfaces, so {NO_NETWORK}"), hint);
        }
        return;
    };

    let field = annotations.at(DEFAULT_INTERFACE);
    if interfaces.iter().any(|interface| field == interface.name.as_str()) {
        return;
    }
    let on_default_network = interfaces.iter().find(|interface| interface.network.as_deref() == Some("default"));
    let hint = match on_default_network {
        Some(interface) => write_value(Safety::Unsafe, &interface.name),
        None => format!("name one of the interfaces in {INTERFACES}").no_fix(),
    };
    if field.is_set() {
        report.problem(field, format_args!("{field} is none of the Pod's interfaces, so {NO_NETWORK}"), hint);
    } else {
        report.problem(field, format_args!("the Pod lists interfaces and no default one, so {NO_NETWORK}"), hint);
    }
}
