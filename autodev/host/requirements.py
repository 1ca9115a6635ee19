"""The user's side of a run's requirements."""

from autodev.host import commands as c
from autodev.host.context import CommandContext, check_text
from autodev.report.model import RequirementReport
from autodev.runs.messages import ChangeRequirements
from autodev.runs.requirements.state import MAX_PROOF_CHARS, MAX_TEXT_CHARS
from autodev.runs.tool_calls import Drop, NewProof, NewRequirement, RequirementsCall

RequirementsCommand = c.ListRequirements | c.AddRequirement | c.SetProof | c.DropRequirement


async def carry_out(
    context: CommandContext, command: RequirementsCommand
) -> tuple[RequirementReport, ...]:
    run = await context.history.run(command.run)
    if call := _as_call(command):
        await (await context.run_actor(run)).ask(ChangeRequirements(call))
    return (await context.history.report(run.id)).requirements


def check_proof(proof: str) -> None:
    check_text("proof", proof, MAX_PROOF_CHARS)


def _as_call(command: RequirementsCommand) -> RequirementsCall | None:
    match command:
        case c.AddRequirement(text=text, proof=proof):
            check_text("requirement", text, MAX_TEXT_CHARS)
            if proof is not None:
                check_proof(proof)
            return RequirementsCall(add=(NewRequirement(text, proof),))
        case c.SetProof(id=id, proof=proof):
            check_proof(proof)
            return RequirementsCall(prove=NewProof(id, proof))
        case c.DropRequirement(id=id):
            return RequirementsCall(drop=Drop(id, "The user dropped it."))
    return None
