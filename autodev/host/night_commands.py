"""The user's commands to auto mode, the main tower and the memory."""

from pathlib import Path
from typing import Literal, assert_never

from actors import Clock, Ref
from autodev.desk.desk import Flush
from autodev.errors import AutoDevError
from autodev.home import Home
from autodev.host import commands as c
from autodev.host.host import FindNightActors
from autodev.host.run_config import read_tower_config
from autodev.host.texts import check_text
from autodev.night import main_tower
from autodev.night.auto import Auto, SetMode, auto_mode_of
from autodev.night.morning import Morning, morning
from autodev.night.wiring import NightActors
from autodev.runs.board.state import MAX_POST_CHARS
from autodev.runs.services import Services
from autodev.towers import memory
from autodev.towers.budget import GetTowerEnv, SetTowerConfig, budget_of

REPLY_PATIENCE_S = 6 * 3600
"""Longer than any queue of turns can take; the caller may leave sooner."""

AutoCommand = c.GetAutoMode | c.AutoDraft | c.AutoConfirm | c.AutoOn | c.AutoOff | c.AutoReport
TowerCommand = c.GetTower | c.TowerOpen | c.TowerClose | c.TowerSay
MemoryCommand = c.ListMemory | c.Remember | c.ConfirmEntry | c.Forget
NightCommand = AutoCommand | TowerCommand | MemoryCommand


class NightCommands:
    def __init__(
        self, services: Services, host: Ref[FindNightActors], home: Home | None, clock: Clock
    ) -> None:
        self._services = services
        self._journal = services.journal
        self._host = host
        self._home = home
        self._clock = clock

    async def carry_out(self, command: NightCommand) -> object:
        night = await self._host.ask(FindNightActors())
        match command:
            case c.GetAutoMode():
                return await self._auto()
            case c.AutoDraft(given):
                return await self._turn(night, "drafted", given)
            case c.AutoConfirm(given):
                return await self._turn(night, "confirmed", given)
            case c.AutoOn(given):
                return await self._turn(night, "on", given)
            case c.AutoOff():
                await night.auto.ask(SetMode("off"))
                return await self._morning(night)
            case c.AutoReport():
                return await self._morning(night)
            case c.GetTower():
                return await self._tower()
            case c.TowerOpen(given):
                await self._equip(night, given)
                await night.main_tower.ask(main_tower.OpenMainTower())
                return await self._tower()
            case c.TowerClose():
                await night.main_tower.ask(main_tower.CloseMainTower())
                return await self._tower()
            case c.TowerSay():
                return await self._say(night, command)
            case c.ListMemory(project):
                entries = await memory.memory_of(self._journal)
                return entries.of(await self._root(project)) if project else list(entries.all)
            case c.Remember(text, project):
                check_text("instruction", text, memory.MAX_ENTRY_CHARS)
                note = memory.AddInstruction(text, await self._root(project), confirmed=True)
                return await night.towers.memory.ask(note)
            case c.ConfirmEntry(id):
                return await night.towers.memory.ask(memory.ConfirmEntry(id))
            case c.Forget(id):
                return await night.towers.memory.ask(memory.ForgetEntry(id))
            case _:
                assert_never(command)

    async def _turn(
        self, night: NightActors, to: Literal["drafted", "confirmed", "on"], given: c.TowerOverrides
    ) -> Auto:
        await self._equip(night, given)
        auto = await night.auto.ask(SetMode(to))
        await self._catch_up(night)
        return auto

    async def _say(self, night: NightActors, said: c.TowerSay) -> c.Reply:
        check_text("message", said.text, MAX_POST_CHARS)
        await self._equip(night, said.given)
        before, known = await self._auto(), (await memory.memory_of(self._journal)).instructions
        heard = await night.main_tower.ask(
            main_tower.UserMessage(said.text, await self._root(said.project))
        )
        exchange = await night.main_tower.ask(
            main_tower.AwaitReply(heard.id), timeout_s=REPLY_PATIENCE_S
        )
        assert exchange
        auto, entries = await self._auto(), (await memory.memory_of(self._journal)).all
        woke = before.mode == "on" and auto.mode != "on"
        if exchange.failure and not woke:
            other = "off" if auto.mode == "on" else "on"
            raise AutoDevError(f"{exchange.failure}\n`autodev auto {other}` works without it.")
        return c.Reply(
            text=exchange.reply or exchange.failure or "",
            refusals=exchange.refusals,
            auto=auto,
            to_confirm=tuple(e for e in entries if not e.confirmed and int(e.id[1:]) > known),
            morning=await self._morning(night) if woke else None,
        )

    async def _equip(self, night: NightActors, given: c.TowerOverrides) -> None:
        """The towers take their terms only from the user, so no agent can raise their cap."""
        services = self._services
        env = given.env or await night.towers.budget.ask(GetTowerEnv()) or services.host_env
        terms = await read_tower_config(self._home, services.providers, given.tower, env)
        await night.towers.budget.ask(SetTowerConfig(terms, env))

    async def _morning(self, night: NightActors) -> Morning:
        await self._catch_up(night)
        return await morning(self._journal, night.towers.run_reader, self._clock())

    async def _catch_up(self, night: NightActors) -> None:
        await (await self._services.desk()).ask(Flush())
        await night.main_tower.ask(Flush())

    async def _auto(self) -> Auto:
        return (await auto_mode_of(self._journal)).seen(self._clock())

    async def _tower(self) -> c.TowerStatus:
        tower = await main_tower.main_tower_of(self._journal)
        funds = await budget_of(self._journal)
        return c.TowerStatus(
            open=tower.open,
            working_on=tower.turn.engine.label if tower.turn else None,
            held_up=tower.delay.why if tower.delay and tower.notices.notice_waits else None,
            terms=funds.config,
            spend_usd=funds.usd,
            chat=tower.chat,
        )

    async def _root(self, project: str | None) -> str | None:
        return str(await self._services.repositories.root(Path(project))) if project else None
