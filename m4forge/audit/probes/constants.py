"""Probes that give one kind of answer to every question."""

from collections.abc import Iterator

from m4forge.audit.dataset import AuditDataset
from m4forge.audit.features import Features, quoted
from m4forge.audit.image_features import Floats
from m4forge.audit.models import lookup
from m4forge.audit.probe import PROBES, Attempt, Probe
from m4forge.audit.thumb_rules import Rule, best_rule, either_way, extreme


@PROBES.register("letter")
class Letter(Probe):
    sees = "options"

    def attempts(self, dataset: AuditDataset) -> Iterator[Attempt]:
        named = ((f"the letter {letter}", place) for letter, place in dataset.letters.items())
        return _best_of(dataset, named)


@PROBES.register("answer_text")
class AnswerText(Probe):
    sees = "options"

    def attempts(self, dataset: AuditDataset) -> Iterator[Attempt]:
        named = ((f"the answer {quoted(text)}", place) for text, place in dataset.recurring.items())
        yield from _best_of(dataset, named)
        texts = [[(option,) for option in question.options] for question in dataset.questions]
        yield from lookup(dataset, Features(traits=texts), "how often each answer is right")


@PROBES.register("longest")
class Longest(Probe):
    sees = "options"

    def attempts(self, dataset: AuditDataset) -> Iterator[Attempt]:
        return best_rule(dataset, [("the longest option", extreme(_lengths(dataset)))])


@PROBES.register("shortest")
class Shortest(Probe):
    sees = "options"

    def attempts(self, dataset: AuditDataset) -> Iterator[Attempt]:
        return best_rule(dataset, [("the shortest option", extreme(-_lengths(dataset)))])


def _best_of(dataset: AuditDataset, rules: Iterator[Rule]) -> Iterator[Attempt]:
    # All picks come before all avoidances, so that "Yes" is not called "anything but No".
    picks_first = zip(*(either_way(*rule) for rule in rules), strict=True)
    return best_rule(dataset, (rule for kind in picks_first for rule in kind))


def _lengths(dataset: AuditDataset) -> Floats:
    return dataset.padded([list(map(len, question.options)) for question in dataset.questions])
