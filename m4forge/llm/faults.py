"""Tells the faults of one request from those that would strike every request."""

import re
from dataclasses import dataclass

import openai

from m4forge.errors import InputError, M4ForgeError
from m4forge.llm.endpoint import Endpoint
from m4forge.llm.pacing import retry_after
from m4forge.llm.request import (
    CONNECTION_FAILED,
    LOST_IN_BATCH,
    NO_QUOTA,
    RATE_LIMITED,
    REJECTED,
    SERVER_FAULT,
    TIMED_OUT,
)

RERUN_CONTINUES = "The replies so far are kept, and a rerun continues from them."

_LONGEST_WAIT_SECONDS = 600
_NO_QUOTA = re.compile(
    r"insufficient_quota|billing_hard_limit|billing_not_active|credit.balance"
    r"|(spend|usage)_limit_(exceeded|reached)"
)
_NO_MODEL = re.compile(
    r"(?i)model_not_found|(invalid|unknown|not a valid) model|model \S+ (does not exist|not found)"
)
_BAD_KEY = re.compile(r"(?i)invalid_api_key|(invalid|incorrect) api key|api key not valid")
_BAD_SETTING = re.compile(r"\b(temperature|reasoning_effort)\b|(?<=image_url\.)detail\b")


@dataclass(frozen=True)
class Fault:
    """Stands in for the SDK's exception, whose text may hold the key."""

    reason: str
    detail: str = ""
    status: int | None = None
    wait: float | None = None

    @property
    def may_pass(self) -> bool:
        return self.reason != REJECTED


def fault_of(error: Exception, endpoint: Endpoint) -> Fault:
    if isinstance(error, openai.APIStatusError):
        detail = endpoint.quote(f"{error.message} ({error.code})" if error.code else error.message)
        status = error.status_code
        reason = reason_for(status, error.response.text)
        return Fault(reason, detail, status, retry_after(error.response.headers))
    cause = type(error.__cause__ or error).__name__
    if isinstance(error, TimeoutError | openai.APITimeoutError) and cause != "ConnectTimeout":
        return Fault(TIMED_OUT, "`timeout` sets how long to wait")
    if isinstance(error, openai.APIConnectionError):
        return Fault(CONNECTION_FAILED, endpoint.quote(f"{cause} {error.__cause__ or ''}"))
    return Fault(SERVER_FAULT, "its reply could not be read", 200)


def reason_for(status: int, said: str) -> str:
    """`said` is the whole error, whose code comes last and may not be in what is quoted of it."""
    if status == 402 or _NO_QUOTA.search(said):
        return NO_QUOTA
    if status < 300:
        return LOST_IN_BATCH
    if status == 429:
        return RATE_LIMITED
    return SERVER_FAULT if status >= 500 or status in (408, 409) else REJECTED


def raise_if_denied(fault: Fault, endpoint: Endpoint) -> None:
    if fault.reason == NO_QUOTA:
        raise M4ForgeError(f"The account at {endpoint.url} has no quota left. {RERUN_CONTINUES}")
    if fault.status in (401, 403) or _BAD_KEY.search(fault.detail):
        raise InputError(
            f"{endpoint.url} refused the key (HTTP {fault.status}). Check the environment "
            f"variable {endpoint.key_variable}, and that the key may use this model."
        )
    if fault.may_pass and fault.wait and fault.wait > _LONGEST_WAIT_SECONDS:
        raise M4ForgeError(
            f"{endpoint.url} asks for a wait of {fault.wait / 60:.0f} minutes. {RERUN_CONTINUES}"
        )


def raise_if_misconfigured(fault: Fault, endpoint: Endpoint, model: str) -> None:
    if fault.status in (404, 405) or _NO_MODEL.search(fault.detail):
        raise InputError(
            f"{endpoint.url} does not serve the model '{model}'. Check the model's name, and "
            f"`base_url`, which usually ends in /v1. The server said: {fault.detail}"
        )
    if fault.reason == REJECTED and "response_format" in fault.detail:
        raise InputError(
            f"{endpoint.url} does not take `response_format`. Set `structured_output: false`. "
            f"The server said: {fault.detail}"
        )
    if fault.reason == REJECTED and (setting := _BAD_SETTING.search(fault.detail)):
        raise InputError(
            f"The model '{model}' does not take this `{setting[0]}`. Change or remove it. "
            f"The server said: {fault.detail}"
        )
