"""Language models, with or without sight, that answer in this process."""

import json
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np
import torch
import transformers
from PIL import Image

from m4forge.errors import InputError, M4ForgeError
from m4forge.imaging.pixels import load_pixels
from m4forge.perception.checkpoints import Checkpoint, how_to_install
from m4forge.perception.loading import DEVICE, load, load_weights

_ROLE = "language model"
_LOW_DETAIL = (512, 512)
_TILING_SWITCHES = ("do_image_splitting", "crop_to_patches", "do_pan_and_scan")
# A model that may write any spaces can go on writing them until it is cut off.
_JSON_STYLE: Any = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


class Rejected(Exception):
    """The model cannot take this prompt, though it may take others."""


class Written(NamedTuple):
    text: str
    cut: bool
    input_tokens: int
    output_tokens: int


def load_language_model(checkpoint: Checkpoint) -> Any:
    """Still on the processor, and with any adapter merged in."""
    if base := checkpoint.base():
        if not find_spec("peft"):
            raise InputError(f"{checkpoint.name} is an adapter. {how_to_install('train')}")
        from peft import PeftModel

        adapted = PeftModel.from_pretrained(load_language_model(base), checkpoint.folder())
        return adapted.merge_and_unload()
    kind = "AutoModelForImageTextToText" if _sees(checkpoint) else "AutoModelForCausalLM"
    # Most processors have no instructions for 16-bit numbers, and are far slower with them.
    dtype = torch.float32 if DEVICE.type == "cpu" else "auto"
    return load_weights(getattr(transformers, kind), checkpoint, _ROLE, dtype=dtype)


def load_processor(checkpoint: Checkpoint, low_detail: bool) -> Any:
    while base := checkpoint.base():
        checkpoint = base
    kind = transformers.AutoProcessor if _sees(checkpoint) else transformers.AutoTokenizer
    processor = load(kind, checkpoint, _ROLE)
    if not processor.chat_template:
        raise InputError(
            f"{checkpoint.name} has no chat template. Name an instruction-tuned model."
        )
    images = getattr(processor, "image_processor", None)
    for switch in _TILING_SWITCHES:
        if low_detail and hasattr(images, switch):
            setattr(images, switch, False)
    return processor


def at_detail(image: Image.Image, low_detail: bool) -> Image.Image:
    if low_detail:
        image.thumbnail(_LOW_DETAIL, Image.Resampling.LANCZOS)
    return image


def require_sight(processor: Any, checkpoint: Checkpoint) -> None:
    if not hasattr(processor, "image_processor"):
        raise InputError(f"{checkpoint.name} reads text alone, and this needs a vision model.")


def _sees(checkpoint: Checkpoint) -> bool:
    config = load(transformers.AutoConfig, checkpoint, _ROLE)
    return type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING


class ChatModel:
    def __init__(self, checkpoint: Checkpoint, low_detail: bool) -> None:
        self._checkpoint, self._low_detail = checkpoint, low_detail
        self._processor = load_processor(checkpoint, low_detail)
        self._tokenizer = getattr(self._processor, "tokenizer", self._processor)
        self._model = load_language_model(checkpoint).to(DEVICE).eval()
        ends = self._model.generation_config.eos_token_id or []
        self._ends = sorted({*np.ravel(ends).tolist(), self._tokenizer.eos_token_id} - {None})

    def reply(
        self,
        system: str,
        content: Sequence[str | Path],
        schema: dict[str, Any] | None,
        max_tokens: int,
        temperature: float | None,
        seed: int,
    ) -> Written:
        """With a `schema`, it can write only JSON that fits. Raises Rejected."""
        inputs = self._inputs(system, content)
        read = inputs["input_ids"].shape[1]
        context = getattr(self._model.config.get_text_config(), "max_position_embeddings", None)
        if context and read >= context:
            raise Rejected(
                f"its {read:,} tokens exceed the model's {context:,}; images take fewer at "
                "`detail: low`"
            )
        settings: dict[str, Any] = {"temperature": temperature} if temperature else {}
        if schema:
            settings["logits_processor"] = [_Grammar(self._vocabulary, schema)]
        torch.manual_seed(seed)
        try:
            tokens = self._model.generate(
                **inputs.to(DEVICE),
                do_sample=temperature != 0,
                max_new_tokens=min(max_tokens, context - read) if context else max_tokens,
                eos_token_id=self._ends,
                **settings,
            )[0, read:].tolist()
        except torch.OutOfMemoryError as error:
            raise M4ForgeError(
                f"{self._checkpoint.name} does not fit in the GPU's memory with {read:,} tokens of "
                "input. Images take fewer at `detail: low`."
            ) from error
        text = self._tokenizer.decode(tokens, skip_special_tokens=True).strip()
        return Written(text, tokens[-1] not in self._ends, read, len(tokens))

    def _inputs(self, system: str, content: Sequence[str | Path]) -> Any:
        if any(isinstance(part, Path) for part in content):
            require_sight(self._processor, self._checkpoint)
        turns = {"system": [system], "user": content} if system else {"user": content}
        messages = [{"role": role, "content": self._parts(own)} for role, own in turns.items()]
        try:
            return self._processor.apply_chat_template(
                messages,
                add_generation_prompt=True,
                tokenize=True,
                return_dict=True,
                return_tensors="pt",
            )
        except (ValueError, jinja2.TemplateError) as error:
            raise Rejected(str(error).strip().splitlines()[0]) from error

    def _parts(self, content: Sequence[str | Path]) -> object:
        if self._processor is self._tokenizer:
            return "".join(map(str, content))
        return [
            {"type": "text", "text": part}
            if isinstance(part, str)
            else {
                "type": "image",
                "image": at_detail(Image.fromarray(load_pixels(part)), self._low_detail),
            }
            for part in content
        ]

    @cached_property
    def _vocabulary(self) -> Any:
        from llguidance.hf import from_tokenizer

        size = self._model.config.get_text_config().vocab_size
        return from_tokenizer(self._tokenizer, max(size, len(self._tokenizer)), self._ends)


class _Grammar:
    """Rules out each token with which the reply could no longer fit the schema."""

    def __init__(self, vocabulary: Any, schema: dict[str, Any]) -> None:
        from llguidance import LLMatcher

        grammar = LLMatcher.grammar_from_json_schema(json.dumps(schema), _JSON_STYLE)
        self._matcher, self._has_begun = LLMatcher(vocabulary, grammar), False

    def __call__(self, tokens: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        if self._has_begun:
            self._matcher.consume_token(int(tokens[0, -1]))
        self._has_begun = True
        allowed = np.frombuffer(self._matcher.compute_logit_bias(), np.uint8)[: scores.shape[1]]
        return scores.masked_fill(torch.from_numpy(allowed == 0).to(scores.device), -torch.inf)
