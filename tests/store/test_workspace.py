import pytest

from m4forge import InputError
from m4forge.store.workspace import Workspace


@pytest.mark.parametrize("name", ["scratch", "records", "publishing"])
def test_a_users_folder_that_a_build_would_empty_is_refused_untouched(tmp_path, name):
    (notes := tmp_path / name / "notes.txt").parent.mkdir()
    notes.write_text("mine")
    with (
        pytest.raises(InputError, match=f"would empty its '{name}'"),
        Workspace(tmp_path).sole_build(),
    ):
        pass
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [notes]
