"""`m4forge paper`: its numbers are worked out again from the released rows and the replies."""

import csv
import json
import re
import shutil
import subprocess
from statistics import fmean

import pytest
from PIL import Image

from m4forge.evaluation.statistics import Estimate
from m4forge.exports.release import Release
from m4forge.paper.figures import example_rows
from m4forge.paper.tables import Table
from m4forge.review.session import ReviewSession
from tests.building import build, command, release
from tests.llm_double import LlmDouble
from tests.quiz import colour_and_animal_rows, write_quiz
from tests.reviewing import judge, key_of

pytestmark = pytest.mark.slow

NAME = r"R&D_100% $x$ {y} #1 ~^\ [a] <b>"
MODELS = {"=A&B_5%": "A", "[other]": "B"}
TASKS = ("first_quiz", "patches")
CITATION = "@misc{photos, title={Nine photographs}, author={The authors}, year={2026}}"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paper")
    rows = [row | {"question": f"{row['question']} $5_a$"} for row in colour_and_animal_rows(80)]
    sources = {
        "quiz & co_%": write_quiz(folder, rows) | {"credit": NAME},
        "photos": {"kind": "demo_photos", "citation": CITATION},
    }
    quiz = {"task": "question_answering", "source": "quiz & co_%", "unanswerable": 0.125}
    tasks = [
        quiz | {"name": TASKS[0], "count": 64},
        {"task": "masked_patch", "name": TASKS[1], "source": "photos", "count": 24},
    ]
    tasks[1]["protocol"] = "letter"
    settings = {"name": NAME, "authors": ["A_B & Co"], "splits": {"train": 0.4, "test": 0.6}}
    built = build(folder, sources, tasks, review={"policy": "none", "votes": 2}, **settings)
    for reviewer in ("ana", "ben"):
        (session := ReviewSession(built.workspace, reviewer)).start()
        for turn in range(30):
            if reviewer == "ana" or turn % 5:
                judge(session)
            else:
                session.answer(id := session.card.id, "B" if key_of(session) == "A" else "A")
                session.decide(id, "reject" if turn % 10 else "accept", "unclear" * bool(turn % 10))
    release(built)
    for model, letter in MODELS.items():
        with LlmDouble(lambda seen, letter=letter: letter) as server:
            asked = "eval", "1.0.0", "--model", model, "--base-url", server.url
            assert command(*asked, cwd=folder).returncode == 0
    assert (done := command("paper", "1.0.0", cwd=folder)).returncode == 0, done.stderr
    return built


@pytest.fixture
def paper(project):
    return project.workspace.papers / "1.0.0"


def table(paper, name):
    with (paper / "tables" / f"{name}.csv").open(newline="", encoding="utf-8") as file:
        return {next(iter(row.values())).removeprefix("'"): row for row in csv.DictReader(file)}


def test_the_numbers_follow_from_the_released_rows(project, paper):
    statistics, results, by_grade, review = (
        table(paper, name) for name in ("statistics", "results", "difficulty", "agreement")
    )
    folder = project.folder(version="1.0.0")
    manifest = json.loads((folder.parent / "manifest.json").read_text())
    every_test, means = [], {model: [] for model in MODELS}
    for task in TASKS:
        rows = project.rows(task, version="1.0.0")
        [shard] = (folder / task).glob("test-*")
        every_test += (test := project.rows(f"{task}/{shard.name}", version="1.0.0"))
        expected = {
            "Items": len(rows),
            "Test": len(test),
            "Train": len(rows) - len(test),
            "Unanswerable": sum(not row["answerable"] for row in rows),
            "Images": fmean(len(row["images"]) for row in rows),
            "Options": fmean(len(row["options"]) for row in rows),
            "Words": fmean(len(row["question"].replace("<image>", "").split()) for row in rows),
        }
        assert {k: float(statistics[task][k]) for k in expected} == pytest.approx(expected, 1e-3)
        assert int(review[task]["Reviewed"]) == sum(row["reviewed"] for row in rows)

        [audit] = [one for one in manifest["audit"]["tasks"] if one["task"] == task]
        shares = {
            "Chance": fmean(1 / len(row["options"]) for row in test),
            "Best blind probe": (audit["best_alone"] or audit["best"])["accuracy"],
            "People": manifest["human"][task]["accuracy"],
        }
        if simple := [one["accuracy"] for one in audit["findings"] if one["role"] == "baseline"]:
            shares["Best simple comparison"] = max(simple)
        for model, letter in MODELS.items():
            shares[model] = fmean(row["answer"] == letter for row in test)
            means[model].append(shares[model])
            low, high = (float(results[model][f"{task} {end}"]) for end in ("low", "high"))
            assert low <= 100 * shares[model] < high
        found = {name: float(results[name][task]) / 100 for name in shares}
        assert found == pytest.approx(shares, abs=1e-4)
        alpha = manifest["human"][task]["alpha"]
        assert review[task]["Alpha"] == ("" if alpha is None else str(alpha))
    for model, letter in MODELS.items():
        assert float(results[model]["Mean"]) == pytest.approx(100 * fmean(means[model]), abs=0.01)
        grades = {row.get("difficulty") for row in every_test} - {None}
        assert grades
        for grade in grades:
            right = [
                row["answer"] == letter for row in every_test if row.get("difficulty") == grade
            ]
            assert int(by_grade["Items"][grade.capitalize()]) == len(right)
            found = float(by_grade[model][grade.capitalize()])
            assert found == pytest.approx(100 * fmean(right), abs=0.01)
    assert int(statistics["All"]["Items"]) == sum(task["built"] for task in manifest["tasks"])
    assert int(review["All"]["Reviewers"]) == 2


def test_the_three_forms_of_a_table_agree(paper):
    value = f"{float(table(paper, 'results')['[other]']['patches']):.1f}"
    for suffix in ("md", "tex"):
        lines = (paper / "tables" / f"results.{suffix}").read_text().splitlines()
        [line] = [line for line in lines if re.search(r"\[}?other", line)]
        assert re.split(r" [|&] ", line)[2].startswith(f"{value} ")
    assert "'=A&B_5%" in (paper / "tables/results.csv").read_text()
    empty = Table("t", "", ["", "a"], [["x", None], ["y", Estimate(0.5, None, None)]])
    assert empty.csv().split() == [",a", "x,", "y,50.0"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="It needs LaTeX.")
def test_the_latex_compiles_and_names_come_out_as_written(paper, tmp_path):
    copy = shutil.copytree(paper, tmp_path / "copy")
    latex = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "material"]
    for step in (latex, ["bibtex", "material"], latex):
        done = subprocess.run(step, cwd=copy, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-1500:]
    text = subprocess.check_output(["pdftotext", "material.pdf", "-"], cwd=copy, text=True)
    # LaTeX draws an underscore as a rule, which is no text.
    assert all(re.search(words, text) for words in (r"=A&B.?5%", r"\[other\]", r"R&D.?100% \$x\$"))
    assert "Nine photographs" in text


def test_figures_datasheet_and_references(project, paper):
    for name in ("tasks", "examples"):
        assert (paper / f"figures/{name}.pdf").read_bytes().startswith(b"%PDF")
        assert Image.open(paper / f"figures/{name}.png").width > 1000
    sheet, references = ((paper / name).read_text() for name in ("datasheet.md", "references.bib"))
    assert "**[TO FILL IN: grants and sponsors]**" in sheet
    assert not re.search(r"\b(ana|ben)\b", sheet)
    assert (references.count("@misc"), CITATION in references) == (3, True)

    released = Release.at(project.workspace.release("1.0.0"))
    assert [row.item.split for row in example_rows(released)[:2]] == ["train", "train"]
    sources = [s.model_copy(update={"redistributable": False}) for s in released.manifest.sources]
    private = Release(
        released.folder, released.manifest.model_copy(update={"sources": sources}), released.rows
    )
    assert example_rows(private) == []


def test_what_an_author_filled_in_is_never_overwritten(run, project, tmp_path):
    arguments = "paper", "1.0.0", "--workspace", project.workspace.root, "--out", "out"
    run(*arguments)
    (tmp_path / "out/datasheet.md").write_text("mine")
    one = next(project.workspace.evaluations.glob("1.0.0/other*.json"))
    for _ in range(2):
        assert "datasheet.md.new" in run(*arguments, "--run", one)
        assert (tmp_path / "out/datasheet.md").read_text() == "mine"
    assert list(table(tmp_path / "out", "results"))[4:] == ["[other]"]
    assert "other items" in run("paper", "draft", *arguments[2:], "--run", one, code=2)
    inside = project.workspace.release("1.0.0") / "paper"
    assert "never changes" in run(*arguments[:-1], inside, code=2)


def test_a_draft_without_runs_or_review_has_empty_rows(run, twinned, tmp_path):
    said = run("paper", twinned.workspace.release("draft"), "--out", "out")
    assert "No model has run" in said
    people = table(tmp_path / "out", "results")["People"]
    assert set(people.values()) == {"People", ""}
