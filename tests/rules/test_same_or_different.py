from collections import Counter, defaultdict

import cv2
import pytest

from tests.building import build, build_one, labelled_folders, photo, right_option, save

BY_IDENTITY = {"kind": "folders", "root": "in", "pattern": "{category}/{identity}/*"}
BY_STATE = {"kind": "folders", "root": "in", "pattern": "{category}/{state}/*"}
TASKS = [("state_invariance", "identity"), ("state_comparison", "state")]


@pytest.mark.parametrize(("task", "field"), TASKS)
def test_the_key_follows_from_the_labels(demo, task, field):
    samples, items = demo.samples(), demo.items(task)
    for row in demo.rows(task):
        first, second = (samples[picture.sample] for picture in items[row["id"]].images)
        assert first.category == second.category
        assert first.id != second.id
        same = getattr(first, field) == getattr(second, field)
        assert right_option(row) == ("Yes" if same else "No")


@pytest.mark.parametrize(("task", "field"), TASKS)
def test_no_image_question_or_file_size_favours_an_answer(demo, task, field):
    cues = {
        "question": lambda row: row["question"],
        "first image": lambda row: row["images"][0]["bytes"],
        "second image": lambda row: row["images"][1]["bytes"],
        "file sizes": lambda row: tuple(len(image["bytes"]) for image in row["images"]),
    }
    for cue in cues.values():
        answers = defaultdict(Counter)
        for row in demo.rows(task):
            answers[cue(row)][right_option(row)] += 1
        assert all(counts["Yes"] == counts["No"] for counts in answers.values())


def test_state_invariance_shows_different_states_for_both_answers(demo):
    items = demo.items("state_invariance").values()
    differing = Counter(item.answer for item in items if len(set(item.evidence["state"])) == 2)
    assert differing["Yes"] == differing["No"] == len(items) / 2


def test_a_copy_is_never_another_view(tmp_path):
    labelled_folders(tmp_path / "in", {"mug/a": 2, "mug/b": 5})
    original = photo(1, (400, 300))
    save(original, tmp_path / "in/mug/a/original.png")
    save(cv2.resize(original, (200, 150), interpolation=3), tmp_path / "in/mug/a/small.jpg")
    save(original[20:280, 50:].copy(), tmp_path / "in/mug/a/shifted.png")

    built = build_one(tmp_path, BY_IDENTITY, "state_invariance", 1000)

    assert "small.jpg" in built.dropped()["copy of another image"].examples[0]
    assert built.dropped()["one image of a pair is a copy of the other"].count == 1
    pairs = [{picture.sample for picture in item.images} for item in built.items().values()]
    assert pairs
    assert {"mug/a/original.png", "mug/a/shifted.png"} not in pairs


def test_a_small_source_gives_a_shortfall_and_never_repeats_a_pair(tmp_path):
    labelled_folders(tmp_path / "in", {"egg/raw": 3, "egg/fried": 3, "fig/dry": 2, "egg/odd": 1})

    built = build_one(tmp_path, BY_STATE, "state_comparison", 500)

    pairs = [frozenset(p.sample for p in item.images) for item in built.items().values()]
    assert 4 <= len(pairs) == len(set(pairs)) <= 12
    assert built.report.tasks[0].shortfall == 500 - len(pairs)
    assert built.dropped()["no other state in its category"].count == 2
    assert built.dropped()["no second image of its state"].examples == ("egg/odd/0.png",)


def test_a_count_need_not_be_a_multiple_of_four(tmp_path):
    labelled_folders(tmp_path / "in", {"egg/raw": 5, "egg/fried": 5})
    built = build_one(tmp_path, BY_STATE, "state_comparison", 10)
    assert Counter(item.answer for item in built.items().values()) == {"Yes": 5, "No": 5}


def test_identities_with_one_name_in_two_categories_are_not_one_object(tmp_path):
    labelled_folders(tmp_path / "in", {f"{c}/{i}": 3 for c in ("7", "cup") for i in ("01", "02")})
    items = build_one(tmp_path, BY_IDENTITY, "state_invariance", 16).items().values()
    assert {tuple(item.evidence["category"]) for item in items} == {("7", "7"), ("cup", "cup")}
    assert all("7" not in item.question for item in items)


@pytest.mark.parametrize(("task", "field"), TASKS)
@pytest.mark.slow
def test_items_under_review_keep_their_ids_when_the_source_grows(tmp_path, run, task, field):
    source = {"kind": "folders", "root": "in", "pattern": f"{{category}}/{{{field}}}/*"}

    def built_from(images, count=22, **recipe):
        labelled_folders(tmp_path / "in", {f"toy/{label}": images for label in "abcd"})
        entry = {"task": task, "source": "s", "count": count}
        return build(tmp_path, {"s": source}, [entry], **recipe).items()

    first = built_from(4)
    run("review", "accept", *list(first)[:5], "--reviewer", "r")
    assert built_from(4).keys() == first.keys()
    assert built_from(6).keys() == first.keys()

    more = built_from(6, count=48)
    assert len(more) == 48
    assert more.keys() > first.keys()
    assert len({frozenset(p.sample for p in item.images) for item in more.values()}) == 48
    groups = {(p.sample, item.group_id) for item in more.values() for p in item.images}
    assert len(groups) == len(dict(groups))


def test_a_corrected_label_is_not_outlived_by_the_items_under_review(tmp_path, run):
    labels = {f"{number}.png": "ab"[number % 2] for number in range(10)}

    def items():
        rows = "".join(f"{name},toy,{label}\n" for name, label in labels.items())
        (tmp_path / "t.csv").write_text("image,category,state\n" + rows)
        return build_one(
            tmp_path, {"kind": "table", "path": "t.csv"}, "state_comparison", 8
        ).items()

    for number, name in enumerate(labels):
        save(photo(number), tmp_path / name)
    first = items()
    run("review", "accept", *first, "--reviewer", "r")
    wrong = next(iter(first.values())).images[0].sample
    labels[wrong] = "ba"["ab".index(labels[wrong])]
    for item in items().values():
        one, other = (labels[picture.sample] for picture in item.images)
        assert item.answer == ("Yes" if one == other else "No")
