import pytest

from m4forge.llm import batches, pacing


@pytest.fixture(autouse=True)
def _no_keys_and_no_waiting(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    monkeypatch.setattr(pacing, "FIRST_BACKOFF_SECONDS", 0.001)
    monkeypatch.setattr(batches, "FIRST_POLL_SECONDS", 0.001)
