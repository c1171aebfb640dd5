"""Prompts with their completions, for supervised fine-tuning."""

from pathlib import Path

from m4forge.exports.chats import COMPLETION_COLUMNS, write_chats
from m4forge.exports.format import FORMATS, Selection
from m4forge.exports.prompted import PromptedFormat

_USAGE = """
With `trl` installed, and `DIR` as the path of this folder:

```python
from datasets import load_dataset
from trl import SFTConfig, SFTTrainer

SFTTrainer(
    model="MODEL",
    args=SFTConfig(max_length=None),  # a limit would cut into the images, or cut off the reply
    train_dataset=load_dataset("DIR", split="{split}"),
).train()
```

Each row has a `prompt`, its `images` and a `completion`, so the loss covers only the reply.
"""


@FORMATS.register("sft")
class Sft(PromptedFormat):
    """Chats for TRL's SFTTrainer, from the train split."""

    splits = ("train",)

    def write(self, selection: Selection, folder: Path) -> str:
        write_chats(selection, selection.rows, COMPLETION_COLUMNS, folder / "data")
        return _USAGE.format(split=selection.rows[0].item.split)
