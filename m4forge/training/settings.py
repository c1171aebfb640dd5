"""What is trained, and how."""

from pathlib import Path
from typing import Literal

from pydantic import Field, JsonValue

from m4forge.exports.dialects import Dialect
from m4forge.perception.checkpoints import Checkpoint
from m4forge.schemas.base import Model

Method = Literal["sft", "grpo"]

# MPF-Bench trains for 3 epochs, and MMIU for 20 on each task.
EPOCHS, EPOCHS_PER_TASK = 3, 20

STATE = "trainer_state.json"
"""In an adapter's folder: the loss or the reward at each step."""

_COMMON: dict[str, JsonValue] = {
    "warmup_steps": 0.05,
    "logging_steps": 1,
    "save_steps": 20,
    "save_total_limit": 2,
    "report_to": "none",
}
_BY_METHOD: dict[Method, dict[str, JsonValue]] = {
    "sft": {
        "learning_rate": 2e-4,
        "per_device_train_batch_size": 1,
        "gradient_accumulation_steps": 8,
        # A limit would cut into the images, or cut off the reply.
        "max_length": None,
    },
    "grpo": {
        "learning_rate": 1e-5,
        "per_device_train_batch_size": 4,
        "gradient_accumulation_steps": 4,
        "max_completion_length": 256,
        # MPF-Bench's: 16 replies an item, 10 for the right option and 1 for the format.
        "num_generations": 16,
        "reward_weights": [10.0, 1.0],
    },
}


class Training(Model):
    method: Method = "sft"
    epochs: float = Field(EPOCHS, gt=0, allow_inf_nan=False)
    rank: int = Field(16, ge=1)
    seed: int = 0
    low_detail: bool = False
    dialect: Dialect = "pixels"
    changes: dict[str, JsonValue] = {}
    """To TRL's settings."""

    @property
    def trl(self) -> dict[str, JsonValue]:
        own: dict[str, JsonValue] = {"num_train_epochs": self.epochs, "seed": self.seed}
        return own | _BY_METHOD[self.method] | _COMMON | self.changes

    @property
    def lora(self) -> dict[str, JsonValue]:
        return {"r": self.rank, "lora_alpha": 2 * self.rank}


class Fit(Model):
    """What the processes that train one adapter are told."""

    training: Training
    model: Checkpoint
    work: Path
    """Holds the examples in `data`, and gets the checkpoints."""
    adapter: Path
    threads: int
    """For all processes together."""
