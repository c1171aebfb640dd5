import json

import pytest

from tests.audit.foreign import rows_of, words, write
from tests.building import command

pytestmark = pytest.mark.slow


def files_in(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_a_foreign_leak_exits_1_with_json_and_a_page_and_leaves_the_target_alone(tmp_path):
    (data := tmp_path / "data").mkdir()
    rows = [
        {"ask": row["question"], "picks": row["options"], "truth": "B"}
        for row in rows_of(words, 40)
    ]
    write(data, rows)
    before = files_in(data)
    mapping = ["--column=question=ask", "--column=options=picks", "--column=answer=truth"]
    result = command("audit", data / "items.jsonl", "--json", *mapping, cwd=tmp_path)
    report = json.loads(result.stdout)
    [task] = report["tasks"]
    assert result.returncode == 1
    assert (task["task"], task["n"], task["chance"], task["verdict"]) == (
        "items",
        40,
        0.25,
        "leaky",
    )
    assert (task["best"]["probe"], task["best"]["accuracy"]) == ("letter", 1)
    page = (tmp_path / "workspace/audits/items.html").read_text()
    assert "the letter B is right 100%" in page
    assert "<title>data/items.jsonl" in page

    inside = command("audit", ".", *mapping, cwd=data, LC_ALL="C", TMPDIR=str(tmp_path))
    assert "the letter B" in inside.stdout
    assert files_in(data) == before


def test_too_few_and_unsound_items_fail_only_if_strict(tmp_path):
    path = write(
        tmp_path, rows_of(lambda rng, _: words(rng) | {"options": ["1", "2", "3", "three"]}, 9)
    )
    lenient, strict = (command("audit", path, *flags, cwd=tmp_path) for flags in ([], ["--strict"]))
    assert (lenient.returncode, strict.returncode) == (0, 1)
    assert "too_few" in lenient.stdout
    assert "equivalent options" in lenient.stdout


def test_bad_usage_exits_2_with_the_cure(tmp_path):
    for arguments, cure in [
        ([], "m4forge build"),
        (["items.jsonl"], "no such file"),
        (["--column", "answer"], "ROLE=COLUMN"),
        (["--waive", "leter"], "Did you mean 'letter'"),
    ]:
        result = command("audit", *arguments, cwd=tmp_path)
        assert (result.returncode, cure in result.stderr) == (2, True), result.stderr


def test_the_written_draft_scores_as_in_the_build_and_its_paths_leak(demo, tmp_path):
    def audit(target):
        result = command("audit", target, "--json", "--config", "state_comparison", cwd=tmp_path)
        [task] = json.loads(result.stdout)["tasks"]
        return result.returncode, {found["probe"]: found["accuracy"] for found in task["findings"]}

    [built] = [task for task in demo.report.audit.tasks if task.task == "state_comparison"]
    scores = {finding.probe: finding.accuracy for finding in built.findings}
    code, found = audit(demo.workspace.release("draft"))
    assert code == 0
    for probe in ("letter", "text", "one_image", "file_properties", "path_names"):
        assert found[probe] == scores[probe]
    code, found = audit(demo.folder("path-named"))
    assert (code, found["file_names"], scores["path_names"]) == (1, 1, 1)
    assert "| 100% |" in (demo.folder("path-named") / "README.md").read_text()
