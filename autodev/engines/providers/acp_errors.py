"""What a JSON-RPC error from an agent means. The protocol has no code for a usage limit."""

import re

from attrs import evolve

from autodev.engines.provider import Failed, Limited
from autodev.engines.providers.diagnosis import (
    Advice,
    Diagnosis,
    Lost,
    brief,
    diagnose,
    limit_in,
    unusable,
)
from autodev.engines.providers.loose_json import Json
from autodev.engines.providers.resets import Moment

_LOGIN_CODES = (-32000, 401)

# Google's wording, which differs from other makers' and sometimes means something else.
_RETRY_NOTICE = re.compile(r"^Attempt \d+ failed.*", re.M)
_PASSING = re.compile(r"please retry in [\d.]+m?s\b|no capacity available|per minute", re.I)
_QUOTA = re.compile(
    r"exhausted your (?:capacity|daily quota)|quota exceeded for|gemini-api/docs/rate-limits", re.I
)
_ONE_MODEL = re.compile(r"on this model|(?:for|daily|metric|model:) '?gemini[ -]\d", re.I)
_BAD_KEY = re.compile(r"api key (?:not valid|expired)|api_key_invalid", re.I)
_NO_MODEL = re.compile(r"is not found for api version|requested entity was not found", re.I)
_TOO_LONG = re.compile(r"input token count.{0,40}exceeds the maximum", re.I)


def diagnose_error(error: Json, moment: Moment, advice: Advice) -> Diagnosis:
    data = error["data"]
    parts = error["message"], data, data["details"], data["message"]
    text = ": ".join(part.text for part in parts if part.text) or "The agent reported an error."
    said = _read(without_retries(text), moment, advice)
    if not isinstance(said, Failed):
        return said
    # Some agents use the code for logging in as a catch-all, so it needs words to bear it out.
    if error["code"].among(*_LOGIN_CODES) and re.search(r"auth|key|log ?in|credential", text, re.I):
        return unusable(text, advice.login)
    return Failed(brief(text))


def without_retries(log: str) -> str:
    """A notice that the agent will try again quotes an error that did not end the turn."""
    return _RETRY_NOTICE.sub("", log)


def _read(text: str, moment: Moment, advice: Advice) -> Diagnosis:
    if _PASSING.search(text):
        return Failed(brief(text))
    if _BAD_KEY.search(text):
        return unusable(text, advice.login)
    if _NO_MODEL.search(text):
        return unusable(text, advice.model)
    if _TOO_LONG.search(text):
        return Lost(brief(text))
    said = limit_in(text, moment) if _QUOTA.search(text) else diagnose(text, moment, advice)
    if isinstance(said, Limited) and _ONE_MODEL.search(text):
        return evolve(said, model_only=True)
    return said
