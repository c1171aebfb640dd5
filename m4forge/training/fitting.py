"""Trains one adapter. `accelerate launch` runs this once for each GPU."""

import json
import sys
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

import datasets
import peft
import torch
import transformers
import trl
from filelock import FileLock, Timeout

from m4forge.errors import InputError, M4ForgeError, printable, suggest
from m4forge.exports.shipped.grpo_reward import right_format, right_option
from m4forge.perception.checkpoints import Checkpoint
from m4forge.perception.language import (
    at_detail,
    load_language_model,
    load_processor,
    require_sight,
)
from m4forge.perception.loading import DEVICE
from m4forge.store.files import replacing_folder
from m4forge.training.settings import STATE, Fit, Training

_CONFIGS = {"sft": "SFTConfig", "grpo": "GRPOConfig"}


def require_trainable(model: Checkpoint, training: Training) -> None:
    config = _CONFIGS[training.method]
    known = {field.name for field in fields(getattr(trl, config))} - {"output_dir"}
    for name in sorted(training.changes.keys() - known):
        raise InputError(f"--set: '{name}' is none of TRL's {config}. {suggest(name, known)}")
    require_sight(load_processor(model, training.low_detail), model)


def fit(job: Fit) -> None:
    training = job.training
    config = _config(training, job.work)
    # accelerate leaves each process a single thread.
    torch.set_num_threads(max(1, job.threads // config.world_size))
    # A training whose command was killed may still be running.
    with FileLock(job.work / f"{config.process_index}.lock", blocking=False):
        processor = load_processor(job.model, training.low_detail)
        # With the same seed every adapter starts from the same weights, which the task map needs.
        transformers.set_seed(config.seed)
        parts = {
            "model": _with_lora(load_language_model(job.model), job),
            "args": config,
            "train_dataset": _examples(job),
            "processing_class": processor,
        }
        if training.method == "sft":
            trainer = trl.SFTTrainer(**parts)
        else:
            trainer = trl.GRPOTrainer(reward_funcs=[right_option, right_format], **parts)
        trainer.train(resume_from_checkpoint=_last_checkpoint(job.work))
        if trainer.is_world_process_zero():
            with replacing_folder(job.adapter) as folder:
                trainer.model.save_pretrained(folder, save_embedding_layers=False)
                trainer.state.save_to_json(folder / STATE)


def _config(training: Training, work: Path) -> Any:
    on_gpu = DEVICE.type != "cpu"
    hardware = {
        "use_cpu": not on_gpu,
        "bf16": DEVICE.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False),
        # It saves memory at a third more time, and a processor is short of time.
        "activation_checkpointing": on_gpu,
        "disable_tqdm": not sys.stderr.isatty(),
    }
    try:
        return getattr(trl, _CONFIGS[training.method])(str(work), **hardware | training.trl)
    except (ValueError, TypeError) as error:
        raise InputError(f"TRL refuses these settings: {error}") from error


def _with_lora(model: Any, job: Fit) -> Any:
    """On every linear layer of the language model. The vision encoder stays as it is."""
    own = set(model.get_decoder().modules()) - {model.get_output_embeddings()}
    layers = [n for n, m in model.named_modules() if m in own and isinstance(m, torch.nn.Linear)]
    # PEFT would record where this machine keeps its downloads.
    model.name_or_path = model.config.name_or_path = str(job.model.local or job.model.name)
    config = peft.LoraConfig(target_modules=layers, **job.training.lora)
    return peft.get_peft_model(model, config, revision=job.model.revision)


def _examples(job: Fit) -> Any:
    def shown(batch: dict[str, Any]) -> dict[str, Any]:
        low = job.training.low_detail
        return batch | {"images": [[at_detail(one, low) for one in own] for own in batch["images"]]}

    datasets.disable_progress_bars()
    shards = sorted(map(str, (job.work / "data").glob("*.parquet")))
    examples = datasets.Dataset.from_parquet(shards, cache_dir=str(job.work / "arrow"))
    return examples.with_transform(shown)


def _last_checkpoint(work: Path) -> str | None:
    """The state is written last, so a checkpoint that a kill cut short has none."""
    steps = {}
    for state in work.glob(f"checkpoint-*/{STATE}"):
        with suppress(ValueError):
            steps[json.loads(state.read_bytes())["global_step"]] = str(state.parent)
    return steps[max(steps)] if steps else None


def main() -> None:
    try:
        fit(Fit.model_validate_json(Path(sys.argv[1]).read_bytes()))
    except Timeout:
        sys.exit("Error: Another process is training this adapter. Wait for it.")
    except torch.OutOfMemoryError:
        sys.exit("Error: The GPU is out of memory. Try --detail low, or a smaller batch.")
    except M4ForgeError as error:
        sys.exit(f"Error: {printable(str(error))}")


if __name__ == "__main__":
    main()
