"""From a scenario's JSON to a `Scenario`, or to an error that names the field."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import time
from typing import Any

from autodev.config.fields import Fields
from autodev.config.keys import KEYS
from autodev.config.load import load_config
from autodev.config.team import EngineSpec
from autodev.config.team_files import parse_team
from autodev.config.values import (
    BOOLEAN,
    COUNT,
    DOLLARS,
    TEXT,
    InvalidValue,
    Kind,
    choice,
    describe,
    not_negative,
    positive,
)
from autodev.errors import BadInput
from autodev.host.run_config import machine_settings
from autodev.sim.scenario import GIT, NOTIFY, PROVIDERS, Act, Action, Outage, Scenario, names_of

MAX_HOURS = 24 * 30
DAY_MIN = 24 * 60


def _time_of_day(value: object) -> time | None:
    with suppress(ValueError):
        hour, minute = map(int, str(value).split(":"))
        return time(hour, minute)
    return None


def _up_to(most: float, fit: Any) -> Any:
    return lambda value: number if (number := fit(value)) is not None and number <= most else None


_HOURS: Kind[float] = Kind(f"above 0 and at most {MAX_HOURS}", _up_to(MAX_HOURS, positive))
_AMOUNT: Kind[float] = Kind("a number from 0 to 1,000,000", _up_to(1e6, not_negative))
_TASKS: Kind[int] = Kind("a whole number from 1 to 200", _up_to(200, COUNT.fit))
_TIME = Kind('a time of day, such as "01:00"', _time_of_day)
_OBJECT: Kind[Any] = Kind("an object in braces", lambda v: v if isinstance(v, Mapping) else None)
_LIST: Kind[Any] = Kind(
    "a list with something in it", lambda v: v if isinstance(v, list | tuple) and v else None
)
_FAULTS = ("limit", "crash", "hang", "auth")
_ASKING = ("ask", "confirm", "card", "gate", "propose")
_STEP = choice("work", "nothing", "done", "break", "plan", "wait", *_ASKING, *_FAULTS)
_VERDICT = choice("met", "gap", "nothing", *_FAULTS)
_TOWER_STEP = choice("ok", "act", "overreach", *_FAULTS)
_COMMANDS = ("start", "say", "pause", "stop", "approve", "deny", "answer", "restore")
_AT_NIGHT = (
    "auto on",
    "auto confirm",
    "auto off",
    "tower open",
    "tower close",
    "tower say",
    "remember",
)
_EVENTS = ("kill", "sleep", "input", "other run")
_ACTION = choice(*_COMMANDS, *_AT_NIGHT, *_EVENTS)
_SAYINGS = {
    "say": "Keep going.",
    "answer": "yes",
    "tower say": "How is it going?",
    "remember": "Say yes.",
}
_SCENARIO_FIELDS = (
    *("about", "hours", "startsAt", "config", "team", "engines", "auditor", "outages"),
    *("mainTower", "tower", "towerMaxSpendUsd", "checkMinutes", "phone", "idleKnown", "user"),
)
_ACTION_FIELDS = (
    *("at", "atMin", "do", "text", "minutes", "config"),
    *("atCommit", "commitLost", "wait", "checkpoint"),
)
_OUTAGE_FIELDS = ("engine", "do", "at", "atMin", "minutes", "resetMin")
_ACT_FIELDS = ("do", "minutes", "usd", "times", "resetMin", "modelOnly", "tasks")


def parse_scenario(content: object) -> Scenario:
    """Raises `InvalidValue`, naming the field."""
    fields = Fields(content, _SCENARIO_FIELDS)
    starts_at = fields.optional("startsAt", _TIME) or time(22)
    written = _config(fields) or {}
    config = load_config(None, None, {}, written)
    lone = {
        "name": "dev",
        "provider": config.settings.provider or "claude",
        "model": config.settings.model,
    }
    team = fields.optional("team", _LIST) or [lone]
    hours = fields.optional("hours", _HOURS) or 10
    chains = tuple(_engines(team))
    actions = fields.objects("user", _ACTION_FIELDS)
    outages = fields.objects("outages", _OUTAGE_FIELDS)
    return Scenario(
        hours=hours,
        starts_at=starts_at,
        config={
            name: entry.value
            for name, entry in config.in_force.items()
            if entry.source == "override" and KEYS[name].scope == "project"
        }
        | ({} if "verifyCommand" in written else {"verifyCommand": "check"}),
        machine=machine_settings(config),
        phone=fields.optional("phone", BOOLEAN) or False,
        idle_known=fields.optional("idleKnown", BOOLEAN) is not False,
        team=tuple(team),
        chains=chains,
        engines=dict(_scripts(fields.optional("engines", _OBJECT) or {}, chains)),
        auditor=_acts(fields.optional("auditor", _LIST) or ["met"], "auditor", _VERDICT),
        main_tower=_acts(fields.optional("mainTower", _LIST) or ["ok"], "mainTower", _TOWER_STEP),
        tower=_acts(fields.optional("tower", _LIST) or ["act"], "tower", _TOWER_STEP),
        tower_cap_usd=fields.optional("towerMaxSpendUsd", DOLLARS),
        outages=tuple(_outage(outage, starts_at, chains) for outage in outages),
        check_min=fields.optional("checkMinutes", _AMOUNT) or 0,
        user=tuple(sorted((_action(a, starts_at) for a in actions), key=lambda a: a.at_min)),
    )


def _engines(team: Any) -> Iterator[EngineSpec]:
    try:
        mates = parse_team(team)
    except BadInput as error:
        raise InvalidValue(str(error).removeprefix("Fix ").removesuffix(".")) from None
    for place, mate in enumerate(mates):
        for engine in mate.chain:
            if engine.provider not in PROVIDERS:
                known, found = ", ".join(PROVIDERS), describe(engine.provider)
                raise InvalidValue(
                    f"team[{place}] has the provider {found}, which is not one of {known}"
                )
            yield engine


def _config(fields: Fields) -> Mapping[str, Any] | None:
    config: Mapping[str, Any] | None = fields.optional("config", _OBJECT)
    try:
        load_config(None, None, {}, config or {})
    except BadInput as error:
        cause = str(error).removeprefix("In the config argument, ").rstrip(".?")
        raise InvalidValue(f"in {fields.path('config')}, {cause}") from None
    return config


def _scripts(
    engines: Mapping[str, Any], chains: tuple[EngineSpec, ...]
) -> Iterator[tuple[str, tuple[Act, ...]]]:
    for key, steps in engines.items():
        path = f"engines.{key}"
        if key not in PROVIDERS:
            _engine_name(chains).check(f"the key {path}", key)
        yield key, _acts(_LIST.check(path, steps), path, _STEP, one_model=":" in key)


def _engine_name(chains: tuple[EngineSpec, ...], *others: str) -> Kind[str]:
    names = dict.fromkeys([*(name for engine in chains for name in names_of(engine)), *others])
    return Kind(f"one of {', '.join(names)}", lambda v: str(v) if str(v) in names else None)


def _acts(steps: Any, path: str, kinds: Kind[str], *, one_model: bool = False) -> tuple[Act, ...]:
    def read(place: int, step: object) -> Act:
        if isinstance(step, str):
            return Act(do=kinds.check(f"{path}[{place}]", step), model_only=one_model)
        fields = Fields(step, _ACT_FIELDS, f"{path}[{place}]")
        do, model_only = fields.required("do", kinds), fields.optional("modelOnly", BOOLEAN)
        _only_with(fields, do, resetMin="limit", modelOnly="limit", tasks="plan")
        return Act(
            do=do,
            minutes=fields.optional("minutes", _AMOUNT) or 0,
            usd=fields.optional("usd", _AMOUNT) or 0,
            times=fields.optional("times", COUNT) or 1,
            reset_min=fields.optional("resetMin", _AMOUNT),
            model_only=one_model if model_only is None else model_only,
            tasks=fields.optional("tasks", _TASKS) or 1,
        )

    return tuple(read(place, step) for place, step in enumerate(steps))


def _outage(fields: Fields, starts_at: time, chains: tuple[EngineSpec, ...]) -> Outage:
    from_min, minutes = _minute(fields, starts_at), fields.optional("minutes", _AMOUNT)
    if fields.has("at") and minutes and from_min + minutes > DAY_MIN:
        from_min -= DAY_MIN  # it began before the run did
    minutes = MAX_HOURS * 60 if minutes is None else minutes
    do, promised = fields.required("do", choice(*_FAULTS)), fields.optional("resetMin", _AMOUNT)
    _only_with(fields, do, resetMin="limit")
    return Outage(
        engine=fields.required("engine", _engine_name(chains, GIT, NOTIFY)),
        do=do,
        from_min=from_min,
        to_min=from_min + minutes,
        reset_min=from_min + (minutes if promised is None else promised),
    )


def _action(fields: Fields, starts_at: time) -> Action:
    do = fields.required("do", _ACTION)
    _only_with(fields, do, config="start", atCommit="kill", commitLost="kill", checkpoint="restore")
    _only_with(
        fields, do, text="say, answer, deny, tower say, remember", wait="approve, deny, answer"
    )
    _only_with(fields, do, minutes="sleep, other run")
    return Action(
        at_min=_minute(fields, starts_at),
        do=do,
        text=fields.optional("text", TEXT) or _SAYINGS.get(do, ""),
        minutes=fields.required("minutes", _AMOUNT) if do in ("sleep", "other run") else 0,
        config=_config(fields),
        at_commit=fields.optional("atCommit", COUNT),
        commit_lost=fields.optional("commitLost", BOOLEAN) or False,
        wait=fields.optional("wait", TEXT),
        checkpoint=fields.optional("checkpoint", COUNT) or 1,
    )


def _minute(fields: Fields, starts_at: time) -> float:
    at = fields.optional("at", _TIME)
    if at is None:
        return fields.required("atMin", _AMOUNT)
    if fields.has("atMin"):
        raise InvalidValue(f"{fields.path('at')} and atMin say the same thing; keep one")
    return ((at.hour - starts_at.hour) * 60 + at.minute - starts_at.minute) % DAY_MIN


def _only_with(fields: Fields, do: str, **owners: str) -> None:
    for name, owner in owners.items():
        if fields.has(name) and do not in owner.split(", "):
            raise InvalidValue(f"{fields.path(name)} goes only with {owner}")
