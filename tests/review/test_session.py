from dataclasses import asdict
from datetime import timedelta

import pytest

from m4forge import InputError
from m4forge.review import leases
from m4forge.review.leases import Filters
from m4forge.review.log import Status
from m4forge.review.session import ReviewSession
from m4forge.review.stats import krippendorff_alpha, review_stats
from m4forge.schemas.recipe import ReviewSettings
from m4forge.store.database import now
from tests.reviewing import enqueue, judge, key_of


def sit(queue, name="one", **settings):
    session = ReviewSession(queue.workspace, name, **settings)
    session.start()
    return session


def statuses(queue):
    return {entry.id: entry.status for entry in queue.entries()}


def test_nothing_tells_the_key_until_the_item_is_answered(queued):
    queue = queued(guidelines="Look closely.")
    session = sit(queue)
    id, item = session.card.id, queue.dossier(session.card.id).item
    assert (session.card.key, session.upcoming.key, session.guidelines) == (
        None,
        None,
        "Look closely.",
    )
    assert item.images[0].sample not in str(asdict(session.card))
    for attempt in (lambda: session.decide(id, "accept"), lambda: session.draft(id)):
        with pytest.raises(InputError, match="Answer it first"):
            attempt()
    wrong = "B" if item.letter == "A" else "A"
    key = session.answer(id, wrong).key
    assert (key.letter, key.choice, key.is_mismatch) == (item.letter, wrong, True)
    assert sit(queue, "two", answer_first=False).card.key is not None


def test_only_a_first_answer_counts_towards_human_accuracy(queued):
    queue = queued()
    session = sit(queue)
    id, right = session.card.id, key_of(session)
    session.answer(id, "B" if right == "A" else "A")
    session.decide(id, "accept", "my slip")
    session.undo()
    assert session.card.id == id
    assert session.answer(id, right).key.is_mismatch
    session.decide(id, "reject", "ambiguous")
    for _ in range(3):
        judge(session)
    stats = review_stats(queue.workspace)
    assert (stats.tasks[0].human.answers, stats.tasks[0].human.accuracy) == (4, 0.75)
    assert (stats.reasons, stats.reviewers[0].verdicts) == ({"ambiguous": 1}, 4)
    assert stats.reviewers[0].items_an_hour > 0
    assert [verdict.decision for verdict in queue.dossier(id).verdicts] == [
        "accept",
        "undo",
        "reject",
    ]


def test_two_people_never_hold_one_item_and_an_abandoned_one_returns(queued, monkeypatch):
    queue = queued(count=4)
    one, two, three = (sit(queue, name) for name in ("one", "two", "three"))
    assert len({one.card.id, one.upcoming.id, two.card.id, two.upcoming.id}) == 4
    assert three.card is None
    assert sit(queue, "one").card.id == one.card.id
    two.close()
    assert three.start().id == two.card.id
    monkeypatch.setattr(leases, "now", lambda: now() + timedelta(minutes=11))
    assert sit(queue, "four").card.id == one.card.id


def test_a_doubled_keypress_does_not_judge_the_next_item(queued):
    session = sit(queued(), answer_first=False)
    id = session.card.id
    session.decide(id, "accept")
    with pytest.raises(InputError, match="no longer"):
        session.decide(id, "accept")
    assert session.progress().counts[Status.ACCEPTED] == 1


def test_a_skipped_item_is_left_to_others(queued):
    queue = queued(count=2)
    session = sit(queue)
    skipped = session.card.id
    session.skip(skipped)
    judge(session)
    assert session.card is None
    assert sit(queue, "two").card.id == skipped


def test_votes_must_agree_or_be_adjudicated(queued):
    queue = queued(count=2, votes=2)
    one = sit(queue)
    agreed, disputed = judge(one), judge(one)
    assert one.card is None
    assert set(statuses(queue).values()) == {"pending"}
    two = sit(queue, "two")
    assert two.answer(agreed, key_of(two)).key.verdicts == ()
    judge(two)
    judge(two, "reject", "blurred")
    assert statuses(queue) == {agreed: "accepted", disputed: "disputed"}
    assert review_stats(queue.workspace).alpha == 0

    chair = sit(queue, "chair", filters=Filters(status=Status.DISPUTED))
    assert [verdict.reviewer for verdict in chair.card.key.verdicts] == ["one", "two"]
    assert chair.decide(disputed, "reject", "it is") is None
    queue.decide([disputed], "late", "reject")
    assert statuses(queue)[disputed] == "rejected"
    chair.undo()
    assert statuses(queue)[disputed] == "disputed"


def test_flagged_then_missed_then_guessable_items_come_first(queued):
    queue = queued()
    *usual, guessable, missed, flagged = (item for item, _ in queue.items())
    items = [*usual, guessable, missed, flagged.changed(flags=["doubt"])]
    enqueue(queue, items, ReviewSettings(), {guessable.id})
    other = sit(queue, "other")
    while other.card.id != missed.id:
        other.skip(other.card.id)
    other.answer(missed.id, "B" if missed.letter == "A" else "A")
    other.close()
    session = sit(queue)
    assert [judge(session) for _ in range(4)] == [flagged.id, missed.id, guessable.id, usual[0].id]
    assert session.start(Filters(flagged=True)) is None


def test_a_verdict_keeps_its_content_though_a_build_dropped_the_item(queued):
    queue = queued()
    session = sit(queue, answer_first=False)
    shown = queue.dossier(session.card.id).item
    enqueue(queue, [item for item, _ in queue.items() if item != shown])
    session.decide(shown.id, "accept")
    assert queue.dossier(shown.id)[:2] == (shown, "accepted")


def test_alpha_matches_krippendorffs_binary_example():
    first, second = [0, 1, 0, 0, 0, 0, 0, 0, 1, 0], [1, 1, 1, 0, 0, 1, 0, 0, 0, 0]
    units = [(a + b, 2 - a - b) for a, b in zip(first, second, strict=True)]
    assert krippendorff_alpha([*units, (1, 0)]) == pytest.approx(0.095, abs=0.001)
    assert krippendorff_alpha([(3, 0), (0, 2)]) == 1
    assert krippendorff_alpha([(2, 0), (1, 0)]) is None
