import pytest
from pydantic import ValidationError

from m4forge import InputError
from m4forge.llm.client import Client, Sketch, estimate
from m4forge.schemas.geometry import Size
from m4forge.schemas.llm import LlmSettings
from tests.llm.support import KEY, PRICES


@pytest.mark.parametrize(
    "given",
    [
        {"api_key": KEY},
        {"OPENAI_API_KEY": KEY},
        {"api_key_env": KEY},
        {"base_url": f"https://me:{KEY}@example.invalid/v1"},
        {"base_url": f"https://example.invalid/v1?key={KEY}"},
        {"base_url": KEY},
    ],
)
def test_a_key_in_the_settings_is_refused_and_not_repeated(given):
    with pytest.raises(ValidationError) as raised:
        LlmSettings(model="m", **given)
    assert KEY not in str(raised.value)
    # A recipe's errors show the input of a single field, but not that of a section.
    assert all(isinstance(problem["input"], dict) for problem in raised.value.errors())


def test_a_budget_needs_the_price_of_both_models():
    assert LlmSettings(model="unpriced").budget_usd is None
    with pytest.raises(ValidationError, match=r"price of 'judge'. Add `prices:"):
        LlmSettings(model="m", check_model="judge", budget_usd=1, prices=PRICES)


@pytest.mark.parametrize(
    ("url", "needs_key"),
    [
        (None, True),
        ("https://example.invalid/v1", True),
        ("http://localhost:8000/v1", False),
        ("http://[::1]:8000/v1", False),
        ("http://192.168.1.5/v1", False),
        ("http://gpu-box:8000/v1", False),
    ],
)
def test_only_a_remote_endpoint_needs_a_key(url, needs_key, tmp_path, monkeypatch):
    monkeypatch.delenv("MY_KEY", raising=False)
    client = Client(LlmSettings(model="m", base_url=url, api_key_env="MY_KEY"), tmp_path)
    if needs_key:
        with pytest.raises(InputError, match="MY_KEY"):
            client.require_access()
        monkeypatch.setenv("MY_KEY", KEY)
    client.require_access()
    assert KEY not in repr(client)


def test_a_mangled_key_is_refused_and_not_repeated(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", f"{KEY}\n{KEY}")
    with pytest.raises(InputError, match="line break") as raised:
        Client(LlmSettings(model="m"), tmp_path).require_access()
    assert KEY not in str(raised.value)


def test_an_estimate_prices_tokens_and_halves_them_in_a_batch():
    calls = [Sketch(400, (Size(280, 280),), 10)] * 3
    direct = estimate(LlmSettings(model="m", prices=PRICES), calls)
    assert (direct.calls, direct.input_tokens, direct.output_tokens) == (3, 915, 30)
    assert direct.dollars == 915 + 5 * 30
    batched = estimate(LlmSettings(model="m", prices=PRICES, batch=True), calls)
    assert batched.dollars == direct.dollars / 2
    unpriced = [*calls, Sketch(1, (), 1, "other")]
    assert estimate(LlmSettings(model="m", prices=PRICES), unpriced).dollars is None


def test_a_recipes_price_outranks_the_list_price():
    call = [Sketch(4000, (), 0)]
    listed = estimate(LlmSettings(model="gpt-4o", budget_usd=1), call)
    own = estimate(LlmSettings(model="gpt-4o", prices={"gpt-4o": {"input": 5, "output": 1}}), call)
    assert own.dollars == pytest.approx(2 * listed.dollars)
    assert listed.dollars > 0


@pytest.mark.parametrize(
    ("detail", "patches"), [("low", 361), ("high", 3000), ("original", 10_000), (None, 10_000)]
)
def test_an_estimate_follows_the_detail(detail, patches):
    large, small = (Sketch(0, (Size(side, side),), 0) for side in (2800, 280))
    settings = LlmSettings(model="m", detail=detail)
    assert estimate(settings, [large]).input_tokens == 105 + patches
    assert estimate(settings, [small]).input_tokens == 105 + 100
