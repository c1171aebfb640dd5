"""`m4forge publish`, with the real clients, against the Hub double."""

import hashlib
import io
import json
import multiprocessing
import os
import re
import shutil
import sys
import time
import zipfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr, redirect_stdout
from itertools import count
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from filelock import FileLock

from m4forge.cli import main
from m4forge.errors import PullError
from m4forge.evaluation.run import Benchmark
from m4forge.exports.columns import KEYLESS
from m4forge.exports.hub.marker import MARKER
from m4forge.exports.hub.publishing import publish
from m4forge.exports.hub.request import Request
from m4forge.exports.hub.withholding import write_keyless
from m4forge.exports.release import Release
from m4forge.review.session import ReviewSession
from tests.building import build, command, release
from tests.evaluation.support import run_of
from tests.hub_double import READER, WRITER, HubDouble, Repo
from tests.quiz import colour_and_animal_rows, write_quiz
from tests.reviewing import judge
from tests.sources.support import serving

pytestmark = pytest.mark.slow

NEUTRAL, PATHS = "org/quiz", "org/quiz-paths"
SEED, REVIEWER = 918273645, "Zenobia"


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """1.0.0 has the tasks `first`, with a train split, and `second`. 1.1.0 lacks `second`."""
    folder = tmp_path_factory.mktemp("quiz")
    rows = [
        row | {"why": f"because-{number}-{row['answer']}"}
        for number, row in enumerate(colour_and_animal_rows(120))
    ]
    source = write_quiz(folder, rows) | {"metadata": ["why"], "license": "CC BY-NC 4.0"}
    task = {"task": "question_answering", "source": "s"}
    tasks = [
        task | {"name": "first", "count": 80, "unanswerable": 0.125},
        task | {"name": "second", "count": 16},
    ]
    settings = {"name": "quiz", "seed": SEED, "splits": {"train": 0.2, "test": 0.8}}
    settings |= {"review": {"policy": "none"}, "audit": {"repair": False}}
    for version, own in {"1.0.0": tasks, "1.1.0": tasks[:1]}.items():
        built = build(folder, {"s": source}, own, **settings)
        session = ReviewSession(built.workspace, REVIEWER)
        session.start()
        judge(session)
        release(built, version)
    return built.workspace


def skip_waits():
    """The client tries a dropped upload six times, over 23 seconds."""
    time.sleep = lambda _: None


def run_cli(arguments, token):
    os.environ["HF_TOKEN"], sys.argv = token, ["m4forge", *map(str, arguments)]
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        with pytest.raises(SystemExit) as exit:
            main()
        return SimpleNamespace(code=exit.value.code, out=out.getvalue(), err=err.getvalue())


def load_rows(repo, task, revision, token):
    import datasets

    os.environ["HF_TOKEN"] = token
    with TemporaryDirectory() as cache:  # Or an earlier load would stand in for one that fails.
        splits = datasets.load_dataset(repo, task, revision=revision, cache_dir=cache)
        assert splits["test"][0]["images"][0].size
        return {str(split): rows.to_list() for split, rows in splits.items()}


def publish_as_writer(*arguments):
    os.environ["HF_TOKEN"] = WRITER
    return publish(*arguments)


@pytest.fixture(scope="module")
def connected(tmp_path_factory):
    """The double, and a process to call it from: the clients fix their endpoint on import."""
    double, spawn = HubDouble(), multiprocessing.get_context("spawn")
    with serving(double.handler) as url, ProcessPoolExecutor(1, spawn) as client:
        environment = {
            "HF_ENDPOINT": url,
            "HF_HOME": str(tmp_path_factory.mktemp("hf")),
            "HF_HUB_OFFLINE": "0",
        }
        with pytest.MonkeyPatch.context() as patch:
            for name, value in environment.items():
                patch.setenv(name, value)
            client.submit(skip_waits).result()
        assert client.submit(os.getenv, "HF_ENDPOINT").result() == url
        yield double, client, environment


class Hub:
    def __init__(self, connected, workspace):
        self.double, self._client, self.environment = connected
        self.double.repos, self.double.served, self.double.broken = {}, [], set()
        self.double.cuts, self.double.lacks = lambda route, repo: False, set()
        self.repos, self._workspace = self.double.repos, workspace

    def call(self, function, *arguments):
        return self._client.submit(function, *arguments).result()

    def run(self, version, *options, token=WRITER):
        arguments = ["publish", version, "--repo", NEUTRAL, "--workspace", self._workspace.root]
        return self.call(run_cli, [*arguments, *options], token)

    def publish(self, version, *options, **token):
        done = self.run(version, *options, "--json", **token)
        assert done.code == 0, done.err
        return json.loads(done.out)

    def refuses(self, version, *options, code=1, **token):
        """Returns the message, having checked that neither repository was written to."""
        self.double.served.clear()
        done = self.run(version, *options, **token)
        assert (done.code, done.out, self.double.writes()) == (code, "", []), done.err
        return done.err

    def load(self, task, revision, repo=NEUTRAL, token=READER):
        return self.call(load_rows, repo, task, revision, token)

    def blobs_received(self):
        return [(repo, oid) for route, repo, oid in self.double.served if route == "blob"]


@pytest.fixture
def hub(connected, workspace):
    return Hub(connected, workspace)


def released_rows(workspace, version, task, naming="neutral"):
    shards = (workspace.release(version) / naming / task).iterdir()
    return {shard.name.partition("-")[0]: pq.read_table(shard).to_pylist() for shard in shards}


def altered(workspace, folder, change):
    """A copy of 1.0.0 with another manifest."""
    copy = shutil.copytree(workspace.release("1.0.0"), folder / "copy")
    manifest = json.loads((copy / "manifest.json").read_text())
    change(manifest)
    (copy / "manifest.json").write_text(json.dumps(manifest))
    return copy


def test_it_names_the_tasks_that_are_not_shown_clean(hub):
    assert "Not shown clean, as the card says: first, second." in hub.publish("1.0.0")["warnings"]


def test_both_tags_load_after_a_version_with_a_task_fewer(hub, workspace):
    hub.publish("1.0.0")
    report = hub.publish("1.1.0")

    for repo, naming in {NEUTRAL: "neutral", PATHS: "path-named"}.items():
        assert hub.repos[repo].private
        for version, task in [("1.0.0", "second"), ("1.1.0", "first")]:
            assert hub.load(task, version, repo) == released_rows(workspace, version, task, naming)
        files = hub.repos[repo].files()
        assert files.keys() == {
            ".gitattributes",
            "README.md",
            MARKER,
            "_card/first.jpg",
            "first/train-00000-of-00001.parquet",
            "first/test-00000-of-00001.parquet",
        }
        assert f'load_dataset("{repo}", "first"' in files["README.md"].decode()
        for path, sha256 in json.loads(files[MARKER])["files"].items():
            assert hashlib.sha256(files[path]).hexdigest() == sha256
        assert len(hub.repos[repo].commits) == 3
    with pytest.raises(ValueError, match="second"):
        hub.load("second", "main")
    with pytest.raises(OSError, match=NEUTRAL):
        hub.load("first", "1.0.0", token="")
    assert "_card/second.jpg" in report["repos"][0]["deletions"]
    assert any("non-commercial" in warning for warning in report["warnings"])


def test_an_upload_cut_midway_leaves_the_last_version_whole_and_resumes(hub, workspace):
    hub.publish("1.0.0")
    before, blobs = hub.repos[NEUTRAL].files(), count()
    hub.double.served.clear()
    hub.double.cuts = lambda route, _: route == "blob" and next(blobs) >= 1

    cut = hub.run("1.1.0", "--with", "files", "--with", "sft")

    assert (cut.code, "Publish again" in cut.err) == (1, True)
    assert len(hub.blobs_received()) == 1
    assert (hub.repos[NEUTRAL].files(), list(hub.repos[NEUTRAL].tags)) == (before, ["1.0.0"])
    assert hub.load("second", "main") == released_rows(workspace, "1.0.0", "second")

    hub.double.cuts = lambda *_: False
    hub.publish("1.1.0", "--with", "files", "--with", "sft")
    assert len(hub.blobs_received()) == len(set(hub.blobs_received())) > 1
    assert hub.load("first", "1.1.0") == released_rows(workspace, "1.1.0", "first")


@pytest.mark.parametrize(
    "place", [("commit", NEUTRAL), ("tag", NEUTRAL), ("preupload", PATHS), ("tag", PATHS)]
)
def test_a_cut_at_any_step_is_worth_another_try_which_repeats_nothing(hub, workspace, place):
    hub.double.cuts = lambda *request: request == place
    with pytest.raises(PullError, match=place[1]):
        hub.call(publish_as_writer, "1.0.0", workspace, Request(NEUTRAL))
    hub.double.cuts = lambda *_: False

    hub.publish("1.0.0")

    assert len(hub.blobs_received()) == len(set(hub.blobs_received()))
    for repo in (hub.repos[NEUTRAL], hub.repos[PATHS]):
        assert (len(repo.commits), repo.tags) == (2, {"1.0.0": repo.resolve("main")})
        assert "second/test-00000-of-00001.parquet" in repo.files()


def test_the_leaderboard_reaches_the_card_and_the_tag_stays(hub, workspace, tmp_path):
    def publish_board(model, version="1.0.0"):
        on = Benchmark(name="quiz", version=version)
        run = run_of(model, {"first": "AAB"}).model_copy(update={"benchmark": on})
        (tmp_path / "run.json").write_text(run.model_dump_json())
        arguments = ["leaderboard", tmp_path / "run.json", "--out", tmp_path, "--publish", NEUTRAL]
        return hub.call(run_cli, arguments, WRITER)

    assert "holds no release" in publish_board("early").err
    hub.publish("1.0.0")
    repo = hub.repos[NEUTRAL]
    assert [publish_board(model).code for model in ("old-model", "new-model")] == [0, 0]
    card, tagged = (repo.files(at)["README.md"].decode() for at in ("main", "1.0.0"))
    assert "| new-model | 1 | 66.7 |" in card
    assert ("old-model" in card, "Leaderboard" in tagged) == (False, False)
    assert re.sub(r"(?s)\n<!-- m4forge leaderboard.*leaderboard -->\n", "", card) == tagged
    assert "shows quiz 1.0.0" in publish_board("m", "1.1.0").err
    assert hub.publish("1.0.0")["repos"][0]["action"] == "none"
    hub.publish("1.1.0")
    assert b"new-model" not in repo.files()["README.md"]


def test_a_commit_that_slips_in_is_not_overwritten(hub):
    def intrude(route, repo):
        if route == "commit":
            hub.double.commit(repo, {"README.md": b"mine"})

    hub.double.cuts = intrude
    done = hub.run("1.0.0")
    assert (done.code, "Someone else changed org/quiz" in done.err) == (1, True)
    assert (hub.repos[NEUTRAL].files(), hub.repos[NEUTRAL].tags) == ({"README.md": b"mine"}, {})


def test_a_tag_is_published_once_and_main_never_goes_back(hub, workspace, tmp_path):
    hub.publish("1.0.0")
    hub.publish("1.1.0")
    hub.double.served.clear()

    again = hub.run("1.0.0")

    assert (again.code, again.out.count("already"), hub.double.writes()) == (0, 2, [])
    assert "tag 1.0.0 with other content" in hub.refuses("1.0.0", "--with", "sft")
    between = altered(workspace, tmp_path, lambda manifest: manifest.update(version="1.0.1"))
    assert "is at 1.1.0" in hub.refuses(between)


def test_a_tag_is_judged_by_its_files_and_before_the_other_repository_is_made(hub):
    hub.publish("1.0.0", "--only", "path-named")
    assert list(hub.repos) == [PATHS]
    hub.repos[PATHS].files()["second/test-00000-of-00001.parquet"] = b"swapped"
    assert "1 files differ, such as second/test" in hub.refuses("1.0.0")


def test_a_repository_that_holds_something_else_is_refused(hub, workspace, tmp_path):
    hub.double.commit(PATHS, {"data.csv": b"1"})
    assert "data.csv" in hub.refuses("1.0.0", "--public")

    hub.publish("1.0.0", "--paths-repo", "me/paths")
    swapped = ["--repo", "org/new", "--paths-repo", NEUTRAL]
    assert "holds the neutral version of 'quiz'" in hub.refuses("1.1.0", *swapped)
    other = altered(workspace, tmp_path, lambda manifest: manifest.update(name="other"))
    assert "version of 'other'" in hub.refuses(other, "--only", "neutral")
    hub.double.commit(NEUTRAL, hub.repos[NEUTRAL].files() | {"LICENSE": b"mine"})
    assert "LICENSE" in hub.refuses("1.1.0", "--only", "neutral")


def test_nothing_becomes_public_unasked(hub):
    hub.repos[PATHS] = Repo(private=False)
    hub.double.commit(PATHS, {".gitattributes": b""})
    assert "org/quiz-paths is public" in hub.refuses("1.0.0")
    hub.publish("1.0.0", "--only", "neutral")

    report = hub.publish("1.1.0", "--public")

    assert "org/quiz becomes public, and so does its whole history (1.0.0)." in report["warnings"]
    assert hub.load("second", "1.0.0", token="")["test"]


def test_a_release_that_may_not_be_published_is_refused(hub, workspace, tmp_path):
    assert "A draft is never published" in hub.refuses("draft", code=2)
    assert "A draft is never published" in hub.refuses(workspace.release("draft"), code=2)

    closed = altered(
        workspace, tmp_path / "a", lambda m: m["sources"][0].update(redistributable=False)
    )
    assert "not redistributable: s" in hub.refuses(closed)

    damaged = altered(workspace, tmp_path / "b", lambda _: None)
    (damaged / "neutral/_card/first.jpg").write_bytes(b"")
    assert "changed: neutral/_card/first.jpg" in hub.refuses(damaged)

    demo = altered(workspace, tmp_path / "c", lambda manifest: manifest.update(unnamed_demo=True))
    assert "--demo" in hub.refuses(demo, code=2)
    hub.publish(demo, "--demo")

    with FileLock(workspace.root / "publish.lock"):
        assert "Another publish is running" in hub.refuses("1.1.0")


@pytest.mark.parametrize(
    ("options", "token", "code", "message"),
    [
        ([], "", 2, "Set HF_TOKEN"),
        ([], "hf_expired", 1, "Invalid credentials"),
        ([], READER, 1, "may only read"),
        (["--paths-repo", "other/quiz"], WRITER, 1, "only repositories of me, org"),
        (["--paths-repo", "other/taken", "--public"], WRITER, 1, "no write access"),
        (["--paths-repo", "org/down"], WRITER, 1, "Could not reach the Hub for org/down"),
        (["--repo", "quiz"], WRITER, 2, "ORG/NAME"),
        (["--repo", "org/a..b"], WRITER, 2, "ORG/NAME"),
        (["--paths-repo", "org/Quiz"], WRITER, 2, "its own repository"),
        (["--with", "sfft"], WRITER, 2, "Did you mean 'sft'"),
        (["--withhold-answers", "--with", "files"], WRITER, 2, "holds the test split"),
        (["--withhold-answers", "--only", "path-named"], WRITER, 2, "gives answers away"),
    ],
)
def test_bad_requests_are_explained(hub, options, token, code, message):
    hub.double.commit("other/taken", {".gitattributes": b""})
    hub.double.broken.add("org/down")
    assert message in hub.refuses("1.0.0", *options, code=code, token=token)


def test_a_dry_run_lists_what_the_run_then_does(hub):
    assert "Hub was not asked" in hub.publish("1.0.0", "--dry-run", token="")["warnings"][-1]
    assert hub.double.served == []
    hub.publish("1.0.0")
    before = hub.repos[NEUTRAL].files()
    hub.double.served.clear()

    planned = hub.publish("1.1.0", "--dry-run", "--public")["repos"][0]
    shown = hub.run("1.1.0", "--dry-run").out

    assert hub.double.writes() == []
    assert ["org/quiz", "delete", "_card/second.jpg"] in map(str.split, shown.splitlines())
    hub.publish("1.1.0")
    after = hub.repos[NEUTRAL].files()
    assert planned["uploads"] == {p: len(d) for p, d in after.items() if before.get(p) != d}
    assert set(planned["deletions"]) == before.keys() - after.keys()


def test_an_export_of_many_files_is_one_archive_that_never_varies(hub, workspace):
    hub.publish("1.0.0", "--with", "files")

    for repo, naming in {NEUTRAL: "neutral", PATHS: "path-named"}.items():
        files = hub.repos[repo].files()
        assert "(_exports/files/README.md)" in files["README.md"].decode()
        assert "(files.zip)" in files["_exports/files/README.md"].decode()
        archive = zipfile.ZipFile(io.BytesIO(files["_exports/files/files.zip"]))
        assert {entry.date_time[0] for entry in archive.infolist()} == {1980}
        for row in released_rows(workspace, "1.0.0", "first", naming)["test"]:
            [image] = row["images"]
            assert archive.read(f"files/images/{image['path']}") == image["bytes"]
    assert hub.publish("1.0.0", "--with", "files")["repos"][0]["action"] == "none"
    hub.publish("1.1.0")
    assert not any(path.startswith("_exports") for path in hub.repos[NEUTRAL].files())
    assert not (workspace.root / "publishing").exists()


def test_withheld_answers_are_in_no_uploaded_byte(hub, workspace):
    options = ["--withhold-answers", "--public", "--with", "sft"]
    warnings = " ".join(hub.publish("1.0.0", *options)["warnings"])

    assert list(hub.repos) == [NEUTRAL]
    assert "path-named version is not pushed" in warnings
    assert "unanswerable twins" in warnings
    loaded, full = hub.load("first", "1.0.0", token=""), released_rows(workspace, "1.0.0", "first")
    assert loaded["train"] == full["train"]
    assert loaded["test"] == [
        {name: cell if name in KEYLESS else None for name, cell in row.items()}
        for row in full["test"]
    ]
    repo = hub.repos[NEUTRAL]
    uploaded = b"".join([*repo.blobs.values(), *repo.files().values()])
    assert b"The test answers are withheld" in repo.files()["README.md"]
    assert full["train"][0]["why"].encode() in uploaded
    items = [row.item for row in Release.at(workspace.release("1.0.0")).rows]
    secrets = [item.metadata["why"] for item in items if item.split == "test"]
    secrets += [str(SEED), REVIEWER, str(workspace.root.parent)]
    assert [secret for secret in secrets if secret.encode() in uploaded] == []
    assert hub.publish("1.0.0", *options)["repos"][0]["action"] == "none"

    assert "--reveal-answers" in hub.refuses("1.1.0", "--public")
    hub.publish("1.1.0", "--public", "--reveal-answers")


def test_a_keyless_shard_is_the_same_whatever_the_keys_were(workspace, tmp_path):
    table = pq.read_table(workspace.release("1.0.0") / "neutral/first/test-00000-of-00001.parquet")
    offered = {"role": "option", "option": "A", "image": 0, "box": [0, 0, 5, 5]}
    for letter, corner in {"A": 10, "B": 20}.items():
        outline = {"role": "object", "option": None, "image": 0, "box": [0, 0, corner, corner]}
        keys = {"answer": letter, "answerable": letter == "A", "regions": [offered, outline]}
        keys |= dict.fromkeys(("counterpart_id", "strategy", "why"), letter)
        keyed = pa.Table.from_pylist([row | keys for row in table.to_pylist()], table.schema)
        pq.write_table(keyed, tmp_path / "keyed", row_group_size=len(table) // 3 + 1)
        write_keyless(tmp_path / "keyed", tmp_path / letter)

    assert (tmp_path / "A").read_bytes() == (tmp_path / "B").read_bytes()
    assert pq.ParquetFile(tmp_path / "A").num_row_groups == 3
    assert pq.read_table(tmp_path / "A")["regions"].to_pylist() == [[offered]] * len(table)


def test_answers_in_earlier_versions_are_pointed_out_and_never_opened_up(hub):
    hub.double.cuts = lambda *request: request == ("tag", PATHS)
    hub.run("1.0.0")

    assert "answers of 1.0.0" in hub.refuses("1.1.0", "--withhold-answers", "--public")
    warnings = hub.publish("1.1.0", "--withhold-answers")["warnings"]
    for repo in (NEUTRAL, PATHS):
        assert f"Whoever can read {repo} has the test answers of 1.0.0." in warnings


def test_a_hub_that_does_not_answer_gives_no_traceback(hub, workspace):
    hub.double.cuts = lambda *_: True
    arguments = ["publish", "1.0.0", "--repo", NEUTRAL]
    done = command(*arguments, cwd=workspace.root.parent, HF_TOKEN=WRITER, **hub.environment)
    assert done.returncode == 1
    assert done.stderr.startswith("Error: Could not reach the Hub for org/quiz")


def test_a_hub_without_the_routes_for_advance_checks_is_published_to_all_the_same(hub):
    hub.double.lacks = {"whoami", "may_write", "commits"}
    hub.publish("1.0.0")
    done = hub.run("1.1.0", "--withhold-answers")
    assert done.code == 0
    assert "has the test answers of 1.0.0" in done.out + done.err
    assert list(hub.repos[NEUTRAL].tags) == ["1.0.0", "1.1.0"]
