"""Tab completion, which click does."""

import click
from click.shell_completion import get_completion_class


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script for tab completion.

    \b
    bash or zsh:  eval "$(autodev completion bash)"
    fish:         autodev completion fish | source
    """
    script = get_completion_class(shell)
    assert script
    click.echo(script(context.find_root().command, {}, "autodev", "_AUTODEV_COMPLETE").source())
