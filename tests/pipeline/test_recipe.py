import json

import jsonschema
import pytest
import yaml

from m4forge import InputError
from m4forge.pipeline.json_schemas import generate_schemas
from m4forge.pipeline.recipe import load_recipe
from m4forge.pipeline.recipe_files import bundled_recipes, find_recipe
from m4forge.schemas.documents import schema_path

GOOD = """\
name: test
sources:
  pets: {kind: folders, root: photos/pets}
tasks:
  - {task: state_invariance, source: pets, count: 10}
review: {policy: none}
"""


def load(tmp_path, text, encoding="utf-8"):
    (tmp_path / "r.yaml").write_bytes(text.encode(encoding))
    return load_recipe(find_recipe(tmp_path / "r.yaml"))


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("name:", "nmae:", "unknown key 'nmae'. Did you mean 'name'"),
        ("sources:", "source:", "unknown key 'source'. Did you mean 'sources'"),
        ("root:", "roots:", "sources.pets: unknown key 'roots'. Did you mean 'root'"),
        ("count:", "cuont:", r"tasks\[1\]: unknown key 'cuont'. Did you mean 'count'"),
        ("policy:", "polcy:", "review: unknown key 'polcy'. Did you mean 'policy'"),
        ("kind:", "knid:", "needs the key 'kind'.*'knid'"),
        ("folders", "folder", "Unknown source kind 'folder'. Did you mean 'folders'"),
        ("state_invariance", "state_invarience", "Did you mean 'state_invariance'"),
        ("source: pets", "source: pet", "no source 'pet'. Did you mean 'pets'"),
        ("count: 10", "count: 0", "count: .*greater than or equal to 1"),
        ("count: 10", "count: many", "count: .*integer.*'many'"),
        ("count: 10", "count: 1, name: ../up", "'../up' becomes a folder"),
        ("count: 10", "count: 1, count: 2", "line 5: the key 'count' is given twice"),
        ("count: 10", "count: 1, distractors: llm", "a model has none to make"),
        ("  pets:", "\tpets:", "line 3: YAML does not allow tabs"),
        ("photos/pets", '"C:\\pets"', "line 3: a backslash"),
        ("review:", "  - {task: state_invariance, source: pets, count: 1}\nreview:", "two entries"),
        ("name: test", "name: !!python/object/apply:os.getcwd []", "line 1"),
        ("name: test", "llm: {model: m, api_key: k}", "llm: unknown key 'api_key'"),
        (GOOD, "", "needs the keys `sources` and `tasks`"),
    ],
)
def test_a_slip_is_named_with_its_cure(tmp_path, right, wrong, message):
    with pytest.raises(InputError, match=rf"r\.yaml.*{message}"):
        load(tmp_path, GOOD.replace(right, wrong))


def test_all_slips_are_reported_at_once(tmp_path):
    text = GOOD.replace("name:", "nmae:").replace("folders", "x").replace("10", "-1")
    with pytest.raises(InputError) as raised:
        load(tmp_path, text)
    assert len(str(raised.value).splitlines()) == 3


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_a_recipe_that_is_not_utf8_is_refused(tmp_path, encoding):
    with pytest.raises(InputError, match="Save it as UTF-8"):
        load(tmp_path, GOOD.replace("test", "café"), encoding)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-8"])
def test_a_recipe_saved_on_windows_reads_like_a_clean_one(tmp_path, encoding):
    clean = GOOD.replace("test", "café")
    saved = clean.replace("\n", "\r\n").replace("/", "\\").replace(": ", ":\xa0")
    assert load(tmp_path, saved, encoding).settings == load(tmp_path, clean).settings


@pytest.mark.parametrize("name", ["007", "no", "1.10", "2024", "2024-01-02"])
def test_names_stay_as_written(tmp_path, name):
    recipe = load(tmp_path, GOOD.replace("test", name).replace("pets", name))
    assert recipe.settings.name == recipe.tasks[0].source == name
    assert list(recipe.sources) == [name]


def test_paths_are_relative_to_the_recipe(tmp_path):
    assert load(tmp_path, GOOD).sources["pets"].root == tmp_path / "photos/pets"


def test_the_default_recipe_is_the_local_file_and_else_the_demo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert find_recipe(None).path == bundled_recipes()["demo"]
    (tmp_path / "m4forge.yaml").write_text(GOOD)
    assert find_recipe(None).path.resolve() == tmp_path / "m4forge.yaml"
    with pytest.raises(InputError, match="Did you mean 'm4bench-v2'"):
        find_recipe("m4bench")


def test_the_shipped_schemas_are_current():
    """If this fails, run `python -m m4forge.pipeline.json_schemas`."""
    for name, schema in generate_schemas().items():
        assert json.loads(schema_path(name).read_text()) == json.loads(json.dumps(schema))


@pytest.mark.slow
def test_the_recipe_schema_takes_the_bundled_recipes_and_refuses_a_typo():
    schema = json.loads(schema_path("recipe").read_text())
    for path in bundled_recipes().values():
        jsonschema.validate(yaml.safe_load(path.read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(GOOD.replace("root", "annotations")), schema)
