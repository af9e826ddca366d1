//! GCS fault tolerance on an embedded RocksDB, which lives on a claim that the head mounts.

use super::fault_tolerance::FaultTolerance;
use super::refuse;
use crate::model::kinds::FaultToleranceOptions;
use crate::rules::checks;
use crate::rules::prelude::*;
use crate::workload::environment::variables_named;
use crate::workload::ray::Cluster;

pub struct RocksDb<'a> {
    pub cluster: &'a Cluster<'a>,
    pub options: FaultToleranceOptions<'a>,
}

subject!(RocksDb);

const GATE_ON: &str = "GCSFaultToleranceEmbeddedStorage=true";
const CHOSEN: &str = "spec: {gcsFaultToleranceOptions: {backend: rocksdb}}";
const OPTIONS: Example =
    Example::at(example::Place::new(Kind::RayCluster, "spec.gcsFaultToleranceOptions")).gates(GATE_ON);

rule! {
    /// `gcsFaultToleranceOptions.storage` is set, and the backend is not `rocksdb`.
    Deny "ray/ft-storage-needs-rocksdb",
    checks: [FaultTolerance => storage_without_backend],
    example: OPTIONS.bad("storage: {size: 10Gi}").good("storage: {size: 10Gi}\nbackend: rocksdb").finds(".storage"),
    since: Behaviour::RocksDbBackend,
}

fn storage_without_backend(&FaultTolerance { options, .. }: &FaultTolerance, report: &mut Report) {
    if options.storage().is_set() && options.backend() != "rocksdb" {
        let hint = "set backend to rocksdb, or remove storage";
        refuse(options.storage(), "storage needs the backend rocksdb", hint, report);
    }
}

rule! {
    /// The backend is `rocksdb` while the `GCSFaultToleranceEmbeddedStorage` feature gate is off.
    Deny "ray/rocksdb-gate",
    checks: [RocksDb => gate],
    example: OPTIONS
        .gates("GCSFaultToleranceEmbeddedStorage=false")
        .bad("backend: rocksdb")
        .good("redisAddress: \"redis:6379\"").finds(".backend"),
    since: Behaviour::RocksDbBackend,
    gate: Gate::GCSFaultToleranceEmbeddedStorage,
}

fn gate(&RocksDb { options, .. }: &RocksDb, report: &mut Report) {
    super::require_gate(Gate::GCSFaultToleranceEmbeddedStorage, "the rocksdb backend", options.backend(), report);
}

rule! {
    /// The backend is `rocksdb`, and an option for Redis is set.
    Deny "ray/rocksdb-redis-fields",
    checks: [RocksDb => redis_fields],
    example: OPTIONS.bad("backend: rocksdb\nredisAddress: \"redis:6379\"").good("backend: rocksdb")
        .finds(".redisAddress"),
    since: Behaviour::RocksDbBackend,
}

fn redis_fields(&RocksDb { options, .. }: &RocksDb, report: &mut Report) {
    let texts = [options.redis_address(), options.external_storage_namespace()];
    let credentials = [options.redis_username(), options.redis_password()];
    let texts = texts.into_iter().filter(|text| !text.is_empty()).map(Field::node);
    for field in texts.chain(credentials.into_iter().filter_map(Field::if_set).map(Field::node)) {
        let problem = format_args!("{} cannot be combined with the backend rocksdb", field.key());
        refuse(Opaque::view(field), problem, "remove it", report);
    }
}

rule! {
    /// `storage` names an existing claim and also describes a new one.
    Deny "ray/rocksdb-claim-conflict",
    checks: [RocksDb => claim_conflict],
    example: OPTIONS.given(CHOSEN).bad("storage: {claimName: gcs, size: 10Gi}").good("storage: {claimName: gcs}")
        .finds(".storage.claimName"),
    since: Behaviour::RocksDbBackend,
}

fn claim_conflict(&RocksDb { options, .. }: &RocksDb, report: &mut Report) {
    let storage = options.storage();
    let described = [
        storage.size().is_set().then_some("size"),
        storage.storage_class_name().is_set().then_some("storageClassName"),
        (!storage.access_modes().is_empty()).then_some("accessModes"),
    ];
    if !storage.claim_name().is_empty() && described.iter().any(Option::is_some) {
        let keys = all_of(described.into_iter().flatten());
        let problem = format_args!("claimName cannot be combined with {keys}");
        let hint = format_args!("remove {keys}, or remove claimName to have a claim created");
        refuse(storage.claim_name(), problem, hint, report);
    }
}

rule! {
    /// The head uses a name or a path that KubeRay needs for RocksDB.
    ///
    /// Those are the variables `RAY_gcs_storage` and `RAY_gcs_storage_path`, the volume `gcs-storage`, and the path
    /// `/data/gcs`.
    Deny "ray/rocksdb-reserved",
    checks: [RocksDb => reserved],
    example: Example::at(example::HEAD_CONTAINER)
        .gates(GATE_ON)
        .given(CHOSEN)
        .bad("env: [{name: RAY_gcs_storage, value: rocksdb}]")
        .good("env: []").finds(".env[0]"),
    since: Behaviour::RocksDbBackend,
}

fn reserved(&RocksDb { cluster, .. }: &RocksDb, report: &mut Report) {
    let Some(ray) = cluster.head.ray else { return };
    for variable in variables_named(ray.env(), &["RAY_gcs_storage", "RAY_gcs_storage_path"]) {
        refuse(
            variable,
            format_args!("with rocksdb, the variable {} is reserved for KubeRay", variable.name()),
            "remove it",
            report,
        );
    }
    let hint = "remove or rename it; to keep the data on your own claim, set storage.claimName";
    let volume = cluster.head.pod.volumes().iter().find(|volume| volume.name() == "gcs-storage");
    if let Some(volume) = volume {
        refuse(volume.name(), "with rocksdb, the volume \"gcs-storage\" is reserved for KubeRay", hint, report);
    }
    for mount in ray.volume_mounts() {
        if mount.name() != "gcs-storage" && mount.mount_path() == "/data/gcs" {
            let problem = "with rocksdb, KubeRay mounts its own volume at /data/gcs";
            refuse(mount.mount_path(), problem, "choose another path", report);
        } else if mount.name() == "gcs-storage" && volume.is_none() {
            refuse(mount.name(), "with rocksdb, the volume \"gcs-storage\" is reserved for KubeRay", hint, report);
        }
    }
}

rule! {
    /// `storage` describes a claim or a mount that the API server refuses.
    ///
    /// The head cannot start without them.
    Deny "ray/rocksdb-storage",
    checks: [RocksDb => storage],
    example: OPTIONS.given(CHOSEN).bad("storage: {accessModes: [RWO]}").good("storage: {accessModes: [ReadWriteOnce]}")
        .finds(".storage.accessModes[0]"),
    since: Behaviour::RocksDbBackend,
}

fn storage(&RocksDb { cluster, options }: &RocksDb, report: &mut Report) {
    let storage = options.storage();
    if !storage.is_set() || !cluster.is_created {
        return;
    }
    checks::relative_path(storage.sub_path(), "the head Pod cannot be created", report);
    if let Some(name) = storage.claim_name().non_empty() {
        // The API server takes any name in a Pod's volume.
        if let Err(flaw) = Format::Subdomain.check(name) {
            let message = format_args!(
                "the claim name {} {flaw}, so no such claim can exist and the head stays Pending",
                quoted(name)
            );
            report.warning(storage.claim_name(), message, respell_value(Format::Subdomain, name));
        }
        return;
    }
    let outcome = "the claim cannot be created and the head never starts";
    checks::named_if_given(storage.storage_class_name(), "the StorageClass name", Format::Subdomain, outcome, report);
    if !storage.access_modes().is_empty() {
        checks::access_modes(storage.access_modes(), outcome, report);
    }
    if storage.size().parse().is_some_and(|size| !size.is_ok_and(Quantity::is_positive)) {
        let message = format_args!("the size {} is not a quantity above 0, so {outcome}", storage.size());
        report.problem(storage.size(), message, "use a size such as 10Gi");
    }
}
