"""Every command, flag and public name of the release is still there, and is used the same way."""

import json
from pathlib import Path

import pytest

from tests.upgrade.versions import assert_none, differences

pytestmark = pytest.mark.upgrade

DESCRIBE = Path(__file__).with_name("describe.py")


def test_every_command_and_flag(old, new):
    was, now = (json.loads(version.python(DESCRIBE, "cli")) for version in (old, new))
    assert "--overnight" in was["autodev start"]["options"] and "autodev pair revoke" in was
    assert_none(found for path in was for found in command_breaks(was[path], now.get(path), path))


def command_breaks(old, new, path):
    if not new or old["runsAlone"] > new["runsAlone"]:
        yield f"{path} is gone"
        return
    was, now = (it["options"] | dict(enumerate(it["arguments"])) for it in (old, new))
    yield from differences(was, now, path, ignore={"required", "choices"})
    for name, parameter in now.items():
        earlier = was.get(name, {"required": False, "choices": []})
        if parameter["required"] > earlier["required"]:
            yield f"{path} now requires {name}"
        if lost := set(earlier["choices"]) - set(parameter["choices"]):
            yield f"{path} no longer takes {lost}"


def test_every_public_name_and_all_that_it_leads_to(old, new):
    was, now = (json.loads(version.python(DESCRIBE, "library")) for version in (old, new))
    reached = {key.rpartition(".")[2] for key in was["classes"]}
    assert {"NightShift", "Progress", "Settings", "Blanks", "WatchReport", "Span"} <= reached
    comparison = Comparison(was["classes"], now["classes"])
    assert_none(comparison.members(was["names"], now["names"], ""))


class Comparison:
    """Walks two descriptions side by side. Classes are paired by where they occur, not by name."""

    def __init__(self, old_classes, new_classes):
        self._old = old_classes
        self._new = new_classes
        self._compared = {}

    def members(self, old, new, path):
        for name in old:
            where = f"{path}.{name}".lstrip(".")
            if name not in new:
                yield f"{where} is gone"
            elif old[name].get("async") != new[name].get("async"):
                yield f"{where} is no longer called in the same way"
            else:
                yield from self._type(old[name]["type"], new[name]["type"], where)
                if "parameters" in old[name]:
                    yield from self._call(old[name]["parameters"], new[name]["parameters"], where)

    def _call(self, old, new, path):
        by_name = {it["name"]: it for it in new}
        for place, was in enumerate(old):
            where = f"{path}({was['name']})"
            if not (now := by_name.pop(was["name"], None)):
                yield f"{where} is gone"
                continue
            if now["kind"] not in (was["kind"], "POSITIONAL_OR_KEYWORD") or (
                was["kind"] != "KEYWORD_ONLY" and new.index(now) != place
            ):
                yield f"{where} has moved"
            if was["default"] not in (None, now["default"]):
                yield f"{where} no longer defaults to {was['default']}"
            yield from self._type(was["type"], now["type"], where)
        for name, added in by_name.items():
            if not added["default"] and not added["kind"].startswith("VAR_"):
                yield f"{path} now requires {name}"

    def _type(self, old, new, path):
        if lost := {*old["values"], *old["others"]} - {*new["values"], *new["others"]}:
            yield f"{path} has lost {lost} from its type"
        for key in old["classes"]:
            candidates = [self._class(key, candidate) for candidate in new["classes"]]
            yield from min(candidates, key=len, default=[f"{path} has nothing like {key}"])

    def _class(self, old_key, new_key):
        if (old_key, new_key) not in self._compared:
            self._compared[old_key, new_key] = []  # a class may lead back to itself
            old, new = self._old[old_key], self._new[new_key]
            self._compared[old_key, new_key] = [
                *(f"{old_key} is no longer a {it}" for it in {*old["bases"]} - {*new["bases"]}),
                *(f"{old_key} now requires {it}" for it in {*new["abstract"]} - {*old["abstract"]}),
                *self.members(old["members"], new["members"], old_key),
            ]
        return self._compared[old_key, new_key]
