"""Loading a team. A participant that cannot be read is an error: nobody is left out silently."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from autodev.config.files import PROJECT_FOLDER, read_object
from autodev.config.participant import (
    ParticipantFile,
    TowerFile,
    check_name,
    folded,
    parse_participant,
)
from autodev.config.team import AUDITOR, EngineSpec, Teammate
from autodev.config.validator import structure
from autodev.config.values import InvalidValue, describe
from autodev.errors import BadInput

_IGNORED_PREFIXES = (".", "#", "~")  # editors and file managers leave such files behind


def load_team(project: Path) -> tuple[Teammate, ...]:
    return tuple(participant.teammate for participant in load_participants(project).values())


def load_auditor(project: Path) -> tuple[EngineSpec, ...]:
    path = project / PROJECT_FOLDER / "auditor.json"
    with blaming(path):
        if not path.exists() and not path.is_symlink():
            return ()
        return parse_participant(AUDITOR, read_object(path)).chain


def parse_tower(content: Mapping[str, object]) -> tuple[tuple[EngineSpec, ...], float | None]:
    """The towers' chain and their cap, from a participant's object that may have `maxSpendUsd`."""
    tower = structure(content, TowerFile)
    return tower.chain if tower.provider else (), tower.max_spend_usd


def parse_team(items: Sequence[Mapping[str, object]]) -> tuple[Teammate, ...]:
    """A team from participants' objects that each have a `name`, in the order given."""
    if isinstance(items, str | Mapping):
        raise BadInput(f"The team must be a list of participants, not {describe(items)}.")
    team: dict[str, Teammate] = {}
    for position, item in enumerate(items):
        with blaming(f"team[{position}]"):
            if not isinstance(item, Mapping) or "name" not in item:
                raise InvalidValue('it must be an object with a "name" and a "provider"')
            name = check_name(item["name"], taken=team)
            team[name] = parse_participant(name, item).teammate
    return tuple(team.values())


def load_participants(project: Path) -> dict[Path, ParticipantFile]:
    """Each file's participant, in team order."""
    found: dict[Path, ParticipantFile] = {}
    for path in participant_files(project):
        with blaming(path):
            name = check_name(path.stem, taken=[other.stem for other in found])
            found[path] = parse_participant(name, read_object(path))
    return dict(sorted(found.items(), key=lambda entry: _rank(entry[1])))


def team_folder(project: Path) -> Path:
    return project / PROJECT_FOLDER / "team"


def participant_files(project: Path) -> list[Path]:
    folder = team_folder(project)
    with blaming(folder):
        return sorted(
            path
            for path in (folder.iterdir() if folder.exists() or folder.is_symlink() else ())
            if path.suffix.lower() == ".json" and not path.name.startswith(_IGNORED_PREFIXES)
        )


@contextmanager
def blaming(place: Path | str) -> Iterator[None]:
    """Turn a problem with a value or a file into an error that says which file to fix."""
    try:
        yield
    except InvalidValue as problem:
        raise BadInput(f"Fix {place}: {problem}.") from None
    except OSError as error:
        raise BadInput(f"Fix {place}: it cannot be opened: {error.strerror}.") from None


def _rank(participant: ParticipantFile) -> tuple[float, str]:
    order = math.inf if participant.order is None else participant.order
    return order, folded(participant.name)
