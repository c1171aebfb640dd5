"""A reward function for TRL's GRPOTrainer, which hands it the data's columns by name."""

from typing import Any

from m4forge.exports.replies import chosen_letter


def right_option(
    completions: list[list[dict[str, Any]]],
    options: list[list[str]],
    answer: list[str],
    reply_format: list[str | None],
    **other_columns: object,
) -> list[float]:
    """1 for each completion that picks the right option, and 0 for any other."""
    replies = [_text_of(turns[-1].get("content") or "") for turns in completions]
    letters = map(chosen_letter, replies, options, reply_format)
    return [float(letter == key) for letter, key in zip(letters, answer, strict=True)]


def _text_of(content: str | list[dict[str, Any]]) -> str:
    if isinstance(content, str):
        return content
    return "".join(part.get("text") or "" for part in content)
