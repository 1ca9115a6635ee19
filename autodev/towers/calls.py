"""What the towers' tools become."""

from attrs import frozen


@frozen
class DecideCall:
    wait: str
    answer: str
    basis: str


@frozen
class NudgeCall:
    participant: str
    text: str


@frozen
class AutoCall:
    on: bool


@frozen
class OverviewCall:
    pass


@frozen
class RelayCall:
    project: str
    text: str
    wait: str | None = None
    basis: str | None = None


@frozen
class RememberCall:
    text: str
    project: str | None = None


TowerCall = DecideCall | NudgeCall
MainTowerCall = AutoCall | OverviewCall | RelayCall | RememberCall
