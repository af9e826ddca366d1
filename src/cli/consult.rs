//! Judging as a cluster's webhook does, for the commands that ask a cluster.

use anyhow::anyhow;
use kube::Client;

use super::judging::JudgingArgs;
use crate::cluster::client::describe;
use crate::cluster::knowledge::{self, ConfigChoice, Scope};
use crate::engine::Engine;
use crate::report::inert;

/// Gives `engine` the cluster's versions and facts, and the installed configuration unless `--config` names another.
/// It says on standard error which configuration that is, and what had to be left out.
pub async fn consult(client: &Client, judging: &JudgingArgs, scope: Scope, engine: &mut Engine) -> anyhow::Result<()> {
    let choice = if judging.config.is_some() { ConfigChoice::Given } else { ConfigChoice::Installed };
    let notes = knowledge::learn(client, engine, scope, choice)
        .await
        .map_err(|error| anyhow!("cannot read the cluster: {}", inert(&describe(&error))))?;
    let given = judging.config.as_ref().map(|file| format!("using the configuration in {}", file.display()));
    for note in given.iter().chain(&notes) {
        anstream::eprintln!("note: {}", inert(note));
    }
    Ok(())
}
