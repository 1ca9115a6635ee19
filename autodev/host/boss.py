"""`/boss ...` in a message to the main tower. These are commands, and no model sees them."""

from autodev.desk.answers import Verb
from autodev.errors import BadInput
from autodev.host import commands as c

_VERBS: dict[str, Verb] = {
    "done": "done",
    "choose": "choose",
    "decline": "decline",
    "answer": "answer",
}
_USAGE = (
    "The commands are `/boss auto [on|confirm|off|report]` and "
    "`/boss memory done|choose|answer|decline W3 [TEXT]`."
)


def is_command(text: str) -> bool:
    return isinstance(text, str) and text.lower().split(maxsplit=1)[:1] == ["/boss"]


async def run_command(host: c.HostApi, said: c.TowerSay) -> c.Reply:
    typed = said.text.split(maxsplit=4)
    text, morning = "", None
    match [word.lower() for word in typed[1:4]]:
        case ["auto"]:
            pass
        case ["auto", "on"]:  # typed commands still confirm
            await host.execute(c.DraftAutoMode(said.given))
        case ["auto", "confirm"]:
            await host.execute(c.AutoConfirm(said.given))
        case ["auto", "off"]:
            morning = await host.execute(c.AutoOff())
        case ["auto", "report"]:
            morning = await host.execute(c.GetMorningList())
        case ["memory", verb, id] if verb in _VERBS:
            wait = await host.execute(c.Answer(id=id, verb=_VERBS[verb], text="".join(typed[4:])))
            text = f"{wait.id} is {wait.state}."
        case _:
            raise BadInput(_USAGE)
    auto = await host.execute(c.GetAutoMode())
    return c.Reply(text=text or f"Auto mode is {auto.mode}.", auto=auto, morning=morning)
