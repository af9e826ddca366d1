//! Security contexts of Pods and containers.

use super::*;

objects! {
    SecurityContext {
        allow_privilege_escalation "allowPrivilegeEscalation": Flag,
        app_armor_profile "appArmorProfile": AppArmorProfile,
        capabilities: Capabilities,
        privileged: Flag,
        proc_mount "procMount": Text [empty_is_set],
        read_only_root_filesystem "readOnlyRootFilesystem": Flag,
        run_as_group "runAsGroup": Long,
        run_as_non_root "runAsNonRoot": Flag,
        run_as_user "runAsUser": Long,
        se_linux_options "seLinuxOptions": SeLinuxOptions,
        seccomp_profile "seccompProfile": SeccompProfile,
        windows_options "windowsOptions": WindowsSecurityContextOptions,
    }

    AppArmorProfile {
        localhost_profile "localhostProfile": Text [empty_is_set],
        type_ "type": Text [required],
    }

    Capabilities {
        add: List<Text>,
        drop: List<Text>,
    }

    SeLinuxOptions {
        level: Text,
        role: Text,
        type_ "type": Text,
        user: Text,
    }

    SeccompProfile {
        localhost_profile "localhostProfile": Text [empty_is_set],
        type_ "type": Text [required],
    }

    WindowsSecurityContextOptions {
        gmsa_credential_spec "gmsaCredentialSpec": Text,
        gmsa_credential_spec_name "gmsaCredentialSpecName": Text,
        host_process "hostProcess": Flag,
        run_as_user_name "runAsUserName": Text,
    }

    PodSecurityContext {
        app_armor_profile "appArmorProfile": AppArmorProfile,
        fs_group "fsGroup": Long,
        fs_group_change_policy "fsGroupChangePolicy": Text [empty_is_set],
        run_as_group "runAsGroup": Long,
        run_as_non_root "runAsNonRoot": Flag,
        run_as_user "runAsUser": Long,
        se_linux_change_policy "seLinuxChangePolicy": Text [empty_is_set],
        se_linux_options "seLinuxOptions": SeLinuxOptions,
        seccomp_profile "seccompProfile": SeccompProfile,
        supplemental_groups "supplementalGroups": List<Long>,
        supplemental_groups_policy "supplementalGroupsPolicy": Text [empty_is_set],
        sysctls: List<Sysctl>,
        windows_options "windowsOptions": WindowsSecurityContextOptions,
    }

    Sysctl {
        name: Text [required],
        value: Text [required],
    }
}
