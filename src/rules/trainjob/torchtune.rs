//! TrainJobs whose command is `tune run`, for which Trainer picks a torchtune recipe.

use super::examples::{TORCH, TRAINER};
use super::processes::gpus;
use super::{Merged, REFUSED};
use crate::model::kinds::TrainerSpec;
use crate::rules::prelude::*;
use crate::workload::trainer::{Framework, runs_torchtune};

/// The settings that Trainer takes from the runtime's command.
const SET_BY_RUNTIME: [&str; 4] =
    ["output_dir", "tokenizer.path", "tokenizer.merges_file", "checkpointer.checkpoint_dir"];

/// The models that Trainer has recipes for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Model {
    SmallLlama,
    LargeLlama,
    Qwen,
}

impl Model {
    /// Trainer reads the model from a runtime's name, such as `torchtune-llama3.2-1b`.
    fn named_by(runtime: &str) -> Option<Self> {
        let [_, family, size] = runtime.split('-').collect::<Vec<_>>()[..] else { return None };
        match (family.replace('.', "_").as_str(), size.to_lowercase().as_str()) {
            ("llama3_2", "1b" | "3b") => Some(Self::SmallLlama),
            ("llama3_3", "70b") => Some(Self::LargeLlama),
            ("qwen2_5", "1.5b") => Some(Self::Qwen),
            _ => None,
        }
    }
}

rule! {
    /// The command is `tune run`, with a model or settings that Trainer has no torchtune recipe for.
    ///
    /// The runtime's name must name the model. Only Llama 3.3 70B trains on several nodes, and not with LoRA. QLoRA
    /// needs a single device for the small Llama models, and is not available for Qwen.
    Deny "trainjob/torchtune",
    checks: [Merged => recipe],
    example: TRAINER.facts(TORCH).bad("command: [tune, run]").good("command: [tune, run, my_recipe.py, --config, my.yaml]")
        .finds("spec.runtimeRef.name"),
}

fn recipe(merged: &Merged, report: &mut Report) {
    if merged.framework != Some(Framework::Torch) || !runs_torchtune(merged.job) {
        return;
    }
    let trainer = merged.trainer;
    for argument in trainer.args() {
        let key = argument.as_str().split('=').next().unwrap_or_default();
        if SET_BY_RUNTIME.contains(&key) {
            report.problem(
                argument,
                format_args!("only the runtime may set {key}, so {REFUSED}"),
                "remove this argument",
            );
        }
    }

    let name = merged.job.runtime_ref().name();
    let Some(model) = Model::named_by(name.as_str()) else {
        let message = format_args!("Trainer finds no model that it knows in the runtime's name, so {REFUSED}");
        return report.problem(
            name,
            message,
            "use a runtime such as torchtune-llama3.2-1b, or write the whole tune command",
        );
    };
    let uses_qlora = is_on(trainer, "model.quantize_base") && !is_on(trainer, "model.use_dora");
    let uses_lora = uses_qlora || trainer.args().iter().any(|it| it.as_str().contains("model.lora_attn_modules"));
    let nodes = trainer.num_nodes();
    if nodes.or(1) > 1 && (model != Model::LargeLlama || uses_lora) {
        let what = if uses_lora { "LoRA" } else { "this model" };
        report.problem(
            nodes,
            format_args!("Trainer has no recipe for {what} on several nodes, so {REFUSED}"),
            "write 1",
        );
    }
    if !uses_qlora || nodes.or(1) != 1 {
        return;
    }
    let has_one_device = trainer.num_proc_per_node().get() == Some(1)
        || merged.trainer_container().is_some_and(|(_, container)| gpus(container) == 1);
    if model == Model::Qwen {
        let message = format_args!("Trainer has no QLoRA recipe for this model, so {REFUSED}");
        report.problem(trainer.args(), message, "remove model.quantize_base");
    } else if model == Model::SmallLlama && !has_one_device {
        let message = format_args!("Trainer runs QLoRA for this model only on a single device, so {REFUSED}");
        report.problem(trainer.args(), message, "ask for one GPU in resourcesPerNode, or remove model.quantize_base");
    }
}

/// Whether an argument sets `setting` to true.
fn is_on(trainer: TrainerSpec<'_>, setting: &str) -> bool {
    let mut assignments = trainer.args().iter().filter_map(|argument| argument.as_str().split_once('='));
    assignments.any(|(key, value)| key.contains(setting) && value.trim().eq_ignore_ascii_case("true"))
}
