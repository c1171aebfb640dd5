"""A verdict means what its reviewer meant, and a blind answer was blind."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from random import Random

import pytest

from m4forge import InputError
from m4forge.review import leases
from m4forge.review.blind import blind_answers
from m4forge.review.drafts import Draft
from m4forge.review.leases import Filters
from m4forge.review.log import Status
from m4forge.review.policy import admit
from m4forge.review.session import ReviewSession
from m4forge.review.stats import human_scores, review_stats
from m4forge.store.database import now, transaction
from tests.building import build, build_file
from tests.review.browsing import BOXES, drawn_item, queue_with, rows, verdicts
from tests.reviewing import judge

DISPUTED, ACCEPTED = Filters(status=Status.DISPUTED), Filters(status=Status.ACCEPTED)


def sit(workspace, name, filters=None, **settings):
    session = ReviewSession(workspace, name, filters, **settings)
    session.start()
    return session


def queue_of(workspace, count, **settings):
    return queue_with(workspace, [drawn_item(workspace, n) for n in range(count)], **settings)


def edit(session, **changes):
    draft = session.draft(session.card.id).model_copy(update=changes or {"context": "Look."})
    return session.edit(session.card.id, draft).id


def twins(workspace):
    original = drawn_item(workspace, 20)
    twin = drawn_item(workspace, 21, answerable=False, counterpart_id=original.id)
    return [original.changed(counterpart_id=twin.id), twin]


def human(workspace):
    return review_stats(workspace).tasks[0].human


def test_a_pending_item_gets_no_ruling_under_the_disputed_filter(workspace):
    queue = queue_of(workspace, 1, votes=2)
    id = judge(ann := sit(workspace, "ann"))
    ann.start(DISPUTED)
    ann.undo()
    ann.decide(id, "accept")
    assert queue.dossier(id).status == "pending"

    judge(sit(workspace, "bob"), "reject", "blurred")
    assert ann.start(DISPUTED).key.rules
    ann.decide(id := edit(ann), "accept")
    assert (queue.dossier(id).status, admit(queue).items) == ("pending", [])


def test_two_people_cannot_rule_where_three_must_agree(workspace):
    queue = queue_of(workspace, 1, votes=3)
    id = judge(sit(workspace, "ann"))
    judge(bob := sit(workspace, "bob"), "reject", "blurred")
    sit(workspace, "ann", DISPUTED).decide(id, "accept")
    assert queue.dossier(id).status == "disputed"
    sit(workspace, "chair", DISPUTED).decide(id, "accept")
    with pytest.raises(InputError, match="chair has since ruled"):
        bob.undo()
    assert queue.dossier(id).status == "accepted"


def test_a_vote_against_a_ruling_reopens_the_item(workspace):
    queue = queue_of(workspace, 1)
    [id] = queue.decide([queue.entries()[0].id], "chair", "accept", final=True)
    sit(workspace, "ann", ACCEPTED).decide(id, "accept")
    assert queue.dossier(id).status == "accepted"
    sit(workspace, "bob", ACCEPTED).decide(id, "reject", "wrong key")
    assert (queue.dossier(id).status, admit(queue).items) == ("disputed", [])
    sit(workspace, "chair", DISPUTED).decide(id, "reject", "so it is")
    assert queue.dossier(id).status == "rejected"


def test_undo_takes_back_the_last_step_whatever_it_was(workspace):
    queue, session = queue_of(workspace, 3), sit(workspace, "ann")
    accepted, skipped = judge(session), session.card.id
    edited = session.skip(skipped).id
    session.answer(edited, "B")
    once, _ = edit(session), edit(session, key="A")
    session.author(session.card.id, Draft(question="Red?", options=("Yes", "No"), key="A"))
    with pytest.raises(InputError, match="reject it"):
        session.undo()
    for id in (once, edited, skipped):
        session.undo()
        assert (session.card.id, verdicts(workspace)) == (id, [("accept", None)])
    assert edited in [entry.id for entry in queue.entries()]
    session.undo()
    assert (session.card.id, queue.dossier(accepted).status) == (accepted, "pending")
    with pytest.raises(InputError, match="nothing to undo"):
        session.undo()


def test_going_back_withdraws_nothing(workspace):
    queue_of(workspace, 3)
    session = sit(workspace, "ann")
    first, second, third = judge(session), judge(session, "reject", "dark"), session.card.id
    seen = [session.back(), session.back()]
    assert [(card.id, card.said) for card in seen] == [(second, "reject"), (first, "accept")]
    with pytest.raises(InputError, match="first item"):
        session.back()
    assert session.skip(first).id == third
    assert verdicts(workspace) == [("accept", None), ("reject", "dark")]


def test_a_verdict_on_a_version_that_was_edited_meanwhile_is_not_saved(workspace, monkeypatch):
    queue, ann = queue_of(workspace, 1), sit(workspace, "ann")
    old = ann.answer(ann.card.id, "B").id
    monkeypatch.setattr(leases, "now", lambda: now() + timedelta(minutes=11))
    (bob := sit(workspace, "bob")).answer(old, "B")
    new = edit(bob)
    with pytest.raises(InputError, match="edited meanwhile"):
        ann.decide(old, "accept")
    with pytest.raises(InputError, match=f"is now {new}"):
        queue.decide([old], "script", "accept")
    assert (ann.card.id, verdicts(workspace)) == (new, [])


@pytest.mark.parametrize(
    "typed",
    [
        "[10, 10, 40]",
        "[10, 10, 40, 40, 50] in image 1",
        "[10, 10, 40, 40 in image 1",
        "10, 10, 40, 40 in image 1",
        f"{list(BOXES[1])} in image 1 and [10, 10, 40] in image 2",
    ],
)
def test_a_box_that_cannot_be_read_is_refused(workspace, typed):
    queue = queue_of(workspace, 1)
    [(item, _)] = queue.items()
    with pytest.raises(InputError, match="cannot be read"):
        queue.edit(item.id, Draft.of(item).with_options({"B": typed}), "ann")


@pytest.mark.slow
@pytest.mark.parametrize("task", ["spatial_perception", "state_invariance", "detailed_difference"])
def test_a_rejection_replaces_only_that_item_among_twins(tmp_path, task):
    source = {"kind": "scenes", "count": 40, "layout": "group" if "diff" in task else "single"}
    entry = {"task": task, "source": "s", "count": 30, "unanswerable": 0.2}
    built = build(tmp_path, {"s": source}, [entry], audit={"repair": False})
    for turn in range(3):
        before = {row["id"]: row for row in built.rows(task)}
        unrelated = [id for id, row in before.items() if not row["counterpart_id"]]
        built.queue.decide(
            [id for id, row in before.items() if not row["answerable"]], "a", "accept"
        )
        [rejected] = built.queue.decide([unrelated[turn * 5]], "a", "reject", "ambiguous")
        built = build_file(tmp_path / "recipe.yaml", built.workspace.root)
        assert before.keys() - {row["id"] for row in built.rows(task)} == {rejected}
        assert built.report.departures == ()


def test_counts_follow_the_filters_and_say_what_is_ones_own(workspace):
    flagged = drawn_item(workspace, 9, flags=("doubt",))
    queue_with(workspace, [flagged, *(drawn_item(workspace, n) for n in range(3))])
    ann = sit(workspace, "ann")
    judge(ann), judge(ann), ann.close()
    judge(sit(workspace, "bob"))
    for filters, pending, accepted, own in (Filters(), 1, 3, 2), (Filters(flagged=True), 0, 1, 1):
        counts, _, decided, found = sit(workspace, "ann", filters).progress()
        assert (counts["pending"], counts["accepted"], decided, found) == (
            pending,
            accepted,
            0,
            own,
        )


def test_no_answer_counts_after_a_sight_of_the_key_an_edit_or_a_twin(workspace, run):
    queue = queue_with(workspace, [drawn_item(workspace, 0)], votes=9)
    [id] = queue.decide([queue.entries()[0].id], "chair", "accept", final=True)
    sit(workspace, "filtered", ACCEPTED).close()
    queue.undo("chair")
    sit(workspace, "shown", answer_first=False).close()
    run("review", "show", id, "--reviewer", "told")
    queue.edit(id, Draft.of(queue.dossier(id).item).model_copy(update={"key": "A"}), "editor")
    for name in ("filtered", "shown", "told", "editor", "blind"):
        judge(sit(workspace, name))
    assert [
        (r.reviewer, r.human.answers) for r in review_stats(workspace).reviewers if r.human.answers
    ] == [("blind", 1)]

    queue_with(workspace, twins(workspace))
    session = sit(workspace, "skipper")
    session.skip(session.card.id)
    judge(session), judge(sit(workspace, "other"))
    assert human(workspace).answers == 2


def test_answers_are_scored_by_the_corrected_key_with_an_interval_and_their_aids(workspace):
    queue = queue_of(workspace, 1, votes=9)
    for name, letter in {"ann": "A", "bob": "A", "cy": "B"}.items():
        (session := sit(workspace, name)).answer(session.card.id, letter, aided=name == "ann")
        session.close()
    edit(session, key="A")
    [score] = human_scores(workspace, [item for item, _ in queue.items()]).values()
    assert (score.answers, score.accuracy, score.aided) == (3, 0.6667, 1)
    assert score.low < 0.1 < 0.9 < score.high
    edit(session, context="Go by the colours.")
    assert human(workspace).answers == 0


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_no_run_of_steps_releases_on_too_few_votes_or_counts_a_sighted_answer(
    workspace, monkeypatch, seed
):
    random, votes, hours = Random(seed), 2 + seed % 2, [0]
    items = [*twins(workspace), *(drawn_item(workspace, n) for n in range(3))]
    queue, root_of = queue_with(workspace, items, votes=votes), {item.id: item.id for item in items}
    twin_of = {item.id: item.counterpart_id for item in items}
    monkeypatch.setattr(leases, "now", lambda: now() + timedelta(hours=hours[0]))
    sessions = [ReviewSession(workspace, name) for name in ("ann", "bob", "cy")]
    sighted, blind, was_accepted = defaultdict(set), set(), False

    def step(session, card):
        kind = random.choices(
            ["judge", "reject", "undo", "edit", "filter", "skip", "back", "expire"],
            [8, 1.5, 2, 0.7, 2, 1, 1, 3],
        )[0]
        if kind in ("undo", "back"):
            getattr(session, kind)()
        elif kind == "expire":
            hours[0] += 1
        elif kind == "filter" or not card:
            session.start(Filters(status=random.choice([*Status, *[Status.PENDING] * 3])))
        elif kind == "skip":
            session.skip(card.id)
        elif kind == "reject":
            session.decide(card.id, "reject", "ambiguous")
        elif not card.key:
            session.answer(card.id, random.choice("ABBB"))
            if root_of[card.id] not in sighted[session.reviewer]:
                blind.add((root_of[card.id], session.reviewer))
        elif kind == "edit":
            root_of[edit(session, key=random.choice("ABC"))] = root_of[card.id]
        else:
            session.decide(card.id, "accept")

    for _ in range(130):
        session = random.choice(sessions)
        with suppress(InputError):
            step(session, session.card)
        if card := session.card:
            root = root_of[card.id]
            sighted[session.reviewer] |= {twin_of[root], card.key and root}
        for item in admit(queue).items:
            standing = rows(
                workspace,
                f"""SELECT reviewer, arg_max(decision, number), bool_or(final) FROM verdicts
                WHERE item_id = '{item.id}' AND decision != 'undo'
                AND number NOT IN (SELECT undoes FROM verdicts WHERE undoes IS NOT NULL)
                GROUP BY reviewer""",
            )
            _, decisions, rulings = zip(*standing, strict=True)
            assert len(standing) >= votes
            assert any(rulings) or set(decisions) == {"accept"}
            was_accepted = True
    with transaction(workspace) as database:
        counted = [(answer.root, answer.reviewer) for answer in blind_answers(database)]
    assert sorted(counted) == sorted(blind)
    assert blind
    assert was_accepted or votes > 2


@pytest.mark.slow
def test_32_reviewers_at_once_lose_nothing(workspace):
    queue = queue_with(workspace, [drawn_item(workspace, 0, context=str(n)) for n in range(130)])

    def review(name):
        session = sit(workspace, name)
        return [(judge(session), name) for _ in range(2)]

    with ThreadPoolExecutor(32) as pool:
        given = [one for own in pool.map(review, map(str, range(32))) for one in own]
    assert sorted(given) == sorted(rows(workspace, "SELECT item_id, reviewer FROM verdicts"))
    assert len(admit(queue).items) == human(workspace).answers == 64
