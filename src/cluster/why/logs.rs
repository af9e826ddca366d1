//! Reads the ends of the logs that a diagnosis asks for, and no others.

use std::cmp::Reverse;

use futures::{AsyncReadExt, StreamExt, stream};
use k8s_openapi::api::core::v1::Pod;
use kube::api::LogParams;
use kube::{Api, Client};

use super::Observation;
use crate::cluster::client::{bounded, describe, status_code};
use crate::why::objects::StoredWorkload;
use crate::why::{self, Diagnosis, LogId, MAX_LOGS, Snapshot};

/// How much of the end of a log is kept.
pub const LOG_BYTES: usize = 256 << 10;
const LOG_LINES: i64 = 300;
/// The most bytes fetched for one log. It is generous because the API server drops the end of a longer log, which is
/// the part that matters.
const MAX_TRANSFER: i64 = 8 << 20;
/// The most logs that are read for all the workloads of an overview together.
const MAX_LOGS_IN_ALL: usize = 100;
const CONCURRENT_READS: usize = 10;

/// Diagnoses the workloads that `select` picks, reading logs for as long as that may improve an answer.
pub async fn diagnose_with_logs(
    client: &Client,
    observation: &mut Observation,
    select: impl Fn(&Snapshot) -> Vec<&StoredWorkload>,
) -> Vec<Diagnosis> {
    let Observation { snapshot, engine, .. } = observation;
    let diagnose = |snapshot: &Snapshot, workload: &StoredWorkload| why::diagnose(snapshot, engine, workload);
    let mut diagnoses: Vec<_> = select(snapshot).into_iter().map(|workload| diagnose(snapshot, workload)).collect();
    let mut allowance = MAX_LOGS_IN_ALL;
    let mut reads_by_workload = vec![0; diagnoses.len()];
    while diagnoses.iter().any(|diagnosis| !diagnosis.wanted_logs.is_empty()) {
        // If not all can be read, those of workloads that are known to be in trouble go first.
        let mut by_urgency: Vec<_> = diagnoses.iter().zip(&mut reads_by_workload).collect();
        by_urgency.sort_by_key(|(diagnosis, _)| Reverse((diagnosis.state, diagnosis.holds.total())));
        let mut wanted = Vec::new();
        for (diagnosis, reads) in by_urgency {
            for id in &diagnosis.wanted_logs {
                if allowance > 0 && *reads < MAX_LOGS {
                    allowance -= 1;
                    *reads += 1;
                    wanted.push(id);
                } else {
                    let reason =
                        format!("at most {MAX_LOGS} are read for a workload, and {MAX_LOGS_IN_ALL} for an overview");
                    snapshot.unread.insert(id.file_name(), reason);
                }
            }
        }
        let reads = stream::iter(wanted).map(|id| async move { (id.file_name(), read(client, id).await) });
        for (name, log) in reads.buffer_unordered(CONCURRENT_READS).collect::<Vec<_>>().await {
            match log {
                Ok(text) => snapshot.logs.insert(name, text),
                Err(reason) => snapshot.unread.insert(name, reason),
            };
        }
        for (diagnosis, workload) in diagnoses.iter_mut().zip(select(snapshot)) {
            if !diagnosis.wanted_logs.is_empty() {
                *diagnosis = diagnose(snapshot, workload);
            }
        }
    }
    diagnoses
}

/// The end of a log, each line with the time at which the kubelet received it, or why it cannot be read.
pub(super) async fn read(client: &Client, id: &LogId) -> Result<String, String> {
    let params = LogParams {
        container: Some(id.container.clone()),
        previous: id.previous,
        tail_lines: Some(LOG_LINES),
        limit_bytes: Some(MAX_TRANSFER),
        timestamps: true,
        ..LogParams::default()
    };
    let pods = Api::<Pod>::namespaced(client.clone(), &id.namespace);
    // A log need not be UTF-8, which `Api::logs` insists on.
    let transfer = async {
        let mut bytes = Vec::new();
        let mut log = std::pin::pin!(pods.log_stream(&id.pod, &params).await?);
        log.read_to_end(&mut bytes).await.map_err(kube::Error::ReadEvents)?;
        Ok(bytes)
    };
    let gone = || format!("that of Pod/{} is gone", id.pod);
    match bounded(transfer).await {
        // The kubelet reports a missing log with status 200 and this text.
        Ok(bytes) if bytes.starts_with(b"unable to retrieve container logs") => Err(gone()),
        Ok(bytes) => Ok(String::from_utf8_lossy(&bytes[bytes.len().saturating_sub(LOG_BYTES)..]).into_owned()),
        Err(error) => Err(match status_code(&error) {
            Some(403) => "forbidden".to_owned(),
            Some(404) => gone(),
            _ => describe(&error),
        }),
    }
}
