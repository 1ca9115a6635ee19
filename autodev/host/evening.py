"""The user's commands to auto mode, the main tower and the memory."""

from pathlib import Path
from typing import Literal, assert_never

from actors import Clock, Ref
from autodev.desk.desk import CatchUp
from autodev.errors import AutoDevError
from autodev.home import Home
from autodev.host import commands as c
from autodev.host.host import FindCrew
from autodev.host.terms import read_tower_terms
from autodev.host.texts import check_text
from autodev.night import main_tower
from autodev.night.auto import Auto, Turn, switch_of
from autodev.night.crew import Crew
from autodev.night.morning import Morning, morning
from autodev.runs.board import MAX_POST_CHARS
from autodev.runs.services import Services
from autodev.towers import memory
from autodev.towers.attendant import ENV
from autodev.towers.purse import Equip, funds_of

REPLY_PATIENCE_S = 6 * 3600
"""Longer than any queue of turns can take; the caller may leave sooner."""

AutoCommand = c.AutoLook | c.AutoDraft | c.AutoConfirm | c.AutoOn | c.AutoOff | c.AutoReport
TowerCommand = c.TowerLook | c.TowerOpen | c.TowerClose | c.TowerSay
MemoryCommand = c.Recall | c.Remember | c.ConfirmEntry | c.Forget
EveningCommand = AutoCommand | TowerCommand | MemoryCommand


class Evening:
    def __init__(
        self, services: Services, host: Ref[FindCrew], home: Home | None, clock: Clock
    ) -> None:
        self._services = services
        self._journal = services.journal
        self._host = host
        self._home = home
        self._clock = clock

    async def carry_out(self, command: EveningCommand) -> object:
        crew = await self._host.ask(FindCrew())
        match command:
            case c.AutoLook():
                return await self._auto()
            case c.AutoDraft(given):
                return await self._turn(crew, "drafted", given)
            case c.AutoConfirm(given):
                return await self._turn(crew, "confirmed", given)
            case c.AutoOn(given):
                return await self._turn(crew, "on", given)
            case c.AutoOff():
                await crew.auto.ask(Turn("off"))
                return await self._morning(crew)
            case c.AutoReport():
                return await self._morning(crew)
            case c.TowerLook():
                return await self._tower()
            case c.TowerOpen(given):
                await self._equip(crew, given)
                await crew.main_tower.ask(main_tower.Open())
                return await self._tower()
            case c.TowerClose():
                await crew.main_tower.ask(main_tower.Close())
                return await self._tower()
            case c.TowerSay():
                return await self._say(crew, command)
            case c.Recall(project):
                entries = await memory.recall(self._journal)
                return entries.of(await self._root(project)) if project else list(entries.all)
            case c.Remember(text, project):
                check_text("instruction", text, memory.MAX_ENTRY_CHARS)
                note = memory.Note(text, await self._root(project), confirmed=True)
                return await crew.station.memory.ask(note)
            case c.ConfirmEntry(id):
                return await crew.station.memory.ask(memory.Confirm(id))
            case c.Forget(id):
                return await crew.station.memory.ask(memory.Forget(id))
            case _:
                assert_never(command)

    async def _turn(
        self, crew: Crew, to: Literal["drafted", "confirmed", "on"], given: c.TowerGiven
    ) -> Auto:
        await self._equip(crew, given)
        auto = await crew.auto.ask(Turn(to))
        await self._catch_up(crew)
        return auto

    async def _say(self, crew: Crew, said: c.TowerSay) -> c.Reply:
        check_text("message", said.text, MAX_POST_CHARS)
        await self._equip(crew, said.given)
        before, known = await self._auto(), (await memory.recall(self._journal)).instructions
        heard = await crew.main_tower.ask(main_tower.Say(said.text, await self._root(said.project)))
        exchange = await crew.main_tower.ask(
            main_tower.AwaitReply(heard.id), timeout_s=REPLY_PATIENCE_S
        )
        assert exchange
        auto, entries = await self._auto(), (await memory.recall(self._journal)).all
        woke = before.mode == "on" and auto.mode != "on"
        if exchange.failure and not woke:
            other = "off" if auto.mode == "on" else "on"
            raise AutoDevError(f"{exchange.failure}\n`autodev auto {other}` works without it.")
        return c.Reply(
            text=exchange.reply or exchange.failure or "",
            refusals=exchange.refusals,
            auto=auto,
            to_confirm=tuple(e for e in entries if not e.confirmed and int(e.id[1:]) > known),
            morning=await self._morning(crew) if woke else None,
        )

    async def _equip(self, crew: Crew, given: c.TowerGiven) -> None:
        """The towers take their terms only from the user, so no agent can raise their cap."""
        services = self._services
        env = given.env or services.run_envs.get(ENV) or services.host_env
        terms = await read_tower_terms(self._home, services.providers, given.tower, env)
        services.run_envs[ENV] = env
        await crew.station.purse.ask(Equip(terms))

    async def _morning(self, crew: Crew) -> Morning:
        await self._catch_up(crew)
        return await morning(self._journal, crew.station.lookout, self._clock())

    async def _catch_up(self, crew: Crew) -> None:
        await (await self._services.desk()).ask(CatchUp())
        await crew.main_tower.ask(CatchUp())

    async def _auto(self) -> Auto:
        return (await switch_of(self._journal)).seen(self._clock())

    async def _tower(self) -> c.TowerStatus:
        tower = await main_tower.main_tower_of(self._journal)
        funds = await funds_of(self._journal)
        return c.TowerStatus(
            open=tower.open,
            working_on=tower.turn.engine.label if tower.turn else None,
            held_up=tower.held_up.why if tower.held_up and tower.vigil.notice_waits else None,
            terms=funds.terms,
            spend_usd=funds.usd,
            chat=tower.chat,
        )

    async def _root(self, project: str | None) -> str | None:
        return str(await self._services.repositories.root(Path(project))) if project else None
