"""Runs every probe on one task, and gives the verdict."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, get_args

import numpy as np

from m4forge.audit.benchmark import Question, Shown
from m4forge.audit.dataset import FOLDS, AuditDataset, Bools
from m4forge.audit.difficulty import grades
from m4forge.audit.findings import Correction, Trial, best_of, finding_of, with_echo
from m4forge.audit.probe import PROBES, Probe, Sight
from m4forge.audit.statistics import score
from m4forge.audit.validity import faults_of
from m4forge.audit.verdicts import under_waivers
from m4forge.schemas.audit import Difficulty, Finding, Role, Tally, TaskAudit, Verdict
from m4forge.schemas.base import digest
from m4forge.schemas.drops import Drop, count_drops

FEWEST_ITEMS = 100
WIDEST_MARGIN = 0.15
"""`clean` needs a lead of this much over chance to be ruled out for every gating attempt."""

_EXAMPLES = 6
_BY_BASE_RATES = ("letter", "answer_text")


@dataclass(frozen=True)
class Terms:
    """What a task claims of itself, and what is already known of it."""

    compares_images: bool | None = None
    """By default, it does if every question has several."""
    waivers: Mapping[str, str] = field(default_factory=dict)
    """Reasons, by probe or for `too_few`."""
    wider: TaskAudit | None = None
    """An earlier audit of its items among others."""
    leaks: Sequence[Finding] = ()
    """Found earlier in its entry's items, and not cleared since."""

    def holds_to_comparing(self, questions: Iterable[Question]) -> bool:
        if self.compares_images is None:
            return all(len(question.images) > 1 for question in questions)
        return self.compares_images


@dataclass(frozen=True)
class Case:
    task: str
    dataset: AuditDataset
    terms: Terms = field(default_factory=Terms)
    tasks_audited: int = 1
    known_faults: Sequence[Drop] = ()
    path_names: Sequence[Sequence[str | None]] = ()
    """Each question's descriptive image names, whose leak is measured but not gated."""
    later_attempts: int = 0
    """How many more will be made outside `judge`, for the correction to cover."""
    total: int = 0
    """Of how many items the dataset is a sample. The known faults are then those of them all."""


class Lead(NamedTuple):
    """Of a probe over chance, whether or not it is significant."""

    excess: float
    """In standard errors."""
    surplus: list[str]
    """The ids of the items to drop to bring the probe to chance, and no lower."""


class Judgement(NamedTuple):
    audit: TaskAudit
    faults: Sequence[Drop]
    leads: Mapping[str, Lead]
    """By probe, for gates and baselines."""
    correction: Correction = Correction()
    guessable: Sequence[str] = ()
    """The ids of the twentieth of the items that are most guessable."""
    difficulty: Mapping[str, Difficulty] = {}

    def amended(self, **changes: object) -> "Judgement":
        return self._replace(audit=self.audit.model_copy(update=changes))


def judge(case: Case) -> Judgement:
    dataset = case.dataset
    if not len(dataset):
        faults = count_drops(case.known_faults)
        empty = TaskAudit(
            task=case.task, n=0, groups=0, chance=0, verdict="too_few", best=None, faults=faults
        )
        return Judgement(empty, case.known_faults, {})

    runs, notes = _run_probes(case)
    gating = {probe: trials for probe, (role, trials) in runs.items() if role == "gate"}
    every = [trial for trials in gating.values() for trial in trials]
    correction = Correction.over(case.tasks_audited, every, case.later_attempts)
    findings = [
        finding_of(probe, role, trials, correction) for probe, (role, trials) in runs.items()
    ]
    if any(f.beats_chance for f in findings if f.probe in _BY_BASE_RATES):
        findings = [
            f if f.probe in _BY_BASE_RATES else with_echo(f, dataset, runs[f.probe][1], correction)
            for f in findings
        ]
    gates = [finding for finding in findings if finding.role == "gate"]
    bound = max(0, max(trial.score.ceiling for trial in every) - float(dataset.chances.mean()))
    verdict, reasons = _verdict(dataset, gates, bound)
    guessable = _most_guessable(dataset, every)
    found = list(dict.fromkeys([*case.known_faults, *faults_of(dataset)]))
    if case.total > len(dataset):
        notes.append(f"The probes saw {len(dataset)} of its {case.total} items, by whole groups.")
    audit = TaskAudit(
        task=case.task,
        n=len(dataset),
        groups=dataset.group_count,
        chance=round(float(dataset.chances.mean()), 4),
        verdict=verdict,
        best=best_of(findings),
        lead_bound=round(bound, 4),
        findings=tuple(findings),
        letters=_tallies(dataset, dataset.letters),
        answers=_tallies(dataset, dataset.recurring),
        faults=count_drops(found),
        guessable=tuple(guessable[:_EXAMPLES]),
        notes=(*reasons, *notes),
    )
    baselines = {probe: trials for probe, (role, trials) in runs.items() if role == "baseline"}
    return Judgement(
        under_waivers(audit, case.terms.waivers),
        found,
        {probe: _lead(dataset, trials) for probe, trials in (gating | baselines).items()},
        correction,
        guessable[: len(dataset) // 20],
        grades(dataset, baselines.values()),
    )


def graded(dataset: AuditDataset) -> dict[str, Difficulty]:
    """Without the rest of an audit."""
    kinds = (kind for _, kind in _probes_for(dataset) if kind.sees == "all images")
    return grades(dataset, filter(None, (_trials(kind(), dataset) for kind in kinds)))


def _probes_for(dataset: AuditDataset) -> list[tuple[str, type[Probe]]]:
    fit = (one for one in PROBES.all().items() if dataset.embeddings or not one[1].is_pretrained)
    return sorted(fit, key=lambda pair: get_args(Sight).index(pair[1].sees))


def _run_probes(case: Case) -> tuple[dict[str, tuple[Role, list[Trial]]], list[str]]:
    dataset = case.dataset
    shown = [image for question in dataset.questions for image in question.images]
    unseen = sum(
        seen is None for image_features in dataset.image_features for seen in image_features.images
    )
    compares = case.terms.holds_to_comparing(dataset.questions)
    roles: dict[str, Role] = {
        "all images": "baseline",
        "one image": "gate" if compares else "measure",
    }
    at_hand = {"options": True, "text": True, "names": any(image.name for image in shown)}

    runs, skipped = {}, []
    for probe, kind in _probes_for(dataset):
        if not at_hand.get(kind.sees, unseen < len(shown)):
            skipped += [probe] * (kind.sees != "names" or not shown)
        elif trials := _trials(kind(), dataset):
            runs[probe] = (roles.get(kind.sees, "gate"), trials)
    if len(case.path_names) == len(dataset):
        questions = [
            replace(question, images=tuple(Shown(name, None) for name in names))
            for question, names in zip(dataset.questions, case.path_names, strict=True)
        ]
        named = replace(dataset, questions=questions)
        if trials := _trials(PROBES.get("file_names")(), named):
            runs["path_names"] = ("measure", trials)

    notes = [f"{unseen} of {len(shown)} images are absent or unreadable."] * (
        0 < unseen < len(shown)
    )
    if skipped:
        notes.append(f"Skipped for want of images: {', '.join(skipped)}.")
    return runs, notes


def _trials(kind: Probe, dataset: AuditDataset) -> list[Trial]:
    return [Trial(attempt, score(dataset, attempt)) for attempt in kind.attempts(dataset)]


def _verdict(
    dataset: AuditDataset, gates: Sequence[Finding], margin: float
) -> tuple[Verdict, list[str]]:
    if any(finding.beats_chance for finding in gates):
        return "leaky", []
    if len(dataset) < FEWEST_ITEMS:
        return "too_few", [f"It takes {FEWEST_ITEMS} items to call a task clean."]
    if dataset.group_count < FOLDS:
        return "too_few", [f"It takes {FOLDS} groups to call a task clean, one for each fold."]
    if margin > WIDEST_MARGIN:
        points = math.ceil(round(margin * 100, 2))
        return "too_few", [f"No leak is proven, but one of {points} points is not ruled out."]
    return "clean", []


def _surest(trials: Sequence[Trial]) -> Trial:
    return min(trials, key=lambda trial: trial.score.p_value * trial.attempt.tries)


def _lead(dataset: AuditDataset, trials: Sequence[Trial]) -> Lead:
    surest = _surest(trials).score
    return Lead(surest.excess, _most_guessable(dataset, trials)[: surest.surplus])


def _most_guessable(dataset: AuditDataset, trials: Sequence[Trial]) -> list[str]:
    """The ids of the surest attempt's hits, by how much the models favour the right option."""
    kept = _surest(trials).attempt.kept
    scores = [trial.attempt.scores for trial in trials if trial.attempt.scores is not None]
    favour = sum((one[dataset.right] for one in scores), np.zeros(len(dataset)))
    hits = np.flatnonzero(kept[dataset.right] & (kept != dataset.offered).any(axis=1))
    ids = {dataset.questions[row].id: -favour[row] for row in hits.tolist()}
    return sorted(ids, key=lambda id: (ids[id], digest(dataset.seed, id)))


def _tallies(dataset: AuditDataset, places: Mapping[str, Bools]) -> tuple[Tally, ...]:
    return tuple(
        Tally(
            label=label,
            shown=int(place.any(axis=1).sum()),
            right=int(place[dataset.right].sum()),
            expected=round(float(place.sum(axis=1) @ dataset.chances), 2),
        )
        for label, place in places.items()
    )
