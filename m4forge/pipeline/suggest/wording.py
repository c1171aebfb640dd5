"""Settings that make a task's questions read well on one source."""

from collections.abc import Sequence
from typing import Any

from m4forge.rules.wording import category_noun, plural, spoken
from m4forge.schemas.sample import Sample

_MOST_STATES_NAMED = 6
_TEMPLATE_LEFTOVERS = ("is/are", "was/were", "does/do", "do/does", "has/have", "yes/no")


def wording_for(task: str, samples: Sequence[Sample]) -> dict[str, Any]:
    if task == "question_answering":
        texts = [sample.question.text.casefold() for sample in samples if sample.question]
        found = [one for one in _TEMPLATE_LEFTOVERS if any(one in text for text in texts)]
        left = sum(not any(one in text for one in found) for text in texts)
        # Where most have it, it is how the source asks.
        return {"skip": found} if found and 2 * left >= len(texts) else {}
    if task not in ("state_comparison", "subtle_state") or len({s.category for s in samples}) > 1:
        return {}
    # The plural also fits a photo of a whole bunch.
    things = plural(category_noun(samples[0].category))
    question = f"Are the {things} in the two images in the same state"
    *states, last = sorted({spoken(sample.state or "") for sample in samples})
    if task == "state_comparison" and 0 < len(states) < _MOST_STATES_NAMED:
        question += f" ({', '.join(states)} or {last})"
    return {"wording": question.replace("{", "{{").replace("}", "}}") + "?"}
