"""A run's report and its requirements."""

from autodev.host.commands.base import Command
from autodev.report.model import Report, RequirementReport

_Requirements = tuple[RequirementReport, ...]


class GetReport(Command[Report], route="report"):
    run: str


class GetReportMarkdown(Command[str], route="reportmarkdown"):
    run: str


class ListRequirements(Command[_Requirements], route="requirements"):
    run: str


class AddRequirement(Command[_Requirements], route="addrequirement"):
    run: str
    text: str
    proof: str | None = None


class SetProof(Command[_Requirements], route="setproof"):
    run: str
    id: int
    proof: str


class DropRequirement(Command[_Requirements], route="droprequirement"):
    run: str
    id: int
