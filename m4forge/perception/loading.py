"""Loads what a checkpoint holds, through transformers. None of its code is run."""

from typing import Any

import torch
import transformers

from m4forge.errors import InputError
from m4forge.perception.checkpoints import Checkpoint

DEVICE = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def load(kind: Any, checkpoint: Checkpoint, role: str, **settings: Any) -> Any:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return kind.from_pretrained(checkpoint.folder(), trust_remote_code=False, **settings)
    except (OSError, ValueError, ImportError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"{checkpoint.name} cannot serve as the {role}: {cause}") from error


def load_weights(kind: Any, checkpoint: Checkpoint, role: str, **settings: Any) -> Any:
    usual = {"use_safetensors": True, "dtype": torch.float32, "output_loading_info": True}
    model, loading = load(kind, checkpoint, role, **usual | settings)
    # transformers would fill those with random numbers.
    if missing := sorted(loading["missing_keys"]):
        raise InputError(f"{checkpoint.name} cannot serve as the {role}: it lacks {missing[0]}.")
    return model
