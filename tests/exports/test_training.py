"""The exports for TRL's trainers."""

from dataclasses import replace

import pytest
from datasets import Image, List, load_dataset

from m4forge import InputError
from m4forge.exports import dataset
from m4forge.exports.exporting import export
from m4forge.exports.prompting import INSTRUCTION
from m4forge.exports.shipped.grpo_reward import right_format
from tests.exports.releases import colours_shown, eleven_colours, row_of_eleven
from tests.exports.test_harnesses import asking_in_tags, lettered, module_at

both_formats = pytest.mark.parametrize("format", ["sft", "grpo"])


@pytest.fixture(scope="module")
def palette(tmp_path_factory):
    return eleven_colours(tmp_path_factory.mktemp("palette"))


@pytest.fixture
def loaded(tmp_path):
    def load(release, format, **choices):
        export(release, format, tmp_path / "out", **choices)
        return load_dataset(str(tmp_path / "out"), cache_dir=tmp_path / "cache")

    return load


def example_of(row, examples):
    return examples[list(examples["id"]).index(row.item.id)]


def ids_in(release, split):
    return [row.item.id for row in release.rows if row.item.split == split]


@both_formats
def test_eleven_images_keep_their_order_options_and_key(palette, loaded, format):
    splits, row = loaded(palette, format), row_of_eleven(palette, "train")
    assert {name: list(rows["id"]) for name, rows in splits.items()} == {
        "train": ids_in(palette, "train")
    }
    example = example_of(row, splits["train"])
    assert [image.getpixel((0, 0)) for image in example["images"]] == colours_shown(row)
    [turn] = example["prompt"]
    assert turn["role"] == "user"
    assert turn["content"][1::2] == [{"type": "image", "text": None}] * 11
    assert "".join(part["text"] or "<image>" for part in turn["content"]) == "\n".join(
        [row.item.question, lettered(row.item.options), INSTRUCTION]
    )
    assert example["options"] == list(row.item.options)
    assert example["answer"] == example["target"] == row.item.letter
    reply = [{"role": "assistant", "content": [{"type": "text", "text": row.item.letter}]}]
    assert example.get("completion") == (reply if format == "sft" else None)


def test_sft_teaches_an_items_own_reply_format(palette, loaded):
    examples = loaded(asking_in_tags(palette), "sft")["train"]
    example = example_of(row_of_eleven(palette, "train"), examples)
    assert example["completion"][0]["content"][0]["text"] == "<mpf>None</mpf>"
    assert INSTRUCTION not in example["prompt"][0]["content"][-1]["text"]


@pytest.mark.parametrize("in_tags", [False, True])
def test_the_reward_pays_for_the_target_alone(palette, loaded, tmp_path, in_tags):
    columns = loaded(asking_in_tags(palette) if in_tags else palette, "grpo")["train"][:]
    reward = module_at(tmp_path / "out" / "m4forge_reward.py").right_option

    def paid(contents):
        completions = [[{"role": "assistant", "content": content}] for content in contents]
        return set(reward(completions=completions, prompts=columns["prompt"], **columns))

    assert paid(columns["target"]) == {1}
    assert paid([{"type": "text", "text": target}] for target in columns["target"]) == {1}
    assert paid("B" if letter == "A" else "A" for letter in columns["answer"]) == {0}
    assert paid("Who knows?" for _ in columns["answer"]) == {0}
    assert set(reward(completions=columns["target"], **columns)) == {1}


@pytest.mark.parametrize(
    ("form", "paid", "unpaid"),
    [
        (
            None,
            ["B", " A\n", "<think>So, C?</think>\nA", "Hm.</think>B"],
            ["C", "b", "B.", "AB", ""],
        ),
        ("<mpf>{}</mpf>", ["<mpf>2</mpf>"], ["2", "B", "<mpf>3</mpf>", "<mpf>1</mpf><mpf>2</mpf>"]),
        (None, [], ["<think>B", "<think></think>A<think></think>B", "It is B"]),
    ],
)
def test_the_format_reward_pays_for_the_form_alone(form, paid, unpaid):
    replies = [*paid, *unpaid]
    rewards = right_format(replies, [["1", "2"]] * len(replies), [form] * len(replies), id=[])
    assert rewards == [1] * len(paid) + [0] * len(unpaid)


@pytest.mark.parametrize("naming", ["neutral", "path-named"])
def test_images_carry_the_chosen_names(palette, loaded, naming):
    examples = loaded(palette, "sft", naming=naming, split="test")["test"]
    row = row_of_eleven(palette)
    example = example_of(row, examples.cast_column("images", List(Image(decode=False))))
    assert tuple(image["path"] for image in example["images"]) == row.names[naming]


def test_shards_are_cut_by_bytes_and_lose_no_row(palette, loaded, tmp_path, monkeypatch):
    monkeypatch.setattr(dataset, "_SHARD_BYTES", 600)
    assert list(loaded(palette, "grpo")["train"]["id"]) == (ids := ids_in(palette, "train"))
    names = sorted(path.name for path in (tmp_path / "out" / "data").iterdir())
    assert 1 < len(names) < len(ids)
    assert names == [f"train-{n:05}-of-{len(names):05}.parquet" for n in range(len(names))]


@both_formats
def test_test_items_are_not_trained_on_unasked(palette, tmp_path, format):
    untrained = replace(palette, rows=[row for row in palette.rows if row.item.split == "test"])
    with pytest.raises(InputError, match="takes the train split"):
        export(untrained, format, tmp_path / "out")
