"""The actors of the night, and who needs whom."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from attrs import frozen

from actors import Actor, Ref
from autodev.events import SWITCHES
from autodev.night.auto import AutoMessage, AutoMode
from autodev.night.main_tower import MAIN_TOWER, MainMessage, MainTower
from autodev.night.watch import WATCH, Watch
from autodev.runs.services import Services
from autodev.store.journal import Journal
from autodev.towers import memory, purse
from autodev.towers.station import Lookout, Station

Spawn = Callable[[Callable[[], Actor[Any]], str], Ref[Any]]


@frozen
class Crew:
    station: Station
    auto: Ref[AutoMessage]
    main_tower: Ref[MainMessage]


def subscribe(journal: Journal) -> None:
    for address in (purse.PURSE, MAIN_TOWER, WATCH):
        journal.subscribe(address, SWITCHES)
    journal.subscribe(memory.MEMORY, memory.EVENTS)


def muster(spawn: Spawn, services: Services, lookout: Lookout, folder: Path) -> Crew:
    journal = services.journal
    station = Station(
        services=services,
        lookout=lookout,
        purse=spawn(partial(purse.Purse, journal), "purse"),
        memory=spawn(partial(memory.Memory, journal), "memory"),
        folder=folder,
    )
    auto = spawn(partial(AutoMode, journal), "auto")
    main = spawn(partial(MainTower, station, auto), "main-tower")
    spawn(partial(Watch, journal, lookout), "watch")
    return Crew(station, auto, main)
