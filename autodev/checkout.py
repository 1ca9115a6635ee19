"""Finding the project that a folder belongs to, without the cost of starting git."""

from pathlib import Path

from autodev.errors import BadInput


def find_checkout(path: Path) -> Path | None:
    start = path.resolve()
    return next(filter(_is_checkout, (start, *start.parents)), None)


def _is_checkout(folder: Path) -> bool:
    # An empty .git is not a checkout: Codex's sandbox leaves one in the temporary folder.
    return (folder / ".git").is_file() or (folder / ".git" / "HEAD").is_file()


def checkout_root(path: Path) -> Path:
    if not path.is_dir():
        raise BadInput(f"There is no folder {path}; name the folder of a git repository.")
    root = find_checkout(path)
    if root is None:
        raise BadInput(
            f"{path.resolve()} is not in a git repository; go to your project, or run `git init`."
        )
    return root
