"""Only type-checked. Strict mypy reports an `ignore` that has no error to ignore."""

from typing import assert_type

from attrs import frozen

from actors import Actor, Question, Ref, System


@frozen
class Add:
    amount: int


@frozen
class Total(Question[int]):
    pass


@frozen
class Name(Question[str]):
    pass


class Counter(Actor[Add | Total]):
    async def receive(self, message: Add | Total) -> int:
        self.tell_after(1, Name())  # type: ignore[arg-type]
        return 0


async def use(system: System) -> None:
    counter = system.spawn(Counter, "counter")
    assert_type(counter, Ref[Add | Total])
    assert_type(await counter.ask(Total()), int)
    counter.tell(Add(1))

    counter.tell(Name())  # type: ignore[arg-type]
    await counter.ask(Name())  # type: ignore[arg-type]
    await counter.ask(Add(1))  # type: ignore[arg-type]

    narrower: Ref[Add] = counter
    narrower.tell(Total())  # type: ignore[arg-type]
    _wider: Ref[Add | Name] = counter  # type: ignore[assignment]
