from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest

from m4forge import Attempt, AuditDataset
from m4forge.audit.benchmark import Question, Shown
from m4forge.audit.image_features import measure
from m4forge.audit.judging import Terms
from m4forge.audit.statistics import score
from tests.audit.foreign import audit, audit_all, boxes, finding, rows_of, words, yes_or_no


def dataset_of(keys, groups=None, images=None):
    questions = [
        Question(
            id=str(row),
            text="?",
            options=("Yes", "No"),
            key=key,
            images=(Shown(images[row], None),) if images else (),
            places=((), ()),
            group=groups[row] if groups else None,
        )
        for row, key in enumerate(keys)
    ]
    return AuditDataset(questions, measure(questions))


def always_a(dataset):
    return score(dataset, Attempt("A", dataset.letters["A"]))


@pytest.mark.slow
@pytest.mark.parametrize("make", [words, yes_or_no, boxes])
def test_a_fair_set_is_clean_even_without_its_images(tmp_path, make):
    task = audit(tmp_path, rows_of(make, 500))
    assert task.verdict == "clean"
    assert task.best.accuracy < task.chance + 0.07
    assert "one_image" in task.notes[0]


@pytest.mark.parametrize("count", [1, 2, 7, 99])
def test_a_small_sample_is_never_clean(tmp_path, count):
    assert audit(tmp_path, rows_of(words, count)).verdict == "too_few"


def test_many_items_in_few_groups_are_a_small_sample(tmp_path):
    rows = rows_of(lambda rng, row: words(rng) | {"group_id": f"g{row % 3}"}, 400)
    task = audit(tmp_path, rows)
    assert (task.verdict, task.groups) == ("too_few", 3)


def test_a_lead_that_is_neither_proven_nor_ruled_out_is_not_clean(tmp_path):
    rows = rows_of(lambda rng, row: yes_or_no(rng) | {"answer": "AB"[rng.random() > 0.62]}, 110)
    task = audit(tmp_path, rows)
    assert task.verdict == "too_few"
    assert "not ruled out" in task.notes[0]


def test_a_plain_leak_is_found_in_a_small_sample_and_in_a_single_group(tmp_path):
    rows = rows_of(lambda rng, _: words(rng) | {"answer": "C", "group_id": "all"}, 20)
    assert audit(tmp_path, rows).verdict == "leaky"


def test_a_ten_point_leak_in_a_thousand_items_is_found(tmp_path):
    def make(rng, row):
        same = rng.random() < 0.5
        answer = "AB"[(rng.random() < 0.6) != same]
        return yes_or_no(rng) | {"answer": answer, "images": [f"{row}/a", f"{row + (not same)}/b"]}

    assert audit(tmp_path, rows_of(make, 1000)).blocking


def test_more_tasks_need_stronger_evidence(tmp_path):
    rows = rows_of(lambda rng, row: words(rng) | {"task": "t"}, 60)
    for row in rows[::2]:
        row["answer"] = "A"
    others = [words_row | {"task": f"other{n}"} for n, words_row in enumerate(rows_of(words, 9))]
    alone = finding(audit(tmp_path, rows), "letter").p_value
    among_ten = finding(audit_all(tmp_path, rows + others)["t"], "letter").p_value
    assert among_ten < 1
    assert among_ten == pytest.approx(10 * alone, rel=0.1)


def test_independent_items_get_the_exact_binomial_test_and_interval():
    result = always_a(dataset_of([0] * 65 + [1] * 35))
    expected = binomtest(65, 100, alternative="greater")
    assert result.p_value == pytest.approx(expected.pvalue)
    assert (result.low, result.high) == pytest.approx(tuple(binomtest(65, 100).proportion_ci()))


def test_items_that_stand_or_fall_together_count_for_less():
    keys = [0] * 130 + [1] * 70
    alone = always_a(dataset_of(keys))
    together = always_a(dataset_of(keys, groups=[str(row // 10) for row in range(200)]))
    assert alone.p_value < 1e-4 < 0.05 < together.p_value
    assert together.high - together.low > 3 * (alone.high - alone.low)


def test_questions_on_one_first_image_share_a_fold_and_seeds_give_other_folds():
    dataset = dataset_of([0] * 60, images=[f"{row % 20}.jpg" for row in range(60)])
    assert (dataset.folds.reshape(3, 20) == dataset.folds[:20]).all()
    assert np.bincount(dataset.folds).tolist() == [12] * 5
    assert (
        AuditDataset(dataset.questions, dataset.image_features, seed=1).folds != dataset.folds
    ).any()


def test_what_can_only_be_memorised_within_a_group_is_no_leak(tmp_path):
    def make(_, row):
        group = "".join(chr(ord("a") + int(digit)) for digit in str(row // 4))
        answer = "AB"[np.random.default_rng(row // 4).integers(2)]
        return {"question": group, "options": ["Yes", "No"], "answer": answer, "group_id": group}

    assert not finding(audit(tmp_path, rows_of(make, 400)), "text").beats_chance


def test_probes_that_only_find_uneven_answers_again_say_so(tmp_path):
    def make(rng, row):
        answer = rng.choice("AAAAB")
        return yes_or_no(rng) | {"answer": answer, "images": [f"{answer}x/{row}.jpg"]}

    task = audit(tmp_path, rows_of(make, 300))
    assert finding(task, "row_order").echo
    assert not finding(task, "file_names").echo
    assert task.best.probe == "file_names"


def test_a_waiver_lifts_the_block_of_its_own_probe_and_keeps_the_verdict(tmp_path):
    rows = rows_of(lambda rng, row: yes_or_no(rng) | {"answer": "AB"[row >= 40]}, 80)
    wrong = audit(tmp_path, rows, terms={"items": Terms(waivers={"text": "no reason"})})
    right = audit(tmp_path, rows, terms={"items": Terms(waivers={"row_order": "shuffled later"})})
    assert (wrong.standing, right.standing, right.verdict) == ("leaky", "waived", "leaky")


def test_reuse_is_counted_by_question_and_only_with_twins_by_group():
    dataset = dataset_of([0, 1, 0], groups=["a", "a", "b"])
    things = [["x"], ["x", "y"], ["x"]]
    assert dataset.uses(things) == {"x": 3, "y": 1}
    twinned = [replace(dataset.questions[0], twin="1"), *dataset.questions[1:]]
    assert AuditDataset(twinned, dataset.image_features).uses(things) == {"x": 2, "y": 1}
