"""Keeps a small project of this version: `uv run python -m tests.compatibility.make_fixture`.

Run it once for each published version. What it wrote is never made again.
"""

import csv
import json
import shutil
import sys
import tarfile
from contextlib import chdir
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image
from typer.testing import CliRunner

from m4forge.cli import app
from m4forge.review.label_flags import flag_labels
from m4forge.review.leases import Filters
from m4forge.review.session import ReviewSession
from m4forge.sources.base import SOURCES, Reading
from m4forge.store.workspace import Workspace
from tests.building import build
from tests.compatibility.kept import FIXTURES, facts_of, paths_in
from tests.llm_double import LlmDouble, sensible
from tests.pipeline.test_reasoning import reasoner
from tests.reviewing import judge

SOURCES_USED = {
    "shelves": {"kind": "folders", "root": "shelves", "license": "CC0-1.0"},
    "quiz": {"kind": "table", "path": "quiz.csv", "license": "CC0-1.0"},
}
TASKS = [
    {"task": "detailed_difference", "source": "shelves", "count": 2},
    {
        "task": "question_answering",
        "name": "quiz",
        "source": "quiz",
        "count": 10,
        "distractors": "llm",
        "unanswerable": 0.2,
    },
]


def m4forge(*arguments):
    result = CliRunner().invoke(app, [*arguments, "--json"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def draw(scratch):
    """As files, so that no later change to the drawings reaches them."""

    def scenes(**settings):
        source = SOURCES.get("scenes")(kind="scenes", size=(320, 240), **settings)
        return source.read(Reading("s", Workspace.at(scratch), 0, 0, None))

    for folder in ("shelves", "things"):
        Path(folder).mkdir()
    for sample in scenes(count=2, layout="group"):
        Image.open(sample.images[0].location).save(f"shelves/{sample.id}.jpg", quality=60)
    with Path("quiz.csv").open("w", newline="") as file:
        table = csv.writer(file)
        table.writerow(["image", "question", "answer"])
        for sample in list(scenes(count=20))[::2]:
            name = f"things/{sample.id}.jpg"
            Image.open(sample.images[0].location).resize((64, 48)).save(name, quality=70)
            table.writerow([name, "What is this?", sample.category])


def script(seen):
    return reasoner(seen) if "key" in seen.data else sensible()(seen)


def work(url):
    """What a team does. Returns the ids of the items that something special happened to."""
    built = build(
        Path(),
        SOURCES_USED,
        TASKS,
        name="kept",
        llm={"model": "scripted", "base_url": url},
        reasoning={"paths": 2, "tasks": ["quiz"]},
        audit={"model_items": 0, "repair": False},
    )
    items = built.items("quiz").values()
    rejected, edited, doubted, corrected, plain, *_ = (i.id for i in items if not i.counterpart_id)
    m4forge("review", "reject", rejected, "--reviewer", "ada", "--reason", "Too small to name")
    edit = "--question", "What is drawn here?", "--reviewer", "ada", "--reason", "Clearer"
    edited = m4forge("review", "edit", edited, *edit)["id"]
    step = "--path", "1", "--step", "2", "--text", "Its outline is plain to see."
    m4forge("review", "correct", corrected, *step, "--reviewer", "ada")
    session = ReviewSession(built.workspace, "ben", Filters())
    session.start()
    while session.card:
        judge(session)
    session.close()
    m4forge("release", "1.0.0")
    m4forge("eval", "1.0.0", "--model", "scripted", "--base-url", url)
    flag_labels(built.workspace, {doubted: "three models chose another option"})
    ids = rejected, edited, doubted, corrected, plain
    return dict(zip(("rejected", "edited", "doubted", "corrected", "plain"), ids, strict=True))


def keep_only_what_lasts(workspace):
    shutil.rmtree(workspace.cache, ignore_errors=True)
    for lock in workspace.root.rglob("*.lock"):
        lock.unlink()
    assert not workspace.database.with_suffix(".duckdb.wal").exists()


def anonymous(entry):
    return entry.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


def main():
    archive = FIXTURES / f"{version('m4forge')}.tar.xz"
    if archive.exists():
        sys.exit(f"{archive} exists, and a kept fixture never changes.")
    with TemporaryDirectory() as scratch:
        (project := Path(scratch) / "project").mkdir()
        with chdir(project), LlmDouble(script) as server:
            draw(Path(scratch) / "drawn")
            ids = work(server.url)
            facts = {"ids": ids, "url": server.url, **facts_of(m4forge, ids)}
            keep_only_what_lasts(Workspace.at("workspace"))
        assert not paths_in(project, scratch, str(Path.cwd())), "it names places on this machine"
        with tarfile.open(archive, "w:xz", preset=9) as tar:
            tar.add(project, ".", filter=anonymous)
    archive.with_name(f"{version('m4forge')}.json").write_text(json.dumps(facts, indent=1) + "\n")
    print(f"Wrote {archive}: {archive.stat().st_size // 1000} kB")


if __name__ == "__main__":
    main()
