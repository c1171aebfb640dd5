"""The probe that reads everything and opens nothing."""

from collections import Counter
from collections.abc import Iterator, Mapping

from m4forge.audit.benchmark import Question
from m4forge.audit.dataset import AuditDataset
from m4forge.audit.features import Features, amounts_from, facts_from, phrase
from m4forge.audit.geometry import box_amounts
from m4forge.audit.models import all_learners
from m4forge.audit.numeric import numeric_amounts
from m4forge.audit.probe import PROBES, Attempt, Probe
from m4forge.audit.words import numbers_of, words_of


@PROBES.register("text")
class Text(Probe):
    def attempts(self, dataset: AuditDataset) -> Iterator[Attempt]:
        questions = dataset.questions
        shown = dataset.uses([question.options for question in questions])
        features = Features(
            amounts=box_amounts(dataset)
            | amounts_from(dataset, (_amounts(q, shown) for q in questions)),
            facts=facts_from(map(_facts, questions)),
            traits=[[_traits(option) for option in question.options] for question in questions],
            tags=[
                [phrase("the question has the word {}", word) for word in _terms(question.lead)]
                for question in questions
            ],
        )
        return all_learners(dataset, features, "the question and options")


def _terms(text: str) -> list[str]:
    return list(dict.fromkeys([*words_of(text), *(f"{number:g}" for number in numbers_of(text))]))


def _facts(question: Question) -> dict[str, float]:
    return {
        "the question's length": len(question.lead),
        "the number of options": len(question.options),
        "the number of images": len(question.images),
    }


def _traits(option: str) -> list[str]:
    forms = {
        "begins with a capital": option[:1].isupper(),
        "ends in punctuation": option.endswith(tuple(".!?")),
        "has spaces at an end": option != option.strip(),
    }
    words = [phrase("has the word {}", word) for word in dict.fromkeys(words_of(option))]
    return [*(form for form, holds in forms.items() if holds), *words]


def _amounts(question: Question, shown: Mapping[str, int]) -> list[dict[str, float]]:
    asked = set(_terms(question.lead))
    terms = [set(_terms(option)) for option in question.options]
    offered = Counter(term for own in terms for term in own)
    rows = numeric_amounts(question)
    for option, own, row in zip(question.options, terms, rows, strict=True):
        row |= {
            "length": len(option),
            "number of words": len(option.split()),
            "overlap with the question": len(own & asked),
            "share of terms in common with the others": (
                sum(offered[term] - 1 for term in own) / max(1, len(own))
            ),
            "count of appearances in the task": shown[option],
        }
        if numbers := numbers_of(option):
            row |= {"first number": numbers[0], "last number": numbers[-1]}
            row["roundness"] = sum(numbers[0] % step == 0 for step in (1, 2, 5, 10, 100))
    firsts = [row["first number"] for row in rows if "first number" in row]
    for row in rows:
        if "first number" in row:
            distances = (abs(row["first number"] - other) for other in firsts)
            row["distance from the other numbers"] = sum(distances)
    return rows
