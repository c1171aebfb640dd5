"""Reasoning paths from the model's reply to a release and its export, through the real SDK."""

import json
import shutil

import datasets
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from m4forge import InputError, M4ForgeError
from m4forge.cli import app
from m4forge.exports.exporting import export
from m4forge.exports.hub.withholding import write_keyless
from m4forge.exports.release import Release, read_manifest
from m4forge.pipeline.estimate import estimate_calls
from m4forge.pipeline.recipe import check_recipe
from m4forge.pipeline.summary import require_success, urgent_remarks
from m4forge.review.paths import Rewording
from m4forge.store.workspace import Workspace
from tests.building import Built, release, right_option
from tests.exports.releases import draft_of
from tests.llm_double import LlmDouble, error
from tests.pipeline.test_release import card, edit
from tests.quiz import build_quiz, colour_and_animal_rows
from tests.sources.support import read

COUNT = 8
FIX = "Its outline is plain to see."


def path_to(answer, seen):
    steps = {
        "Task Understanding": "I must name it.",
        "information_grounding": seen,
        "Draw Conclusion": f"It is {answer}.",
    }
    return {"steps": [{"type": t, "text": text} for t, text in steps.items()], "answer": answer}


def reasoner(seen):
    """Two good paths, and one to another answer."""
    key = seen.data["key"]
    other = next(option for option in seen.data["options"] if option != key)
    paths = [path_to(key, f"{seen.model} sees {what}.") for what in ("a shape", "a texture")]
    return {"paths": [*paths, path_to(other, "I squint.")]}


def built_with(server, folder, llm=None, **recipe):
    settings = {
        "llm": {"model": "m", "base_url": server.url, "retries": 0, **(llm or {})},
        "audit": {"model_items": 0, "repair": False},
        "review": {"policy": "none"},
        "reasoning": {},
    }
    return build_quiz(folder, colour_and_animal_rows(COUNT), settings | recipe)


@pytest.fixture(scope="module")
def server():
    with LlmDouble(reasoner) as server:
        yield server


@pytest.fixture(scope="module")
def first(server, tmp_path_factory):
    """Released as 1.0.0, with the second path of the first item corrected."""
    built = built_with(server, tmp_path_factory.mktemp("reasoned"))
    built.queue.correct(min(built.items()), Rewording(2, 2, FIX), "Ada Editor")
    release(built)
    return built


@pytest.fixture
def built(first, tmp_path):
    shutil.copytree(first.workspace.root.parent, tmp_path, dirs_exist_ok=True)
    return Built(Workspace.at(tmp_path / "workspace"), first.report)


def labels(rows):
    return {row.item.id: [path.label for path in row.reasoning] for row in rows}


def test_the_model_sees_images_and_no_letters_and_drops_are_counted(server, first):
    for seen in server.requests[:COUNT]:
        assert (len(seen.images), seen.data["options"]) == (1, sorted(seen.data["options"]))
    remark = "quiz: 16 of 24 reasoning paths were kept; 8 x ends on another answer."
    assert remark in urgent_remarks(first.report)
    frozen = Release.at(first.workspace.release("1.0.0"))
    version = frozen.rows[0].reasoning[0].prompt
    assert frozen.manifest.prompts[version] == {"reason": server.requests[0].system}
    counts = f"| quiz | 8 of 8 | 15 | 1 | m, prompt {version} (16) |"
    assert counts in card(frozen)


def test_the_dataset_has_labelled_paths_unless_answers_are_withheld(first, tmp_path):
    folder = first.folder(version="1.0.0")
    rows = datasets.load_dataset(str(folder), "quiz", split="test", cache_dir=str(tmp_path))
    for row in rows:
        conclusions = {path["steps"][-1]["text"] for path in row["reasoning_paths"]}
        assert conclusions == {f"It is {right_option(row)}."}
    plain, corrected = rows[0]["reasoning_paths"]
    assert (plain["label"], corrected["label"]) == ("model-labelled", "corrected")
    assert corrected["steps"][1] == {
        "type": "Information Grounding",
        "text": FIX,
        "original": "m sees a texture.",
    }
    [shard] = folder.glob("quiz/*.parquet")
    assert b"Ada Editor" not in shard.read_bytes()
    write_keyless(shard, keyless := tmp_path / "keyless.parquet")
    assert pq.read_table(keyless)["reasoning_paths"].to_pylist() == [None] * COUNT


def test_a_rebuild_is_free_and_its_draft_knows_no_corrections(server, built, tmp_path):
    draft, asked = built.workspace.release("draft"), len(server.requests)
    before = read_manifest(draft).files
    built_with(server, tmp_path)
    assert (len(server.requests), read_manifest(draft).files) == (asked, before)
    assert built.queue.dossier(min(built.items())).paths[1].steps[1].text == FIX


@pytest.mark.slow
def test_another_model_replaces_all_paths_but_the_corrected(server, built, tmp_path):
    built_with(server, tmp_path, {"model": "n"}, reasoning={"paths": 2})
    corrected, *others = release(built, "2.0.0").rows
    assert [(p.model, p.label) for p in corrected.reasoning] == [
        ("n", "model-labelled"),
        ("m", "corrected"),
    ]
    assert {path.model for row in others for path in row.reasoning} == {"n"}
    built_with(server, tmp_path, reasoning=None)
    assert not any(row.reasoning for row in release(built, "3.0.0").rows)


@pytest.mark.slow
def test_errata_carry_corrections_but_not_the_paths_of_an_edited_item(server, built, tmp_path):
    restored, edited, *_ = sorted(built.items())
    built.queue.correct(restored, Rewording(2, 2, ""), "other")
    errata = release(built, "1.0.1", errata_to="1.0.0")
    assert labels(errata.rows)[restored] == ["model-labelled"] * 2
    assert f"`{restored}` | Only its reasoning paths changed." in card(errata)

    later = edit(built, edited, key="AB"[built.items()[edited].letter == "A"])
    assert built.queue.dossier(later.id).paths == ()
    assert labels(release(built, "1.0.2", errata_to="1.0.1").rows)[later.id] == []
    built_with(server, tmp_path)
    conclusions = {path.steps[-1].text for path in built.queue.dossier(later.id).paths}
    assert conclusions == {f"It is {later.answer}."}


def test_the_paths_of_a_copy_from_elsewhere_can_be_corrected(first, tmp_path):
    elsewhere = Built(Workspace.at(tmp_path / "workspace"), None)
    base, id = str(first.workspace.release("1.0.0")), min(first.items())
    with pytest.raises(M4ForgeError, match="was corrected or withdrawn"):
        release(elsewhere, "1.0.1", errata_to=base)
    elsewhere.queue.correct(id, Rewording(1, 1, "Name it."), "other")
    assert labels(release(elsewhere, "1.0.1", errata_to=base).rows)[id] == ["corrected"] * 2


def test_the_mmrb_export_has_the_pairs_and_reads_back(first, tmp_path):
    frozen = Release.at(first.workspace.release("1.0.0"))
    export(frozen, "mmrb", out := tmp_path / "out")
    entries = json.loads((out / "MMRB_data.json").read_text())
    assert [entry["answer"] for entry in entries] == [row.item.letter for row in frozen.rows]
    assert "{image#1}" in entries[0]["question"]
    assert entries[0]["reasoning_labels"] == ["model-labelled", "corrected"]
    [pair] = json.loads((out / "MMRB_data_reward.json").read_text())
    [raw], [modified] = pair["raw_reasoning_steps"], pair["modified_reasoning_steps"]
    step = {"reasoning step": 2, "reasoning type": "Information Grounding"}
    assert (raw["path_index"], modified["path_index"]) == (1, 1)
    assert raw["path"][1] == step | {"rationale": "m sees a texture."}
    assert modified["path"][1]["rationale_fix"] == FIX

    samples, drops = read("benchmark", tmp_path, path="out")
    assert drops == []
    for sample, row, entry in zip(samples, frozen.rows, entries, strict=True):
        question = sample.question
        assert (question.options, question.answer) == (row.item.options, row.item.answer)
        assert row.item.question.endswith(question.text)
        assert json.loads(sample.metadata["reasoning_steps"]) == entry["reasoning_steps"]
    samples, drops = read("benchmark", tmp_path, path=str(frozen.folder))
    assert (len(samples), "reasoning_paths" in samples[0].metadata) == (COUNT, False)


def test_a_script_corrects_a_step_and_takes_it_back(built):
    id = max(built.items())

    def run(*arguments):
        place = ["--workspace", str(built.workspace.root)]
        return CliRunner().invoke(app, ["review", *arguments, *place], catch_exceptions=False)

    where = ("correct", id[:10], "--path", "1", "--step", "2", "--reviewer")
    assert json.loads(run(*where, "one", "--text", FIX, "--json").stdout)["label"] == "corrected"
    assert f"2. Information Grounding: {FIX}" in run("show", id).stdout
    assert "model-labelled" in run(*where, "two", "--restore").stdout
    shown = json.loads(run("show", id, "--json").stdout)
    log = [(entry["reviewer"], entry["text"]) for entry in shown["corrections"]]
    assert (log, shown["status"]) == ([("one", FIX), ("two", None)], "pending")
    for rewording, fault in [
        (Rewording(0, 1, FIX), "no path 0"),
        (Rewording(1, 4, FIX), "no step 4"),
        (Rewording(1, 2, ""), "Nothing was changed"),
        (Rewording(1, 3, "So option B."), "letters are assigned anew"),
    ]:
        with pytest.raises(InputError, match=fault):
            built.queue.correct(id, rewording, "one")


def test_a_failed_request_erases_nothing_and_the_budget_fails_the_build(server, built, tmp_path):
    with LlmDouble(lambda seen: error(500)) as broken:
        report = built_with(broken, tmp_path).report
    assert report.reasoning["quiz"].kept == 0
    assert len(built.queue.dossier(max(built.items())).paths) == 2

    prices = {"dear": {"input": 1000, "output": 1000}}
    report = built_with(
        server, tmp_path, {"model": "dear", "prices": prices, "budget_usd": 1}
    ).report
    assert (report.tasks[0].built, report.llm.dollars <= 1) == (COUNT, True)
    with pytest.raises(M4ForgeError, match="reasoning paths were not written"):
        require_success(report)


def test_the_recipe_is_checked_and_its_calls_are_estimated(tmp_path):
    def checked(**settings):
        tasks = [{"task": "state_comparison", "name": n, "source": "s", "count": 10} for n in "ab"]
        recipe = {"sources": {"s": {"kind": "demo_photos"}}, "tasks": tasks}
        return check_recipe(recipe | {"audit": {"model_items": 0}} | settings, tmp_path, "r")

    llm = {"model": "m"}
    some = estimate_calls(checked(llm=llm, reasoning={"paths": 2, "tasks": ["b"]}))
    every = estimate_calls(checked(llm=llm, reasoning={}))
    assert (some.calls, every.calls, every.output_tokens / some.output_tokens) == (10, 20, 3)
    with pytest.raises(InputError, match="reasoning: needs a top-level `llm"):
        checked(reasoning={})
    with pytest.raises(InputError, match="no task entry is called 'c'"):
        checked(llm=llm, reasoning={"tasks": ["c"]})


@pytest.mark.parametrize("useless", ["Hm.", {"paths": [path_to("no option", "I squint.")]}])
def test_a_reply_without_a_usable_path_is_asked_again(tmp_path, useless):
    with LlmDouble(lambda seen: useless) as server:
        built_with(server, tmp_path)
        server.script = reasoner
        built = built_with(server, tmp_path)
    assert [len(row.reasoning) for row in draft_of(built).rows] == [2] * COUNT
