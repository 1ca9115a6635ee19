"""A desk that, at night, turns urgent questions away and keeps notes for the morning."""

import asyncio

from attrs import frozen

from actors import Actor, Deliver, Question, Reject, Rejected, Shelve, System, Verdict


@frozen
class Urgent(Question[str]):
    text: str


@frozen
class Note:
    text: str


@frozen
class SetNight(Question[None]):
    on: bool


Message = Urgent | Note | SetNight


def at_night(message: Message) -> Verdict:
    match message:
        case Urgent():
            return Reject("asleep until morning")
        case Note():
            return Shelve()
        case SetNight():
            return Deliver()


class Desk(Actor[Message]):
    async def receive(self, message: Message) -> str | None:
        match message:
            case Urgent():
                return "yes"
            case Note(text):
                print(f"read: {text}")
            case SetNight(on):
                print("good night" if on else "good morning")
                self.mailbox.set_policy(at_night if on else None)
        return None


async def main() -> None:
    async with System() as system:
        desk = system.spawn(Desk, "desk")

        await desk.ask(SetNight(on=True))
        desk.tell(Note("the tests pass"))
        try:
            await desk.ask(Urgent("May I deploy?"))
        except Rejected as rejection:
            print(f"rejected: {rejection.why}")

        await desk.ask(SetNight(on=False))
        print(f"answered: {await desk.ask(Urgent('May I deploy?'))}")


if __name__ == "__main__":
    asyncio.run(main())
