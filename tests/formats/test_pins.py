"""Whatever is stored or sent keeps its tag and its fields, however its class is renamed."""

import pytest
from attrs import frozen, make_class

from autodev.codec import stored
from tests.formats.pin import current, pinned
from tests.formats.shapes import breaks, shape

CURRENT = current()


@pytest.mark.parametrize("name", CURRENT)
def test_nothing_that_is_pinned_has_changed(name):
    is_read = name != "results"
    problems = {
        tag: breaks(facts, CURRENT[name][tag], is_read=is_read) if tag in CURRENT[name] else "gone"
        for tag, facts in pinned(name).items()
    }
    assert problems and not {tag: found for tag, found in problems.items() if found}


@pytest.mark.parametrize("name", CURRENT)
def test_everything_is_pinned(name):
    pins = pinned(name)
    unpinned = [tag for tag, facts in CURRENT[name].items() if tag not in pins or facts - pins[tag]]
    assert not unpinned, "run `python -m tests.formats.pin`"


def test_two_classes_cannot_share_a_tag():
    with pytest.raises(AssertionError, match="RunState"):
        stored("RunState")(make_class("Another", []))


def test_a_renamed_class_passes_and_a_renamed_or_newly_required_field_does_not():
    @frozen
    class Before:
        some_text: str

    @frozen
    class Renamed:
        some_text: str
        extra: int = 0

    @frozen
    class Reshaped:
        text: str

    assert breaks(shape(Before), shape(Renamed), is_read=True) == []
    assert breaks(shape(Before), shape(Reshaped), is_read=True) == [
        "lost someText: str",
        "now text: required",
    ]
