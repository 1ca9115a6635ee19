"""What a phone gets, from a real ntfy server."""

import pytest

from autodev.machine.ports import MachineSettings, Notification
from autodev.platforms.sender import post
from tests.real.ntfy import ntfy as ntfy

pytestmark = [pytest.mark.real, pytest.mark.anyio]


async def delivered(topic, title="AutoDev · app", message="Done."):
    notification = Notification(id=1, kind="finished", title=title, message=message, project="app")
    await post(MachineSettings(notify_url=topic.url), notification)
    [received] = topic.messages()
    return received


@pytest.mark.parametrize(
    "project",
    ["專案", "two\r\nPriority: 5", "=?UTF-8?B?eA==?=", "🌙" * 60],
    ids=["Chinese", "newline", "looks encoded", "long"],
)
async def test_a_title_arrives_intact(ntfy, project):
    received = await delivered(ntfy, title=f"AutoDev · {project}")
    assert received["title"] == f"AutoDev · {project}"
    assert received["tags"] == ["white_check_mark"]
    assert "priority" not in received


@pytest.mark.parametrize(
    "message", ["問題\n\nRun `autodev inbox`.", "x" * 4095], ids=["lines", "longest"]
)
async def test_a_body_that_fits_arrives_intact(ntfy, message):
    assert (await delivered(ntfy, message=message))["message"] == message


async def test_a_longer_body_arrives_as_text_with_whole_characters(ntfy):
    received = await delivered(ntfy, message="x" + "專" * 5000)
    assert received["message"] == "x" + "專" * 1364
    assert "attachment" not in received


async def test_polling_is_never_rate_limited(ntfy):
    assert not any(ntfy.messages() for _ in range(100))
