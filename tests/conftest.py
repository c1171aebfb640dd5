import os

import pytest

from m4forge.store.workspace import Workspace

# Set before any library reads them: the tests talk to nothing but loopback.
os.environ.update(
    DO_NOT_TRACK="1",
    PREFECT_SERVER_ANALYTICS_ENABLED="false",
    PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY="false",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_UPDATE_DOWNLOAD_COUNTS="0",
    HF_HUB_DISABLE_XET="1",
    HF_HUB_OFFLINE="1",
)


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "workspace")


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The bundled demo, built once. Tests must not change it."""
    from tests.building import build_file

    return build_file("demo", tmp_path_factory.mktemp("demo"))
