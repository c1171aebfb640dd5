"""The functions that the lmms-eval tasks in this folder name."""

from typing import Any

from m4forge.exports.replies import chosen_letter

Doc = dict[str, Any]


def messages(doc: Doc, lmms_eval_specific_kwargs: object = None) -> list[dict[str, Any]]:
    """For chat models, which take each image in its place."""
    images = iter(visuals(doc))
    content = [
        {"type": "image", "url": next(images)} if part["type"] == "image" else part
        for part in doc["prompt"][0]["content"]
    ]
    return [{"role": "user", "content": content}]


def visuals(doc: Doc) -> list[Any]:
    return [image.convert("RGB") for image in doc["images"]]


def text(doc: Doc, lmms_eval_specific_kwargs: object = None) -> str:
    """For the other models, some of which put the images at the marks."""
    return "".join(part["text"] or "<image>" for part in doc["prompt"][0]["content"])


def score(doc: Doc, results: list[str | None]) -> dict[str, float]:
    letter = chosen_letter(results[0] or "", doc["options"], doc["reply_format"])
    return {"accuracy": float(letter == doc["answer"]), "unreadable": float(letter is None)}
