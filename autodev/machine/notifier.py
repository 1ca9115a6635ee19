"""The actor that notifies the user of each event once. It subscribes to events; no run calls it.

A notification is POSTed if an address is set. Otherwise, or if that fails, the first editor or
panel to claim it shows it. It is stored as "sending" before the POST, so a host that dies during
one never sends it again: a message may be missed, but is not repeated.
"""

from collections.abc import Mapping
from functools import partial
from typing import Literal, assert_never

import anyio
from attrs import Factory, evolve, frozen

from actors import Question, Ref, Shelve, Verdict
from autodev import events
from autodev.codec import stored
from autodev.errors import AutoDevError
from autodev.events import Event
from autodev.machine.announcements import ANNOUNCED, announcement, title
from autodev.machine.ports import MachinePorts, MachineSettings, Notification, Sender
from autodev.runs.state import RunState
from autodev.store.durable import DELIVER, DurableActor
from autodev.store.journal import Journal
from autodev.store.step import Step

NOTIFIER = "notifier"
EVENTS = (*ANNOUNCED, events.AutoOn, events.AutoOff)
POST_DEADLINE_S = 5
TRIES = 2
KEPT_NOTIFICATIONS = 200

Stage = Literal["unclaimed", "sending", "sent", "claimed"]


@frozen
class NotificationRecord:
    notification: Notification
    run: str | None
    stage: Stage


@stored("Notices")
@frozen
class NotifierState:
    by_id: Mapping[int, NotificationRecord] = Factory(dict)
    away: bool = False


@frozen
class ClaimNotification(Question[Notification | None]):
    """From an editor or the panel. Answered with what to show, if the claim is the first."""

    id: int


@frozen
class ReleaseNotification(Question[None]):
    id: int


@frozen
class LogTestResult(Question[None]):
    """Puts the outcome of `notify test` in the log."""

    event: events.EventData


@frozen
class AwaitSent(Question[None]):
    """Shelved until nothing is being sent."""


@frozen
class _SendFinished:
    id: int
    failure: str | None
    surely_unsent: bool = True


NotifierMessage = (
    Event | ClaimNotification | ReleaseNotification | LogTestResult | AwaitSent | _SendFinished
)


async def send(sender: Sender, settings: MachineSettings, notification: Notification) -> str | None:
    """Returns why it failed, if it did."""
    failure = None
    for _ in range(TRIES):
        try:
            with anyio.fail_after(POST_DEADLINE_S):
                await sender(settings, notification)
        except TimeoutError:
            failure = f"The receiver did not answer within {POST_DEADLINE_S} seconds."
        except AutoDevError as error:
            failure = str(error)
        else:
            return None
    return failure


async def send_test(
    machine: MachinePorts, notifier: Ref[LogTestResult], project: str | None
) -> None:
    settings = machine.settings(project, {})
    if not settings.notify_url:
        await notifier.ask(LogTestResult(events.NotifyOff(0, "test", None)))
        raise AutoDevError("No address is set; give one with `autodev config set notify.url URL`.")
    test = Notification(
        id=0, kind="test", title=title(project), message="This is a test.", project=project or ""
    )
    failure = await send(machine.sender, settings, test)
    await notifier.ask(LogTestResult(_outcome(test, failure)))
    if failure:
        raise AutoDevError(f"The notification was not sent. {failure}")


class Notifier(DurableActor[NotifierState, NotifierMessage]):
    def __init__(self, journal: Journal, machine: MachinePorts) -> None:
        super().__init__(journal, NOTIFIER, NotifierState())
        self._machine = machine
        self._to_post: dict[int, MachineSettings] = {}
        self._unrecorded: dict[int, _SendFinished] = {}

    async def started(self) -> None:
        await super().started()
        for id in self._sending():
            await self.receive(
                _SendFinished(id, "The host died while sending it.", surely_unsent=False)
            )

    async def stopped(self) -> None:
        await super().stopped()
        for posted in list(self._unrecorded.values()):
            with anyio.move_on_after(0):
                await self.receive(posted)

    def mailbox_policy(self, message: NotifierMessage) -> Verdict:
        return Shelve() if isinstance(message, AwaitSent) and self._sending() else DELIVER

    async def decide(self, step: Step[NotifierState], message: NotifierMessage) -> object:
        match message:
            case Event(data=events.AutoOn() | events.AutoOff() as change):
                step.update(away=isinstance(change, events.AutoOn))
            case Event():
                await self._announce(step, message)
            case _SendFinished(id, failure, surely_unsent):
                self._unrecorded.pop(id, None)
                _move(step, id, "sending", "unclaimed" if failure and surely_unsent else "sent")
                record = step.state.by_id[id]
                step.emit(_outcome(record.notification, failure), record.run)
            case ClaimNotification(id):
                return _move(step, id, "unclaimed", "claimed")
            case ReleaseNotification(id):
                _move(step, id, "claimed", "unclaimed")
            case LogTestResult(event):
                step.emit(event)
            case AwaitSent():
                pass
            case _:
                assert_never(message)
        return None

    def reconcile(self) -> None:
        for id in self._sending():
            if settings := self._to_post.pop(id, None):
                self.start_job(partial(self._post, settings, self.state.by_id[id].notification))

    async def _announce(self, step: Step[NotifierState], event: Event) -> None:
        run = await self._journal.state(event.run or "", RunState)
        if not run:
            return
        if not (
            notification := await announcement(self._journal, event, run, away=step.state.away)
        ):
            return
        settings = self._machine.settings(run.project, {})
        stage: Stage = "sending" if settings.notify_url else "unclaimed"
        records = step.state.by_id
        recent = list(records)[-KEPT_NOTIFICATIONS:]
        kept = {id: it for id, it in records.items() if id >= recent[0] or it.stage == "sending"}
        step.update(by_id={**kept, event.seq: NotificationRecord(notification, run.id, stage)})
        if settings.notify_url:
            self._to_post[event.seq] = settings
        else:
            step.emit(events.NotifyOff(event.seq, notification.kind, None), run.id)

    async def _post(self, settings: MachineSettings, notification: Notification) -> _SendFinished:
        # Shielded, so that the user is told even if an app exits as soon as its run completes.
        with anyio.CancelScope(shield=True):
            failure = await send(self._machine.sender, settings, notification)
        posted = self._unrecorded[notification.id] = _SendFinished(notification.id, failure)
        return posted

    def _sending(self) -> list[int]:
        return [id for id, record in self.state.by_id.items() if record.stage == "sending"]


def _move(step: Step[NotifierState], id: int, before: Stage, after: Stage) -> Notification | None:
    """Change the stage and return the notification, but only if it is at `before`."""
    record = step.state.by_id.get(id)
    if not record or record.stage != before:
        return None
    step.update(by_id={**step.state.by_id, id: evolve(record, stage=after)})
    return record.notification


def _outcome(notification: Notification, failure: str | None) -> events.EventData:
    kind = events.NotifyFailed if failure else events.NotifySent
    return kind(notification.id, notification.kind, failure)
