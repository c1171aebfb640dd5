"""`m4forge train`, through the real TRL, PEFT and accelerate."""

import json
import os
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path
from statistics import fmean

import numpy as np
import pytest

from m4forge.exports.release import Release
from m4forge.training.examples import with_shuffled_keys
from m4forge.training.task_vectors import cosines
from tests.building import build_one
from tests.tiny_models import save_text_model, save_vision_model

pytestmark = pytest.mark.slow

FAST = [
    *("--detail", "low", "--max-tokens", 4, "--set", "learning_rate=1e-2"),
    *("--set", "per_device_train_batch_size=8", "--set", "gradient_accumulation_steps=1"),
]


@pytest.fixture
def model(tmp_path):
    return save_vision_model(tmp_path / "tiny")


@pytest.fixture
def draft(tinted):
    return tinted.workspace.release("draft")


def logged(adapter, name):
    history = json.loads((Path(adapter) / "trainer_state.json").read_text())["log_history"]
    return [step[name] for step in history if name in step]


def replies(result):
    return [answer["reply"] for answer in json.loads(Path(result["file"]).read_text())["answers"]]


def test_sft_learns_to_look_and_the_control_does_not(run, draft, model, tmp_path):
    arguments = "train", draft, "--model", model, "--task", "red", "--epochs", 15, *FAST
    report = run(*arguments, "--control", "--json")
    [adapter], outcome = report["adapters"], report["outcomes"][0]
    losses = logged(adapter, "loss")
    assert fmean(losses[-5:]) < losses[0] / 10
    assert outcome["gain"]["second"] < 0.6
    assert outcome["gain"]["first"] > 0.9
    assert outcome["gain"]["low"] > 0
    # It may be far below chance, as it can learn each colour's commoner wrong key.
    assert outcome["over_control"]["second"] < 0.8
    assert report["runs"]["control"]["refused"] == report["runs"]["control"]["unreadable"] == 0

    asked = "eval", draft, "--task", "red", "--detail", "low", "--max-tokens", 4
    result = run(*asked, "--model", f"hf:{adapter}", "--json")
    assert result["scores"][0]["accuracy"] == outcome["gain"]["first"]
    assert result["usage"]["calls"] == 0
    assert set(replies(result)) == {"A", "B"}
    before = next(tmp_path.glob("workspace/evaluations/*/hf_tiny_*"))
    assert set(replies({"file": before})) != {"A", "B"}
    assert len(list(before.parent.glob("*.json"))) == 2, "the control is on no leaderboard"

    written = (Path(adapter) / "adapter_model.safetensors").stat().st_mtime_ns
    assert "Over control" in run(*arguments, "--control")
    assert (Path(adapter) / "adapter_model.safetensors").stat().st_mtime_ns == written
    assert not list(tmp_path.glob("workspace/training/unfinished/*"))

    save_vision_model(tmp_path / "tiny", seed=1)
    assert "has changed since" in run(*asked, "--model", f"hf:{adapter}", "--repeat", 1, code=2)


def test_grpo_follows_the_reward_from_an_adapter_that_knows_the_format(run, draft, model):
    shared = "train", draft, "--task", "red", *FAST
    [start] = run(*shared, "--model", model, "--set", "max_steps=20", "--json")["adapters"]
    changes = "max_steps=30", "max_completion_length=3", "num_generations=4", "learning_rate=3e-3"
    settings = [word for change in changes for word in ("--set", change)]
    report = run(*shared, "--model", f"hf:{start}", "--method", "grpo", *settings, "--json")
    [adapter] = report["adapters"]
    right, formed = (logged(adapter, f"rewards/right_{kind}/mean") for kind in ("option", "format"))
    rewards = logged(adapter, "reward")
    assert rewards == pytest.approx(10 * np.array(right) + formed, abs=1e-4)
    assert fmean(rewards[-10:]) > fmean(rewards[:10])


def test_tasks_that_teach_the_same_lie_together(run, draft, model, tmp_path):
    report = run("train", draft, "--model", model, "--per-task", "--epochs", 15, *FAST, "--json")
    tasks = {one["task"]: one for one in report["analysis"]["tasks"]}
    assert tasks["red"]["cluster"] == tasks["reddish"]["cluster"] != tasks["blue"]["cluster"]
    assert all(one["tuned"]["accuracy"] > 0.9 > one["models"] for one in tasks.values())
    page = next(tmp_path.glob("workspace/training/*/task-map.html")).read_text()
    assert all(f"<title>{task}</title><circle" in page for task in tasks)

    from m4forge.perception.checkpoints import Checkpoint
    from m4forge.perception.language import load_language_model

    def weights(folder):
        loaded = load_language_model(Checkpoint.named(str(folder)))
        return np.concatenate([one.detach().numpy().ravel() for one in loaded.parameters()])

    adapters = list(map(Path, report["adapters"]))
    changes = np.array([weights(one) - weights(tmp_path / "tiny") for one in adapters])
    changes /= np.linalg.norm(changes, axis=1, keepdims=True)
    assert cosines(adapters) == pytest.approx(changes @ changes.T, abs=1e-4)


def test_a_killed_training_continues_from_its_last_whole_checkpoint(run, draft, model, tmp_path):
    arguments = "train", draft, "--model", model, "--task", "red", "--epochs", 12, *FAST
    arguments += "--set", "save_steps=5", "--limit", 2
    words = [sys.executable, "-m", "m4forge", *map(str, arguments)]
    with subprocess.Popen(words, start_new_session=True, stderr=subprocess.DEVNULL) as process:
        while not (saved := list(tmp_path.glob("**/checkpoint-*/trainer_state.json"))):
            assert process.poll() is None
            time.sleep(0.02)
        time.sleep(0.02)
        os.killpg(process.pid, signal.SIGKILL)
    assert not (tmp_path / "workspace/adapters").exists()
    for file in saved[0].parents[1].glob("*/trainer_state.json"):
        if state := json.loads(file.read_text() or "{}"):
            state["log_history"][0]["loss"] = -1
            file.write_text(json.dumps(state))
    (saved[0].parents[1] / "checkpoint-70").mkdir()
    losses = logged(run(*arguments, "--json")["adapters"][0], "loss")
    assert losses[0] == -1
    assert len(losses) == 12 * -(
        -run(*arguments, "--dry-run", "--json")["training_items"]["red"] // 8
    )


def test_a_dry_run_prints_the_settings_and_writes_nothing(run, draft, model, tmp_path):
    changes = "--set", "beta=0.04", "--set", "use_vllm=False", "--set", "lr_scheduler_type=cosine"
    plan = run("train", draft, "--model", model, "--method=grpo", *changes, "--dry-run", "--json")
    wanted = {"num_generations": 16, "reward_weights": [10, 1], "num_train_epochs": 3}
    wanted |= {"beta": 0.04, "use_vllm": False, "lr_scheduler_type": "cosine"}
    assert wanted.items() <= plan["trl"].items()
    each = run("train", draft, "--model", model, "--per-task", "--dry-run", "--json")
    assert (len(each["adapters"]), each["trl"]["num_train_epochs"]) == (3, 20)
    assert not (tmp_path / "workspace").exists()


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("--task", "rde"), "Did you mean 'red'?"),
        (("--set", "learnin_rate=1"), "Did you mean 'learning_rate'?"),
        (("--set", "output_dir=elsewhere"), "is none of TRL's"),
        (("--epochs", "nan"), "above 0"),
        (("--model", "gpt-4o"), "holds no model"),
        (("--model", "hf:"), "hf:ORG/NAME"),
    ],
)
def test_bad_input_is_refused_before_anything_is_trained(run, draft, model, arguments, said):
    assert said in run("train", draft, "--model", model, *arguments, code=2)


def test_what_cannot_be_trained_is_named(run, draft, model, tmp_path):
    blind = save_text_model(tmp_path / "blind")
    assert "reads text alone" in run("train", draft, "--model", blind, code=2)
    build_one(tmp_path, {"kind": "demo_photos"}, "masked_patch", 4)
    assert "no train items of masked_patch" in run("train", "draft", "--model", model, code=2)


def test_the_control_keeps_all_but_the_keys(draft):
    rows = Release.at(draft).rows
    shuffled = with_shuffled_keys(rows, 0)

    def letters(own):
        return Counter((row.item.task, row.item.letter) for row in own)

    assert letters(shuffled) == letters(rows)
    pairs = [(one.item, other.item) for one, other in zip(rows, shuffled, strict=True)]
    assert all(a.model_copy(update={"answer": b.answer}) == b for a, b in pairs)
    assert 0.35 < fmean(a.answer == b.answer for a, b in pairs) < 0.65


def test_no_picture_of_the_test_split_is_trained_on(draft):
    shown = {"train": set(), "test": set()}
    for item in (row.item for row in Release.at(draft).rows):
        shown[item.split] |= {item.group_id, *(picture.origin for picture in item.images)}
    assert shown["train"]
    assert shown["train"].isdisjoint(shown["test"])
