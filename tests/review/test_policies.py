import numpy as np
import pytest
from scipy.stats import binomtest

from m4forge import M4ForgeError
from m4forge.review.drafts import Draft
from m4forge.review.policy import admit
from m4forge.review.sampling import sample_of
from m4forge.review.session import ReviewSession
from m4forge.review.stats import review_stats
from m4forge.schemas.recipe import ReviewSettings
from tests.reviewing import enqueue, judge


def sample(queue):
    return review_stats(queue.workspace).tasks[0].sample


@pytest.mark.parametrize(("errors", "size"), [(0, 72), (1, 135), (2, 187), (3, 234)])
def test_the_sample_sizes_are_those_of_the_exact_binomial_bound(errors, size):
    assert sample_of([True] * errors, 1000, 0.05).needed == size - errors
    done = sample_of([True] * errors + [False] * (size - errors), 1000, 0.05)
    confidence = 1 - 0.05 / ((errors + 1) * (errors + 2))
    exact = binomtest(errors, size, alternative="less").proportion_ci(confidence).high
    assert (done.size, done.needed, done.upper_bound) == (size, 0, pytest.approx(exact, abs=1e-4))


def test_a_task_at_the_limit_passes_under_5_percent_of_the_time_however_long_it_is_reviewed():
    passes_at = [n + sample_of([True] * n, 5000, 0.05).needed for n in range(40)]
    going_on, passed = np.eye(len(passes_at))[0], 0  # By the number of errors so far.
    for size in range(1, passes_at[-1] + 1):
        going_on = np.convolve(going_on, [0.95, 0.05])[: len(passes_at)]
        done = np.array(passes_at) <= size
        passed += going_on[done].sum()
        going_on[done] = 0
    assert 0.03 < passed < 0.05


def test_a_gap_ends_the_sample_and_a_small_task_is_reviewed_whole():
    gapped = sample_of([False] * 10 + [None] + [False] * 100, 1000, 0.05)
    assert (gapped.size, gapped.needed) == (10, 1)
    assert sample_of([], 20, 0.05).needed == 20
    assert sample_of([True] * 20, 20, 0.05).needed == 0


@pytest.mark.slow
def test_a_task_passes_on_its_sample_and_the_desk_then_stops(queued):
    queue = queued("detailed_difference", 48, policy="sample", max_error_rate=0.3)
    items = [item for item, _ in queue.items()]
    flagged = [item.changed(flags=["doubt"]) for item in items[:2]]
    enqueue(queue, flagged + items[2:], ReviewSettings(policy="sample", max_error_rate=0.3))
    with pytest.raises(M4ForgeError, match="needs at least 11 more"):
        admit(queue)

    session = ReviewSession(queue.workspace, "one")
    session.start()
    assert judge(session, "reject", "bad image") == flagged[0].id
    session.skip(flagged[1].id)
    assert (sample(queue).size, session.progress().needed) == (0, 11)
    rejected = judge(session, "reject", "wrong key")
    while session.card:
        judge(session)
    assert (sample(queue).size, sample(queue).errors, sample(queue).needed) == (20, 1, 0)

    admitted, accepted, left_out = admit(queue)
    reasons = {item.id: why for item, why in left_out if item.answerable or "original" not in why}
    assert reasons == {
        flagged[0].id: "rejected in review",
        flagged[1].id: "pending in review",
        rejected: "rejected in review",
    }
    assert (len(admitted) + len(left_out), len(accepted)) == (48, 19)


def test_chosen_items_make_no_sample_and_an_edit_is_an_error(queued):
    queue = queued(count=40, policy="sample", max_error_rate=0.3)
    first, *others = (item for item, _ in queue.items())
    queue.decide([item.id for item in others[5:]], "one", "accept")
    assert (sample(queue).size, sample(queue).needed) == (0, 6)
    edited = queue.edit(first.id, Draft.of(first).model_copy(update={"context": "Look."}), "one")
    queue.decide([edited.id], "one", "accept")
    assert (sample(queue).size, sample(queue).errors) == (1, 1)


def test_without_review_an_item_that_anyone_opposes_is_still_held_back(queued):
    queue = queued("spatial_perception", 72, policy="none", votes=2)
    opposed = next(item for item, _ in queue.items() if not item.counterpart_id)
    queue.decide([opposed.id], "one", "reject")
    admitted, accepted, left_out = admit(queue)
    assert (len(admitted), accepted, [item.id for item, _ in left_out]) == (71, set(), [opposed.id])
