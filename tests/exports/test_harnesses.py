"""The prompt, the reading of replies, and the exports for Inspect AI and lmms-eval."""

import base64
import importlib.util
import json
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest
import yaml

from m4forge import InputError
from m4forge.exports.exporting import export
from m4forge.exports.prompting import INSTRUCTION, prompt_for
from m4forge.exports.replies import chosen_letter
from m4forge.schemas.geometry import Box
from m4forge.schemas.record import LETTERS, Region
from tests.exports.releases import (
    AWKWARD_OPTIONS,
    colour_of,
    colours_shown,
    eleven_colours,
    row_of_eleven,
)

AWKWARD_NAME = "yes: {0} #*'\"\n- !x"


@pytest.fixture(scope="module")
def palette(tmp_path_factory):
    release = eleven_colours(tmp_path_factory.mktemp("palette"))
    manifest = release.manifest.model_copy(update={"name": AWKWARD_NAME, "version": "1.10"})
    return replace(release, manifest=manifest)


@pytest.fixture
def pair(palette):
    item = next(row.item for row in palette.rows if len(row.item.images) == 2)
    return item.changed(options=("7", "{x}"), answer="{x}")


def with_items(release, change):
    """The items keep their ids, under which the shards hold their images."""
    rows = [
        row.model_copy(update={"item": row.item.model_copy(update=change(row.item))})
        for row in release.rows
        if row.item.id
    ]
    return replace(release, rows=rows)


def asking_in_tags(release):
    return with_items(release, lambda item: {"metadata": {"reply_format": "<mpf>{}</mpf>"}})


def moved_export(release, format, tmp_path, **choices):
    export(release, format, tmp_path / "out", **choices)
    return shutil.move(tmp_path / "out", tmp_path / "moved here")


def module_at(path):
    spec = importlib.util.spec_from_file_location(path.stem, path)
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    return module


def lettered(options):
    return "\n".join(map("{}. {}".format, LETTERS, options))


def test_marks_take_the_images_through_context_question_and_options(pair):
    item = pair.changed(
        images=pair.images * 2,
        context="<image> <image> {both}",
        question="Which?",
        options=("<image>", "not <image>"),
        answer="<image>",
    )
    expected = (0, 1, " {both}\nWhich?\nA. ", 2, "\nB. not ", 3, f"\n{INSTRUCTION}")
    assert prompt_for(item).parts == expected


def test_unmarked_images_are_introduced_before_the_question(pair):
    parts = prompt_for(pair.changed(context="Look.", question="Which?")).parts
    assert parts[:4] == ("Look.\nImage 1: ", 0, "\nImage 2: ", 1)


def test_a_reply_format_replaces_the_letter_and_its_instruction(pair):
    prompt = prompt_for(pair.changed(metadata={"reply_format": "\\boxed{{}}"}))
    assert prompt.parts[-1].endswith("answers:\n- 7\n- {x}")
    assert prompt.target == "\\boxed{{x}}"
    assert chosen_letter(prompt.target, prompt.options, prompt.reply_format) == "B"


@pytest.mark.parametrize(
    ("change", "fault"),
    [({"question": "<image>?"}, "image marks"), ({"metadata": {"reply_format": "x"}}, "one {}")],
)
def test_an_item_that_makes_no_prompt_is_named_and_left_out(palette, tmp_path, change, fault):
    broken = row_of_eleven(palette).item
    with pytest.raises(InputError, match=fault):
        prompt_for(broken.changed(**change))
    release = with_items(palette, lambda item: change if item == broken else {})
    [left_out] = export(release, "inspect", tmp_path / "out").left_out
    assert (left_out.count, fault in left_out.reason) == (1, True)


ANIMALS = ("a cat", "A dog", "None", "01", "A", "f", "g2", "h2", "i2")


@pytest.mark.parametrize(
    ("letter", "replies"),
    [
        ("A", ["A", "a", "a cat", "The answer is A because it purrs.", "Answer: A."]),
        ("B", [" (B) ", "**B**", "B.", "Option B", "B. A dog", "a dog.", "B) It barks."]),
        ("B", ["It barks.\n\n**Answer:** B", "A. no\nB. yes\n\nB", "The answer is B, I think."]),
        ("B", ["<think>A?</think>B", "<answer>B</answer>", "$\\boxed{\\text{B}}$ as {x}"]),
        ("B", ["Answer: A\nNo, wait. The answer is (B).", "\\boxed{B} as {x}", "Answer[B]"]),
        ("C", ["None", "Both look alike, but I pick (C)", "Not (A) but (C).", "(C), not (B)"]),
        ("B", ["A cat is in it, so B", "Option B fits best. The rest do not.", "### Answer\nB"]),
        ("B", ["(A) is small. (B) is large. (C) is far. Therefore it is (B).", "It is a dog."]),
        ("B", ["A dog, since it barks.", "The closest match would be:\n\n**Option B:** it barks"]),
        ("D", ["(A) is far. (B) is near. (C) is old. Option (D) is the correct answer."]),
        (None, ["Option A shows a cat.", "Let me look at option A.", "Option A: the lid is up."]),
        (None, ["In (A) the lid is up.", "**A** has a lid.", "Option A is on the right."]),
        (None, ["So, let me check whether it is red. Option A is red.", "First, option A."]),
        (None, ["Let me check if option A is the best.", "Given this, option A shows a cat."]),
        ("B", ["Option B, because it barks.", "Option B: A dog", "I think option B."]),
        ("B", ["It barks. This matches option (B).", "It is in the region:\n(B) A dog"]),
        ("B", ["$\\boxed{\\mathrm{B}}$", "\\boxed{\\mathbf{B}}", "\\boxed{\\textbf{(B)}}"]),
        ("B", ["\\[ \\boxed{\\text{\\textbf{B}}} \\]", "\\(B\\)", "$B$", "\\boxed{\\rm B}"]),
        ("B", ["The answer is \\(\\mathbf{B}\\).", "\\boxed{\\text{A dog}}", "<answer>B"]),
        ("B", ["\\boxed{\\text{B. }\\text{A dog}}", "<answer>$\\boxed{B}$</answer>"]),
        (None, ["\\boxed{\\mathrm{B}, \\mathrm{C}}", "<answer>", "\\boxed{\\text{A or B}}"]),
        (None, ["A or B is correct.", "I wonder whether B is correct."]),
        ("D", ["The answer is A. No, the answer is D.", "**D**", "I would go with D."]),
        (None, ["It is not (B).", "Option B is wrong.", "Is it (B)?", "Options A and B do."]),
        (None, ["(A) is not it. (B) is far. (C) is not it.", "Option (A) or option (B)."]),
        (None, ["I cannot say that it is a dog.", "Option B is far. The answer is none of them."]),
        (None, ["", "Z", "1", "\u0130", "I cannot tell.", "A bird, perhaps.", "<think>Answer: B"]),
        (None, ["A or B", "The answer is A or B.", "Answer: B, C", "A. a cat\nB. A dog"]),
        ("B", ["Answer: B\nThe second best option is C.", "The wrong answer is A. Answer: B"]),
        ("B", ["The answer is B. If it purred, the answer would be A.", "If so, the answer is B"]),
        ("B", ["I thought the answer is A, but it is B.", "B\n\nOption A shows a cat."]),
        ("B", ["Answer: a dog\nOption (A) purrs.", "Answer: b", '{"answer": "B"}', "B - A dog"]),
        ("B", ["<thinking>The answer is A?</thinking>B", "[THINK]Answer: A[/THINK]B"]),
        ("B", ["<|begin_of_box|>B<|end_of_box|>", "B<|im_end|>", "The final answer is $B$"]),
        (None, ["I don't think the answer is A.", "Answer: A. No wait, B.", "A\nB\nC"]),
        (None, ["The answer is A.\nThat is wrong.\nB", "Option A is less likely."]),
        (None, ["The answer is A bird.", "Answer: I'm unsure", "A. None", "The answer is Both"]),
    ],
)
def test_a_reply_counts_only_if_it_picks_one_option(letter, replies):
    read = {reply: chosen_letter(reply, ANIMALS) for reply in replies}
    assert read == dict.fromkeys(replies, letter)


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("Not <mpf>01</mpf> but <mpf> A </mpf>.", "E"),
        ("<mpf>1</mpf>", None),
        ("<mpf>B</mpf>", None),
        ("A", "E"),
        ("B", "B"),
    ],
)
def test_a_reply_format_holds_an_options_text(reply, letter):
    assert chosen_letter(reply, ANIMALS, "<mpf>{}</mpf>") == letter


@pytest.mark.parametrize(
    ("option", "reply", "letter"),
    [
        ("Image {}", "Image 1: a cat. Image 2: a dog. So the last.", None),
        ("Image {}", "Image 1, Image 2 and no more are real.", None),
        ("Image {}", "Image 3, as it is blurrier than image 1.", "C"),
        ("Image {}", "Answer: Image 3\nThe sharpest is image 1", "C"),
        ("{}", "1. Look.\n2. Count.\nThere are three.", None),
        ("{}", "Answer:\n1. Look.\n2. Count.\nThere are three.", None),
        ("{}", "The answer is 3. I counted.", "C"),
    ],
)
def test_a_survey_of_images_or_steps_does_not_choose_the_first(option, reply, letter):
    assert chosen_letter(reply, [option.format(number) for number in (1, 2, 3)]) == letter


def test_a_reply_may_quote_an_options_box_in_any_spelling():
    options = ["[1, 2, 3, 4] and [5, 6, 7, 8]", "[1, 2, 3, 4] and [9, 9, 12, 12]", "No difference"]
    replies = {
        "It moved to (9,9),(12,12).": "B",
        "It is at [1, 2, 3, 4].": None,
        "It is not in [5, 6, 7, 8].": None,
        "[5, 6, 7, 8] and [9, 9, 12, 12] both changed.": None,
    }
    assert {reply: chosen_letter(reply, options) for reply in replies} == replies


@pytest.mark.parametrize(("format", "file"), [("lmms-eval", "hooks"), ("grpo", "m4forge_reward")])
def test_shipped_code_needs_only_the_standard_library(palette, tmp_path, format, file):
    export(palette, format, tmp_path / "out")
    subprocess.run([sys.executable, "-I", "-S", tmp_path / "out" / f"{file}.py"], check=True)


@pytest.fixture
def inspect_run(tmp_path, monkeypatch):
    """Runs an export's task from elsewhere. `script` replies to a message's parts."""
    import inspect_ai
    from inspect_ai.model import ModelOutput, ModelUsage, get_model

    for name in ("XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")

    def run(folder, script, **task_args):
        def reply(messages, *_):
            [message] = messages
            output = ModelOutput.from_content("scripted", script(list(map(seen, message.content))))
            output.usage = ModelUsage()  # or Inspect downloads a tokenizer to count with
            return output

        def seen(part):
            return part.text if part.type == "text" else base64.b64decode(part.image.split(",")[1])

        with monkeypatch.context() as patch:
            for name in [name for name in sys.modules if name.partition(".")[0] == "m4forge"]:
                patch.setitem(sys.modules, name, None)
            [log] = inspect_ai.eval(
                str(folder / "task.py"),
                get_model("mockllm/scripted", custom_outputs=reply, memoize=False),
                task_args=task_args,
                display="none",
                log_realtime=False,
            )
        assert log.status == "success", log.error
        return {name: metric.value for name, metric in log.results.scores[0].metrics.items()}

    return run


@pytest.fixture
def two_tasks(palette, tmp_path):
    """With the items of 11 images as a task of their own, named like a metric."""
    folder = shutil.copytree(palette.folder, tmp_path / "release")
    shutil.copytree(folder / "neutral/colours", folder / "neutral/accuracy")
    release = replace(palette, folder=folder)
    return with_items(release, lambda item: {"task": "accuracy"} if len(item.images) > 2 else {})


def item_asked(parts, release):
    [item] = [r.item for r in release.rows if r.item.question.splitlines()[-1] in parts[-1]]
    return item


@pytest.mark.slow
def test_inspect_shows_eleven_images_in_their_places_and_an_oracle_scores_one(
    palette, tmp_path, inspect_run
):
    row, shown = row_of_eleven(palette), {}

    def oracle(parts):
        shown[(item := item_asked(parts, palette)).id] = parts
        return item.letter

    scores = inspect_run(moved_export(palette, "inspect", tmp_path), oracle)
    assert scores["accuracy"] == scores["task colours"] == 1
    assert len(shown) == sum(row.item.split == "test" for row in palette.rows)
    *introduced, closing = shown[row.item.id]
    assert [text.strip() for text in introduced[::2]] == [f"Image {n}:" for n in range(1, 12)]
    assert list(map(colour_of, introduced[1::2])) == colours_shown(row)
    assert set(row.item.options) == set(AWKWARD_OPTIONS)
    assert closing.endswith(f"?\n{lettered(row.item.options)}\n{INSTRUCTION}")


def test_inspect_gives_a_constant_letter_its_share_of_each_task(two_tasks, tmp_path, inspect_run):
    folder = moved_export(two_tasks, "inspect", tmp_path, naming="path-named")
    pairs = [row.item for row in two_tasks.tasks["colours"] if row.item.split == "test"]
    eleven = row_of_eleven(two_tasks).item
    letter = next(item.letter for item in pairs if item.letter != eleven.letter)
    right = sum(item.letter == letter for item in pairs)
    scores = inspect_run(folder, lambda parts: letter)
    del scores["stderr"]
    assert scores == pytest.approx(
        {
            "accuracy": right / (len(pairs) + 1),
            "task colours": right / len(pairs),
            "task accuracy": 0,
            "mean of tasks": right / len(pairs) / 2,
        }
    )


def test_inspect_runs_one_task_and_refuses_an_unknown_one(two_tasks, tmp_path, inspect_run):
    folder, eleven = moved_export(two_tasks, "inspect", tmp_path), row_of_eleven(two_tasks).item
    scores = inspect_run(folder, lambda parts: eleven.letter, only="accuracy")
    assert (scores["accuracy"], "task colours" in scores) == (1, False)
    with pytest.raises(ValueError, match="no task 'colors'"):
        inspect_run(folder, str, only="colors")


def test_inspect_gives_a_refuser_nothing(palette, tmp_path, inspect_run):
    folder = moved_export(palette, "inspect", tmp_path)
    assert set(inspect_run(folder, lambda parts: "A hard one. I cannot say.").values()) == {0}


def test_inspect_scores_replies_in_an_items_own_format(palette, tmp_path, inspect_run):
    folder = moved_export(asking_in_tags(palette), "inspect", tmp_path)
    scores = inspect_run(folder, lambda parts: f"<mpf>{item_asked(parts, palette).answer}</mpf>")
    assert scores["accuracy"] == 1


def lmms_config(path):
    """With each `!function` looked up beside the file, as lmms-eval does."""

    class Loader(yaml.SafeLoader):
        pass

    def function(loader, node):
        module, name = node.value.split(".")
        return getattr(module_at(path.with_name(f"{module}.py")), name)

    Loader.add_constructor("!function", function)
    return yaml.load(path.read_text(), Loader)


def lmms_task(folder, name, tmp_path):
    from datasets import load_dataset

    config = lmms_config(folder / f"{name}.yaml")
    shards = config["dataset_kwargs"]["data_files"][config["test_split"]]
    files = [str(folder / shard) for shard in shards]
    docs = load_dataset(
        config["dataset_path"], data_files=files, split="train", cache_dir=tmp_path / "cache"
    )
    return config, {doc["id"]: doc for doc in docs}


def test_lmms_eval_keeps_the_images_options_and_key(palette, tmp_path):
    folder, row = moved_export(palette, "lmms-eval", tmp_path), row_of_eleven(palette)
    group = lmms_config(folder / "m4forge_yes_0_x.yaml")
    assert group["metadata"] == {"version": "1.10"}
    [name] = group["task"]
    config, docs = lmms_task(folder, name, tmp_path)
    doc, closing = docs[row.item.id], f"\n{lettered(row.item.options)}\n{INSTRUCTION}"

    [message] = config["doc_to_messages"](doc)
    parts = message["content"]
    assert [part["type"] for part in parts] == ["text", "image"] * 11 + ["text"]
    assert [part["url"].getpixel((0, 0)) for part in parts[1::2]] == colours_shown(row)
    assert parts[-1]["text"].endswith(closing)
    assert [one.getpixel((0, 0)) for one in config["doc_to_visual"](doc)] == colours_shown(row)
    assert config["doc_to_text"](doc) == row.item.question + closing

    del doc["images"]
    scores = {reply: config["process_results"](doc, [reply]) for reply in [*"ABCDEFG", "Eh?", None]}
    assert [reply for reply, score in scores.items() if score["accuracy"]] == [row.item.letter]
    assert [reply for reply, score in scores.items() if score["unreadable"]] == ["Eh?", None]


def test_lmms_eval_scores_replies_in_an_items_own_format(palette, tmp_path):
    folder = moved_export(asking_in_tags(palette), "lmms-eval", tmp_path, split="train")
    config, docs = lmms_task(folder, "m4forge_yes_0_x_colours", tmp_path)
    doc = docs[row_of_eleven(palette, "train").item.id]
    scores = [config["process_results"](doc, [f"<mpf>{text}</mpf>"]) for text in ("None", "01")]
    assert [score["accuracy"] for score in scores] == [1, 0]


def test_lmms_eval_groups_a_task_for_each_of_the_releases(two_tasks, tmp_path):
    folder = moved_export(two_tasks, "lmms-eval", tmp_path)
    held = {
        name: {doc["task"] for doc in lmms_task(folder, name, tmp_path)[1].values()}
        for name in lmms_config(folder / "m4forge_yes_0_x.yaml")["task"]
    }
    assert held == {f"m4forge_yes_0_x_{task}": {task} for task in ("colours", "accuracy")}


def test_both_harnesses_spell_boxes_in_the_dialect(palette, tmp_path):
    region = Region(name="a", image=0, box=Box(12, 8, 24, 32))
    boxed = {"regions": (region,), "options": (region.mark, "None"), "answer": "None"}
    release = with_items(palette, lambda _: boxed)
    options = ["<box>[[250, 250, 500, 1000]]</box>", "None"]
    for format in ("inspect", "lmms-eval"):
        export(release, format, tmp_path / format, dialect="internvl2")

    config, docs = lmms_task(tmp_path / "lmms-eval", "m4forge_yes_0_x_colours", tmp_path)
    sample = json.loads((tmp_path / "inspect/samples.jsonl").read_text().splitlines()[0])
    doc = docs[sample["id"]]
    assert sample["choices"] == doc["options"] == options
    for text in (sample["input"][0]["content"][-1]["text"], config["doc_to_text"](doc)):
        assert lettered(options) in text


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        ("**Box A**", "A"),
        ("box b.", "B"),
        ("B. Box B", "B"),
        ("The change is in box B, where the cup is red.", "B"),
        ("The answer is Box C because the cup is gone.", "C"),
        ("Box A looks the same. Box B too. So the answer is Box C.", "C"),
        ("No difference", "D"),
        ("A. Box B", None),
        ("Box A or Box B", None),
        ("The change is not in box B.", None),
        ("Box A shows a cat.", None),
    ],
)
def test_a_reply_may_name_a_drawn_box(reply, letter):
    assert chosen_letter(reply, ["Box A", "Box B", "Box C", "No difference"]) == letter
