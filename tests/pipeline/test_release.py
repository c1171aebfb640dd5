import json
import shutil
from collections import Counter
from itertools import combinations

import datasets
import pytest
import yaml

from m4forge import InputError, KeyedRng, M4ForgeError
from m4forge.exports import writing
from m4forge.exports.changes import diff
from m4forge.exports.release import Release, precedence
from m4forge.exports.verify import file_hashes, verify
from m4forge.pipeline.tracing import trace
from m4forge.review.drafts import Draft
from m4forge.review.session import ReviewSession
from m4forge.rules.balance import surplus
from m4forge.schemas.record import NO_DIFFERENCE, NONE_OF_THESE
from tests.building import Built, build, command, labelled_folders, release, right_option
from tests.quiz import build_quiz, colour_and_animal_rows
from tests.reviewing import judge

pytestmark = pytest.mark.slow

UNREVIEWED = {"review": {"policy": "none"}, "audit": {"repair": False}}
SHARES = {"train": 0.5, "val": 0.25, "test": 0.25}


def copy_of(built, folder):
    root = shutil.copytree(built.workspace.root, folder / "workspace")
    return Built(built.workspace.at(root), built.report)


def card(release):
    return (release.folder / "neutral" / "README.md").read_text()


def edit(built, id, note=None, options=None, **changes):
    draft = Draft.of(built.queue.dossier(id).item).model_copy(update=changes)
    return built.queue.edit(id, draft.with_options(options or {}), "editor", note)


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    recipe = UNREVIEWED | {"splits": {"train": 0.3, "test": 0.7}}
    rows = colour_and_animal_rows(48)
    built = build_quiz(tmp_path_factory.mktemp("quiz"), rows, recipe, unanswerable=0.125)
    release(built)
    return built


@pytest.fixture
def quiz(released, tmp_path):
    return copy_of(released, tmp_path)


def rows_of(built, version="1.0.0"):
    return Release.at(built.workspace.release(version)).rows


def unlinked(built):
    return [row.item for row in rows_of(built) if not row.item.counterpart_id]


def states(folder, tasks=1, **settings):
    labelled_folders(folder / "in", {f"{c}/{s}": 16 for c in "abc" for s in ("raw", "fried")})
    source = {"kind": "folders", "root": "in", "pattern": "{category}/{state}/*"}
    entries = [
        {"task": "state_comparison", "name": f"t{n}", "source": "s", "count": 48, "pool_size": 2}
        for n in range(tasks)
    ]
    return build(folder, {"s": source}, entries, **UNREVIEWED, **settings)


def assert_apart(rows):
    shown = {split: set() for split in SHARES}
    for item in (row.item for row in rows):
        shown[item.split] |= {item.group_id, *(picture.origin for picture in item.images)}
    assert all(shown.values())
    assert not any(one & other for one, other in combinations(shown.values(), 2))


def test_the_same_content_is_released_again_without_a_write_and_other_content_is_not(quiz):
    before = file_hashes(quiz.workspace.release("1.0.0"))
    assert release(quiz).manifest.version == "1.0.0"
    quiz.queue.decide([unlinked(quiz)[0].id], "r", "reject")
    with pytest.raises(M4ForgeError, match="other content"):
        release(quiz)
    assert file_hashes(quiz.workspace.release("1.0.0")) == before


def test_a_release_that_fails_midway_leaves_no_version(quiz, monkeypatch):
    (quiz.workspace.release("draft").parent / ".killed.partial").mkdir()
    monkeypatch.setattr(writing, "render_page", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        release(quiz, "2.0.0")
    names = {path.name for path in quiz.workspace.release("draft").parent.iterdir()}
    assert names == {"draft", "1.0.0"}


def test_verify_names_each_changed_missing_and_unexpected_file(quiz):
    folder = quiz.workspace.release("1.0.0")
    assert command("verify", "1.0.0", cwd=quiz.workspace.root.parent).returncode == 0
    shard = next(folder.glob("neutral/quiz/test-*"))
    shard.write_bytes(shard.read_bytes().replace(b"colour", b"colony"))
    (folder / "path-named/README.md").unlink()
    (folder / "neutral/quiz/test-old.parquet").touch()
    (folder / ".DS_Store").touch()
    assert verify(folder).faults == [
        "missing: path-named/README.md",
        "changed: neutral/quiz/test-00000-of-00001.parquet",
        "unexpected: neutral/quiz/test-old.parquet",
    ]
    done = command("verify", folder, "--json", cwd="/")
    assert (done.returncode, json.loads(done.stdout)["ok"]) == (1, False)
    with pytest.raises(M4ForgeError, match="no longer matches"):
        release(quiz, "1.0.1", errata_to="1.0.0")


def test_answers_and_letters_are_balanced_on_what_survived(tmp_path):
    built = states(tmp_path)
    noes = [id for id, item in built.items().items() if item.answer == "No"]
    built.queue.decide(noes[:14], "r", "reject")
    manifest = release(built).manifest
    rows = built.rows("t0", version="1.0.0")
    assert Counter(map(right_option, rows)) == {"No": 10, "Yes": 12}
    assert sorted(Counter((right_option(r), r["answer"]) for r in rows).values()) == [5, 5, 6, 6]
    dropped = {drop.reason: drop.count for drop in manifest.tasks[0].dropped}
    assert dropped["in surplus for balanced answers"] == 12


@pytest.mark.parametrize("catch_all", [NO_DIFFERENCE, NONE_OF_THESE])
@pytest.mark.parametrize("lost", ["right", "wrong"])
def test_a_catch_all_is_brought_back_to_chance(twinned, demo, catch_all, lost):
    built = demo if catch_all == NO_DIFFERENCE else twinned
    showing = [i for i in built.items("spatial_perception").values() if catch_all in i.options]
    showing = showing or list(built.items("detailed_difference").values())
    assert not surplus(showing, KeyedRng(0, ""))
    right = [item for item in showing if item.answer == catch_all]
    wrong = [item for item in showing if item.answer != catch_all]
    left = right[:3] + wrong if lost == "right" else right + wrong[:9]
    left = [item.model_copy(update={"counterpart_id": None}) for item in left]
    gone = surplus(left, KeyedRng(0, ""))
    kept = [item for item in left if item.id not in gone]
    assert gone
    assert abs(sum(item.answer == catch_all for item in kept) - len(kept) / 4) <= 1


def test_a_recipes_splits_share_nothing_between_tasks_and_lose_nothing(tmp_path):
    built = states(tmp_path, tasks=2, splits=SHARES)
    rows = release(built).rows
    assert_apart(rows)
    assert len(rows) == 96
    for split, share in SHARES.items():
        loaded = datasets.load_dataset(
            str(built.folder(version="1.0.0")), "t1", split=split, cache_dir=tmp_path / "cache"
        )
        assert abs(len(loaded) - 48 * share) <= 4
        assert abs(2 * loaded["answer"][:].count("A") - len(loaded)) <= 1


@pytest.mark.parametrize(("tasks", "loses"), [(1, False), (2, True)])
def test_finished_items_can_be_split_at_the_cost_of_those_that_straddle(tmp_path, tasks, loses):
    built = states(tmp_path, tasks)
    frozen = release(built, splits=SHARES)
    assert_apart(frozen.rows)
    dropped = Counter()
    for task in frozen.manifest.tasks:
        dropped.update({drop.reason: drop.count for drop in task.dropped})
    assert bool(dropped["with a source image that another split has"]) == loses
    assert len(frozen.rows) + dropped.total() == 48 * tasks
    assert len(frozen.rows) > 30 * tasks
    assert {row.item.split for row in release(built, "2.0.0").rows} == {"test"}


@pytest.mark.parametrize(
    ("given", "message"), [("train=0.8", "add up to 1"), ("dev=1", "'train'"), ("x", "Write it")]
)
def test_bad_splits_are_named(tmp_path, given, message):
    done = command("release", "1", "--splits", given, cwd=tmp_path)
    assert (done.returncode, message in done.stderr) == (2, True)


def test_errata_change_only_what_was_corrected_or_withdrawn(quiz, tmp_path):
    old = {row.item.id: row for row in rows_of(quiz)}
    wrong, withdrawn = unlinked(quiz)[:2]
    twin = next(row.item for row in old.values() if not row.item.answerable)
    # Errata need neither the queue as it was, nor the image store.
    build_quiz(tmp_path, [{"question": "Other?", "answer": a} for a in "1234"], UNREVIEWED)
    shutil.rmtree(quiz.workspace.images.root)
    quiz.queue.decide([withdrawn.id], "r", "reject", "Too <b>dark</b>")
    quiz.queue.decide([twin.counterpart_id], "r", "reject")
    release(quiz, "1.0.1", errata_to="1.0.0")
    distractor = next(o for o in wrong.options if o not in (wrong.answer, NONE_OF_THESE))
    letter = "ABCD"[quiz.queue.dossier(wrong.id).item.options.index(distractor)]
    mended = edit(quiz, wrong.id, "Also right", {letter: "mauve"})

    new = release(quiz, "1.1.0", errata_to="1.0.1")

    for row in new.rows:
        before = old[row.item.root]
        assert (row.names, row.item.split) == (before.names, before.item.split)
        assert row.item.letter == before.item.letter
        assert [distractor if o == "mauve" else o for o in row.item.options] == list(
            before.item.options
        )
    changes = diff(Release.at(quiz.workspace.release("1.0.0")), new)
    assert (changes.added, changes.relettered, changes.renamed, changes.moved) == ((), 0, 0, 0)
    assert {(c.supersedes, c.id, c.reason) for c in changes.removed + changes.corrected} == {
        (withdrawn.id, None, "Rejected in review: Too <b>dark</b>."),
        (twin.counterpart_id, None, "Rejected in review; no reason was given."),
        (twin.id, None, "Its original was withdrawn."),
        (wrong.id, mended.id, "Corrected the options: Also right."),
    }
    assert "Errata to 1.0.1: 0 added, 0 removed, 1 corrected." in card(new)
    assert rf"`{withdrawn.id}` | withdrawn | Rejected in review: Too \<b\>dark" in card(new)
    assert new.manifest.canary in card(new)
    assert new.manifest.canary == Release.at(quiz.workspace.release("1.0.0")).manifest.canary
    shown = command("diff", "1.0.0", "1.1.0", cwd=tmp_path).stdout
    assert "0 added, 3 removed, 1 corrected." in shown
    assert trace(mended.id, None, quiz.workspace).errata[0].supersedes == wrong.id


def test_errata_need_a_change_an_earlier_base_and_accepted_corrections(tmp_path):
    built = build_quiz(tmp_path, colour_and_animal_rows(16))
    first = built.queue.decide(list(built.items()), "r", "accept")[0]
    release(built)
    with pytest.raises(M4ForgeError, match="was corrected or withdrawn"):
        release(built, "1.0.1", errata_to="1.0.0")
    for base in ("draft", "1.0.0"):
        with pytest.raises(InputError, match="a release before"):
            release(built, "0.9", errata_to=base)
    mended = edit(built, first, question="<image> Well?")
    with pytest.raises(M4ForgeError, match=f"not accepted yet: {mended.id}"):
        release(built, "1.0.1", errata_to="1.0.0")
    built.queue.decide([mended.id], "r", "accept")
    errata = release(built, "1.0.1", errata_to="1.0.0")
    assert errata.manifest.accepted_by_command == len(errata.rows) == 16
    assert not any(row.reviewed for row in errata.rows)


def test_a_later_release_logs_its_difference_from_the_one_before(quiz, tmp_path):
    gone = unlinked(quiz)[0]
    quiz.queue.decide([gone.id], "r", "reject", "Blurred")
    written = Draft(question="Is it art?", options=("Yes", "No"), key="B")
    new = quiz.queue.author(gone, written, "w", "extra")
    waived = dict.fromkeys(("quiz", "extra"), "A small test.")
    [log] = release(quiz, "1.10.0", waived=waived).manifest.changelog
    assert (log.since, log.added, log.errata_only) == ("1.0.0", 1, False)
    assert [(c.supersedes, c.reason) for c in log.errata] == [
        (gone.id, "Rejected in review: Blurred.")
    ]
    listed = json.loads(command("diff", "1.0.0", "1.10.0", "--json", cwd=tmp_path).stdout)
    assert [change["id"] for change in listed["added"]] == [new.id]


def test_versions_are_ordered_as_people_read_them():
    versions = ["0.9", "1.0.0-rc2", "1.0.0-rc10", "1.0.0", "v1.2.0", "1.10.0"]
    assert sorted(set(versions), key=precedence) == versions


def test_a_released_item_is_traced_from_the_release_alone(quiz, tmp_path):
    item = unlinked(quiz)[0]
    quiz.queue.decide([item.id], "first", "accept", "Clear")
    frozen = release(quiz, "2.0.0")
    quiz.queue.decide([item.id], "second", "reject")
    assert [e.reviewer for e in trace(item.id, None, quiz.workspace).later_verdicts] == ["second"]
    kept = shutil.move(frozen.folder, tmp_path / "kept")
    shutil.rmtree(quiz.workspace.root)

    found = yaml.safe_load(command("trace", item.id[:9], "--version", kept, cwd=tmp_path).stdout)

    [sample] = found["samples"]
    assert sample["question"]["answer"] == item.answer
    assert sample["images"][0]["sha256"] == found["images"][0]["origin"]
    assert (found["rule"]["task"], found["rule"]["options"]) == ("question_answering", 4)
    assert [(v["reviewer"], v["reason"]) for v in found["verdicts"]] == [("first", "Clear")]
    assert str(tmp_path.parent) not in (kept / "samples.jsonl").read_text()


def test_the_card_gives_people_their_credit_and_their_scores(tmp_path):
    about = {"name": "Q&A", "authors": "The {Lab}", "license": "CC BY 4.0"}
    built = build_quiz(tmp_path, colour_and_animal_rows(16), about | {"review": {"votes": 2}})
    for name in ("one", "two"):
        session = ReviewSession(built.workspace, name)
        session.start()
        for turn in range(4):
            judge(session, "reject" if turn == 3 else "accept", "A reason")
    frozen = release(built)
    text = card(frozen)
    assert "| quiz | 6 | 100% | 1.00 |" in text
    assert "| quiz | source | rule (3) | 0 |" in text
    assert "title = {Q\\&A},\n  author = {The \\{Lab\\}}," in text
    assert yaml.safe_load(text.split("---")[1])["license"] == "cc-by-4.0"
    assert "](_card/quiz.jpg)" in text
    assert (frozen.folder / "neutral/_card/quiz.jpg").is_file()


@pytest.mark.parametrize(
    ("licenses", "kept", "warned"),
    [
        ({}, {"CC BY 2.0", "CC-BY-NC-ND-2.0", "CC BY-ND"}, ["16 items", "no-deriv", "non-comm"]),
        ({"deny": "* nd *"}, {"CC BY 2.0"}, []),
        ({"allow": ["cc-by-2.0", "* NC *"]}, {"CC BY 2.0", "CC-BY-NC-ND-2.0"}, ["8 items"]),
    ],
)
def test_licences_are_warned_of_and_can_be_restricted(tmp_path, licenses, kept, warned):
    names = ["CC BY 2.0", "CC-BY-NC-ND-2.0", "CC BY-ND"]
    rows = [
        {"question": f"Is it {n}?", "answer": "x", "options": ["x", "y"], "license": names[n % 3]}
        for n in range(24)
    ]
    built = build_quiz(tmp_path, rows, {"licenses": licenses})
    assert {row["license"] for row in built.rows("quiz")} == kept
    warnings = " ".join(built.report.license_warnings)
    assert bool(warnings) == bool(warned)
    assert all(words in warnings for words in warned)
    assert sum(drop.count for drop in built.report.sources[0].dropped) == 24 - 8 * len(kept)


def test_a_correction_names_the_letters_of_the_release_even_after_a_rebuild(tmp_path):
    def rebuilt():
        return build_quiz(tmp_path, colour_and_animal_rows(32), UNREVIEWED)

    built = rebuilt()
    as_built = built.items()
    built.queue.decide(list(as_built)[:3], "r", "reject")
    items = [row.item for row in release(built).rows]
    assert any(item.options != as_built[item.id].options for item in items)
    for queue in (built.queue, rebuilt().queue):
        assert all(queue.dossier(item.id).item.options == item.options for item in items)


def original_and_twin(built):
    items = {row.item.id: row.item for row in rows_of(built)}
    twin = next(item for item in items.values() if not item.answerable)
    return items[twin.counterpart_id], twin


def test_a_twin_goes_when_its_originals_answer_becomes_one_that_only_the_twin_offers(quiz):
    original, twin = original_and_twin(quiz)
    [theirs] = set(twin.options) - set(original.options)
    edit(quiz, original.id, options={original.letter: theirs})
    rows = release(quiz, "1.0.1", errata_to="1.0.0").rows
    assert twin.id not in {row.item.id for row in rows}


def test_a_twin_that_is_corrected_along_with_its_original_stays(quiz):
    original, twin = original_and_twin(quiz)
    edit(quiz, original.id, options={original.letter: twin.options[0].upper() + " too"})
    mended = edit(quiz, twin.id, key="A")
    rows = release(quiz, "1.0.1", errata_to="1.0.0").rows
    assert mended.id in {row.item.id for row in rows}


def test_an_edit_that_is_undone_leaves_no_trace_and_diff_keeps_to_its_range(quiz):
    original, _ = original_and_twin(quiz)
    changed = edit(quiz, original.id, "First", {original.letter: "mauve"})
    release(quiz, "1.0.1", errata_to="1.0.0")
    edit(quiz, changed.id, "Second", {original.letter: original.answer})
    second = release(quiz, "1.0.2", errata_to="1.0.1")
    afresh = release(quiz, "2.0.0").rows
    assert [row.item.model_dump() for row in afresh] == [r.item.model_dump() for r in rows_of(quiz)]
    edit(quiz, original.id, "Third", {original.letter: "mauve"})
    [change] = diff(second, release(quiz, "1.0.3", errata_to="1.0.2")).corrected
    assert change.reason == "Corrected the options and key: Third."


def test_a_copy_of_a_release_can_be_amended_in_a_new_workspace(quiz, tmp_path):
    copy, item = str(quiz.workspace.release("1.0.0")), unlinked(quiz)[0]
    fresh = Built(quiz.workspace.at(tmp_path / "fresh"), None)
    with pytest.raises(M4ForgeError, match="was corrected or withdrawn"):
        release(fresh, "1.0.1", errata_to=copy)
    mended = edit(fresh, item.id, question="<image> Well?")
    fresh.queue.decide([mended.id], "r", "accept")
    assert release(fresh, "1.0.1", errata_to=copy).manifest.changelog[0].corrected == 1


def test_another_spelling_of_a_version_is_refused(quiz):
    with pytest.raises(InputError, match=r"spelling of release 1\.0\.0"):
        release(quiz, "v1.0.0")


def test_the_spelling_of_yes_and_no_tells_nothing_and_costs_no_item(tmp_path):
    answers = ["yes"] * 8 + ["no"] * 2 + ["Yes"] * 3 + ["No"] * 9
    built = build_quiz(tmp_path, [{"question": "Is it?", "answer": a} for a in answers], UNREVIEWED)
    items = [row.item for row in release(built).rows]
    assert Counter(item.answer for item in items) == {"Yes": 11, "No": 11}
    shown = Counter(option for item in items for option in item.options)
    assert shown == {"Yes": 22, "No": 22}


def test_a_release_that_fails_leaves_the_letters_of_the_last(quiz, monkeypatch):
    items = unlinked(quiz)
    quiz.queue.decide([item.id for item in items[:3]], "r", "reject")
    with monkeypatch.context() as patch:
        patch.setattr(writing, "render_page", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            release(quiz, "2.0.0")
    letters = [quiz.queue.dossier(item.id).item.letter for item in items]
    assert letters == [item.letter for item in items]
    release(quiz, "2.0.0")
    assert letters != [quiz.queue.dossier(item.id).item.letter for item in items]


def test_tracing_an_unknown_id_needs_no_draft(quiz):
    shutil.rmtree(quiz.workspace.release("draft"))
    with pytest.raises(InputError, match=r"No item has the id 'zz' in 1\.0\.0\.$"):
        trace("zz", None, quiz.workspace)
