//! Services, Ingress TLS and network policy rules, as Ray embeds them.

use super::*;

objects! {
    Service {
        api_version "apiVersion": Text,
        kind: Text,
        metadata: TemplateMeta [zero_is_absent],
        spec: ServiceSpec [zero_is_absent],
        status: ServiceStatus [zero_is_absent],
    }

    ServiceSpec {
        allocate_load_balancer_node_ports "allocateLoadBalancerNodePorts": Flag,
        cluster_ip "clusterIP": Text,
        cluster_ips "clusterIPs": List<Text>,
        external_ips "externalIPs": List<Text>,
        external_name "externalName": Text,
        external_traffic_policy "externalTrafficPolicy": Text,
        health_check_node_port "healthCheckNodePort": Int,
        internal_traffic_policy "internalTrafficPolicy": Text,
        ip_families "ipFamilies": List<Text>,
        ip_family_policy "ipFamilyPolicy": Text,
        load_balancer_class "loadBalancerClass": Text,
        load_balancer_ip "loadBalancerIP": Text,
        load_balancer_source_ranges "loadBalancerSourceRanges": List<Text>,
        ports: List<ServicePort> [unique_by(&["port", "protocol"])],
        publish_not_ready_addresses "publishNotReadyAddresses": Flag,
        selector: Map<Text>,
        session_affinity "sessionAffinity": Text,
        session_affinity_config "sessionAffinityConfig": SessionAffinityConfig,
        traffic_distribution "trafficDistribution": Text,
        type_ "type": Text,
    }

    ServicePort {
        app_protocol "appProtocol": Text,
        name: Text,
        node_port "nodePort": Int [zero_is_absent],
        port: Int [required],
        protocol: Text [default_text("TCP")],
        target_port "targetPort": IntOrText [zero_is_absent],
    }

    SessionAffinityConfig {
        client_ip "clientIP": ClientIpConfig,
    }

    ClientIpConfig {
        timeout_seconds "timeoutSeconds": Int,
    }

    ServiceStatus {
        conditions: List<Condition> [unique_by(&["type"])],
        load_balancer "loadBalancer": LoadBalancerStatus [zero_is_absent],
    }

    LoadBalancerStatus {
        ingress: List<LoadBalancerIngress>,
    }

    LoadBalancerIngress {
        hostname: Text,
        ip: Text,
        ip_mode "ipMode": Text,
        ports: List<PortStatus>,
    }

    PortStatus {
        error: Text [required, at_most(316)],
        port: Int [required],
        protocol: Text [required],
    }

    IngressTls {
        hosts: List<Text>,
        secret_name "secretName": Text,
    }

    NetworkPolicyEgressRule {
        ports: List<NetworkPolicyPort>,
        to: List<NetworkPolicyPeer>,
    }

    NetworkPolicyPort {
        end_port "endPort": Int,
        port: IntOrText,
        protocol: Text,
    }

    NetworkPolicyPeer {
        ip_block "ipBlock": IpBlock,
        namespace_selector "namespaceSelector": LabelSelector,
        pod_selector "podSelector": LabelSelector,
    }

    IpBlock {
        cidr: Text [required],
        except: List<Text>,
    }

    NetworkPolicyIngressRule {
        from: List<NetworkPolicyPeer>,
        ports: List<NetworkPolicyPort>,
    }
}
