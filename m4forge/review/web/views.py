"""Cards as the pages' scripts read them."""

from m4forge.review.cards import Card, Key
from m4forge.schemas.reasoning import ReasoningPath

View = dict[str, object]


def question_view(card: Card) -> View:
    """What may be seen before answering. Fields are named one by one, so that none slips in."""
    return {
        "id": card.id,
        "task": card.task,
        "context": card.context,
        "question": card.question,
        "options": card.options,
        "images": [image._asdict() for image in card.images],
        "marks": [mark._asdict() | {"drawn": card.drawn} for mark in card.marks],
    }


def card_view(card: Card) -> View:
    return question_view(card) | {"key": card.key and _key_view(card.key), "said": card.said}


def _key_view(key: Key) -> View:
    return {
        "letter": key.letter,
        "choice": key.choice,
        "mismatch": key.is_mismatch,
        "rules": key.rules,
        "strategy": key.strategy,
        "flags": key.flags,
        "names": key.names,
        "evidence": key.evidence,
        "verdicts": [
            {"reviewer": verdict.reviewer, "decision": verdict.decision, "reason": verdict.reason}
            for verdict in key.verdicts
        ],
        "paths": list(map(_path_view, key.paths)),
    }


def _path_view(path: ReasoningPath) -> View:
    steps = [
        {"type": s.type, "text": s.text, "original": s.original, "correctedBy": s.corrected_by}
        for s in path.steps
    ]
    return {"label": path.label, "model": path.model, "steps": steps}
