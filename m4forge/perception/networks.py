"""The models, through transformers: on a GPU if there is one, and then in batches."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import cv2
import numpy as np
import torch
import transformers

from m4forge.errors import InputError
from m4forge.imaging.masks import encode_mask
from m4forge.imaging.pixels import Pixels, size_of
from m4forge.imaging.views import resize
from m4forge.perception.batching import batched
from m4forge.perception.checkpoints import Checkpoint
from m4forge.perception.loading import DEVICE, load, load_weights
from m4forge.perception.results import Detection, Segment, Vectors
from m4forge.schemas.geometry import Box, Size

_Prompts = Sequence[tuple[Pixels, Sequence[Box]]]

# On a processor, a batch of large images is no faster, and takes gigabytes.
BATCH = 1 if DEVICE.type == "cpu" else 8
_LEAST_SCORE = 0.3
_BOXES_AT_ONCE, _REGIONS_AT_ONCE = 16, 32
_SAM_SIZE, _REGION_SIZE, _SMALL_SIZE = Size(1024, 1024), Size(256, 256), Size(98, 98)
_MOST_TOKENS = 256
_IMAGENET_MEAN, _IMAGENET_SPREAD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_RESNET_DEPTHS = {"resnet50": [3, 4, 6, 3], "resnet101": [3, 4, 23, 3]}


class Detector:
    def __init__(self, checkpoint: Checkpoint) -> None:
        config = load(transformers.AutoConfig, checkpoint, "detector")
        self._processor = load(transformers.AutoImageProcessor, checkpoint, "detector")
        kind = transformers.AutoModelForObjectDetection
        self._model = _model(kind, checkpoint, "detector", **_without_timm(config))
        self._model.to(memory_format=torch.channels_last)

    def __call__(self, prompts: _Prompts) -> Iterator[list[Detection]]:
        names = self._model.config.id2label
        # Only images of one size share a batch, as padding would change what is found.
        for size, alike in groupby((pixels for pixels, _ in prompts), size_of):
            for batch in batched(alike, BATCH):
                with torch.inference_mode():
                    outputs = self._model(**_prepared(self._processor, batch))
                sizes = [(size.height, size.width)] * len(batch)
                for found in self._processor.post_process_object_detection(
                    outputs, threshold=_LEAST_SCORE, target_sizes=sizes
                ):
                    rows = (found[key].tolist() for key in ("boxes", "labels", "scores"))
                    yield [
                        Detection(box, names[label], round(score, 4))
                        for corners, label, score in zip(*rows, strict=True)
                        if (box := Box(*map(round, corners)).intersection(Box.whole(size))).area
                    ]


class Segmenter:
    """Its own processor needs torchvision, for no more than a resize."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        config = load(transformers.AutoConfig, checkpoint, "segmenter")
        if not config.model_type.startswith("sam2"):
            raise InputError(f"The segmenter must be a SAM 2 model, and {checkpoint.name} is none.")
        self._model = _model(transformers.Sam2Model, checkpoint, "segmenter")

    def __call__(self, prompts: _Prompts) -> Iterator[list[Segment]]:
        for batch in batched(prompts, BATCH):
            squares = np.array([resize(pixels, _SAM_SIZE) for pixels, _ in batch])
            values = ((squares / 255 - _IMAGENET_MEAN) / _IMAGENET_SPREAD).astype(np.float32)
            with torch.inference_mode():
                inputs = torch.from_numpy(values).permute(0, 3, 1, 2).to(DEVICE)
                levels = self._model.get_image_embeddings(inputs)
            for at, (pixels, boxes) in enumerate(batch):
                own = [level[at : at + 1] for level in levels]
                yield [
                    segment
                    for some in batched(boxes, _BOXES_AT_ONCE)
                    for segment in self._segments(own, some, size_of(pixels))
                ]

    def _segments(self, levels: list[Any], boxes: Sequence[Box], size: Size) -> Iterator[Segment]:
        corners = np.array([boxes]) * np.tile(np.divide(_SAM_SIZE, size), 2)
        with torch.inference_mode():
            outputs = self._model(
                image_embeddings=levels,
                input_boxes=torch.from_numpy(corners.astype(np.float32)).to(DEVICE),
                multimask_output=False,
            )
        qualities = outputs.iou_scores[0, :, 0].tolist()
        for logits, quality in zip(outputs.pred_masks[0, :, 0].cpu(), qualities, strict=True):
            yield Segment(encode_mask(cv2.resize(logits.numpy(), size) > 0), round(quality, 4))


class Embedder:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._processor = load(transformers.AutoImageProcessor, checkpoint, "embedder")
        model = _model(transformers.AutoModel, checkpoint, "embedder")
        self._model = getattr(model, "vision_model", model)

    def __call__(self, prompts: _Prompts) -> list[Vectors]:
        """A unit vector for each region. It is made square, or its ends would be cropped."""
        regions = [resize(p[box.slices], _REGION_SIZE) for p, boxes in prompts for box in boxes]
        with torch.inference_mode():
            pooled = [
                self._model(**_prepared(self._processor, batch)).pooler_output.flatten(1)
                for batch in batched(regions, _REGIONS_AT_ONCE)
            ]
        return _by_prompt(pooled, prompts)


class ImageEncoder:
    """DINOv2 at the size of its smaller training crops, which costs a fifth of its full size."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._model = _model(transformers.AutoModel, checkpoint, "image encoder")

    def __call__(self, prompts: _Prompts) -> list[Vectors]:
        regions = [resize(p[box.slices], _SMALL_SIZE) for p, boxes in prompts for box in boxes]
        scaled = (np.array(regions) / 255 - _IMAGENET_MEAN) / _IMAGENET_SPREAD
        inputs = torch.from_numpy(scaled).permute(0, 3, 1, 2).float().to(DEVICE)
        with torch.inference_mode():
            pooled = [self._model(batch).pooler_output for batch in inputs.split(8 * BATCH)]
        return _by_prompt(pooled, prompts)


class TextEncoder:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._tokenizer = load(transformers.AutoTokenizer, checkpoint, "text encoder")
        self._model = _model(transformers.AutoModel, checkpoint, "text encoder")

    def __call__(self, texts: Sequence[str]) -> Vectors:
        """A unit vector for each: the mean of its tokens'."""
        sums = []
        for batch in batched(texts, _REGIONS_AT_ONCE):
            tokens = self._tokenizer(
                batch, padding=True, truncation=True, max_length=_MOST_TOKENS, return_tensors="pt"
            ).to(DEVICE)
            with torch.inference_mode():
                states = self._model(**tokens).last_hidden_state
            sums.append((states * tokens["attention_mask"][..., None]).sum(1))
        return _units(sums)


def _units(batches: list[torch.Tensor]) -> Vectors:
    return np.asarray(torch.nn.functional.normalize(torch.cat(batches)).cpu(), np.float32)


def _by_prompt(batches: list[torch.Tensor], prompts: _Prompts) -> list[Vectors]:
    return np.split(_units(batches), np.cumsum([len(boxes) for _, boxes in prompts])[:-1])


def _prepared(processor: Any, images: Sequence[Pixels]) -> Any:
    inputs = processor(list(images), return_tensors="pt", input_data_format="channels_last")
    return inputs.to(DEVICE)


def _model(kind: Any, checkpoint: Checkpoint, role: str, **settings: Any) -> Any:
    return load_weights(kind, checkpoint, role, **settings).to(DEVICE).eval()


def _without_timm(config: Any) -> dict[str, Any]:
    """DETR's ResNet is saved under timm's names. transformers has the same network under others."""
    backbone = getattr(config, "backbone_config", None)
    depths = _RESNET_DEPTHS.get(getattr(backbone, "backbone", ""))
    if backbone is None or not depths or backbone.output_stride:
        return {}
    config.backbone_config = transformers.ResNetConfig(
        depths=depths, out_indices=backbone.out_indices
    )
    names = {r"downsample\.0": "shortcut.convolution", r"downsample\.1": "shortcut.normalization"}
    for at in range(3):
        names[f"conv{at + 1}"] = f"layer.{at}.convolution"
        names[f"bn{at + 1}"] = f"layer.{at}.normalization"
    mapping = {
        rf"layer{stage + 1}\.(\d+)\.{old}\.": rf"encoder.stages.{stage}.layers.\1.{new}."
        for stage in range(len(depths))
        for old, new in names.items()
    }
    mapping[r"model\.conv1\."] = "model.embedder.embedder.convolution."
    mapping[r"model\.bn1\."] = "model.embedder.embedder.normalization."
    return {"config": config, "key_mapping": mapping}
