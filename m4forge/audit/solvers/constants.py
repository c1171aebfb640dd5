"""Solvers that give one kind of answer to every question."""

from collections.abc import Iterator

from m4forge.audit.clues import Clues, quoted
from m4forge.audit.exam import Exam
from m4forge.audit.looks import Floats
from m4forge.audit.models import lookup
from m4forge.audit.solver import SOLVERS, Attempt, Solver
from m4forge.audit.thumb_rules import Rule, best_rule, either_way, extreme


@SOLVERS.register("letter")
class Letter(Solver):
    sees = "options"

    def attempts(self, exam: Exam) -> Iterator[Attempt]:
        named = ((f"the letter {letter}", place) for letter, place in exam.letters.items())
        return _best_of(exam, named)


@SOLVERS.register("answer_text")
class AnswerText(Solver):
    sees = "options"

    def attempts(self, exam: Exam) -> Iterator[Attempt]:
        named = ((f"the answer {quoted(text)}", place) for text, place in exam.recurring.items())
        yield from _best_of(exam, named)
        texts = [[(option,) for option in question.options] for question in exam.questions]
        yield from lookup(exam, Clues(traits=texts), "how often each answer is right")


@SOLVERS.register("longest")
class Longest(Solver):
    sees = "options"

    def attempts(self, exam: Exam) -> Iterator[Attempt]:
        return best_rule(exam, [("the longest option", extreme(_lengths(exam)))])


@SOLVERS.register("shortest")
class Shortest(Solver):
    sees = "options"

    def attempts(self, exam: Exam) -> Iterator[Attempt]:
        return best_rule(exam, [("the shortest option", extreme(-_lengths(exam)))])


def _best_of(exam: Exam, rules: Iterator[Rule]) -> Iterator[Attempt]:
    # All picks come before all avoidances, so that "Yes" is not called "anything but No".
    picks_first = zip(*(either_way(*rule) for rule in rules), strict=True)
    return best_rule(exam, (rule for kind in picks_first for rule in kind))


def _lengths(exam: Exam) -> Floats:
    return exam.padded([list(map(len, question.options)) for question in exam.questions])
