import json

import pytest

from m4forge import InputError, M4ForgeError
from m4forge.review.drafts import Draft
from m4forge.review.errata import amended
from m4forge.review.history import History
from m4forge.review.label_flags import Raised, flag_labels
from m4forge.review.leases import Filters
from m4forge.review.packets.importing import import_returned
from m4forge.review.packets.packing import write_packet
from m4forge.review.policy import admit
from m4forge.review.session import ReviewSession
from m4forge.review.stats import review_stats
from m4forge.review.web.views import card_view
from m4forge.schemas.row import Row
from tests.review.browsing import drawn_item, queue_with, verdicts
from tests.reviewing import enqueue, judge

WHY = "Three models chose the left box."


def filled(workspace, count=4, **settings):
    """The queue, and its items in the order in which they are handed out."""
    items = sorted((drawn_item(workspace, n) for n in range(count)), key=lambda item: item.id)
    return queue_with(workspace, items, **settings), items


def doubt(workspace, *items):
    return flag_labels(workspace, {item.id: WHY for item in items})


def status(queue, item):
    return queue.dossier(item.id).status


def admitted(queue):
    return [item.id for item in admit(queue).items]


def test_each_id_has_one_outcome_and_no_verdict_is_cast(workspace):
    assert flag_labels(workspace, {"a": WHY}) == Raised([], [], ["a"], [])
    queue, (accepted, rejected, unseen, _) = filled(workspace)
    queue.decide([accepted.id], "one", "accept")
    queue.decide([rejected.id], "one", "reject")
    log = verdicts(workspace)
    reasons = dict.fromkeys([accepted.id, rejected.id, unseen.id, "other"], WHY)
    assert flag_labels(workspace, reasons) == (
        [accepted.id, unseen.id], [], ["other"], [rejected.id]
    )  # fmt: skip
    assert (status(queue, accepted), verdicts(workspace)) == ("pending", log)
    queue.decide([accepted.id], "one", "accept")
    assert doubt(workspace, accepted).known == [accepted.id]
    assert status(queue, accepted) == "accepted"
    queue.undo("one")
    assert status(queue, accepted) == "pending"


def test_it_comes_first_even_after_a_rebuild_and_says_why_only_once_answered(workspace):
    queue, items = filled(workspace)
    queue.decide([items[-1].id], "one", "accept")
    doubt(workspace, items[-1])
    enqueue(queue, items[:-1])
    enqueue(queue, items)
    assert [entry.id for entry in queue.entries(flagged=True)] == [items[-1].id]
    session = ReviewSession(workspace, "one")
    assert session.start().id == items[-1].id
    assert WHY not in json.dumps(card_view(session.card))
    [flag] = session.answer(items[-1].id, "B").key.flags
    assert flag == f"it was doubted (model-labelled): {WHY}"


def test_a_doubt_raised_under_the_reviewers_eyes_is_shown_before_it_is_settled(workspace):
    queue, (item, *_) = filled(workspace)
    session = ReviewSession(workspace, "one")
    session.answer(session.start().id, "B")
    doubt(workspace, item)
    with pytest.raises(InputError, match=WHY):
        session.decide(item.id, "accept")
    session.decide(item.id, "accept")
    assert status(queue, item) == "accepted"


@pytest.mark.slow
@pytest.mark.parametrize("policy", ["all", "sample", "none"])
def test_it_is_held_back_until_enough_people_decide_again(workspace, policy):
    queue, items = filled(workspace, policy=policy, votes=2)
    ids = [item.id for item in items]
    queue.decide(ids, "one", "accept", final=True)
    doubt(workspace, items[0])
    assert admitted(queue) == ids[1:]
    assert admit(queue).left_out[0][1] == "doubted by models and pending in review"
    queue.decide(ids[:1], "one", "accept")
    assert admitted(queue) == ids[1:]
    queue.decide(ids[:1], "two", "accept")
    assert admitted(queue) == ids


def test_an_edit_does_not_shake_it_off_and_a_dispute_stays_one(workspace):
    queue, (edited, disputed, *others) = filled(workspace, policy="none")
    queue.decide([disputed.id], "one", "accept")
    queue.decide([disputed.id], "two", "reject")
    doubt(workspace, edited, disputed)
    later = queue.edit(edited.id, Draft.of(edited).model_copy(update={"context": "Look."}), "one")
    assert (status(queue, disputed), admitted(queue)) == ("disputed", [i.id for i in others])
    assert WHY in queue.dossier(later.id).doubts[0]


def test_a_sample_changes_only_when_a_person_changes_their_mind(workspace):
    queue, items = filled(workspace, 20, policy="sample", max_error_rate=0.3)
    queue.decide([item.id for item in items[:11]], "one", "accept")

    def sample():
        found = review_stats(workspace).tasks[0].sample
        return found.size, found.errors, found.needed

    doubt(workspace, items[2], items[-1])
    assert sample() == (11, 0, 0)
    session = ReviewSession(workspace, "two")
    session.start()
    assert judge(session, "reject", "wrong key") == items[2].id
    assert judge(session, "reject", "wrong key") == items[-1].id
    assert sample() == (11, 1, 8)


def test_errata_wait_for_a_person(workspace):
    queue, items = filled(workspace, policy="none")
    rows = [Row(item=item, names={}) for item in items]
    queue.decide([items[1].id], "one", "reject")
    doubt(workspace, items[0])
    with pytest.raises(M4ForgeError, match=f"doubted these items.*{items[0].id}"):
        amended(rows, History(workspace))
    queue.decide([items[0].id], "one", "accept")
    assert amended(rows, History(workspace))[0] == [rows[0], *rows[2:]]


def test_a_packet_neither_takes_nor_settles_one(workspace, tmp_path):
    queue, (early, late, _, _) = filled(workspace)
    doubt(workspace, early)
    packed = write_packet(workspace, "remote", tmp_path / "p.html", Filters(), 9, 7)
    assert (packed.items, early.id in packed.file.read_text("utf-8")) == (3, False)
    doubt(workspace, late)
    response = {"id": late.id, "answer": late.render(late.answer), "at": "2020-01-01T00:00:00Z"}
    returned = {"format": "m4forge-answers-1", "packet": packed.packet, "reviewer": "remote"}
    (file := tmp_path / "a.json").write_text(json.dumps(returned | {"responses": [response]}))
    assert import_returned(workspace, file).doubted == [late.id]
    assert status(queue, late) == "pending"
