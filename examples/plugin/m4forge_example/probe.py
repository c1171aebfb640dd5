from collections.abc import Iterator

from m4forge import Attempt, AuditDataset, Probe


class Alphabet(Probe):
    """Guesses the option that a dictionary would list first."""

    sees = "options"

    def attempts(self, dataset: AuditDataset) -> Iterator[Attempt]:
        rows = [[option == min(one.options) for option in one.options] for one in dataset.questions]
        yield Attempt("the first option in the alphabet", dataset.padded(rows) == 1)
