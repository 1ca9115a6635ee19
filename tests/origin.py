"""A bare repository as the project's `origin`."""

import subprocess


def add_origin(project, git, url=None):
    """With a `url`, the remote looks like a forge's, and git still goes to the folder."""
    origin = project.parent / "origin.git"
    git(project, "init", "-q", "--bare", "-b", "main", origin)
    git(project, "remote", "add", "origin", url or origin)
    if url:
        git(project, "config", f"url.{origin}.insteadOf", url)
    git(project, "push", "-q", "origin", "main")
    return origin


def objects_in(repository):
    """Every object's id and content, whether or not a ref leads to it."""
    command = ["git", "cat-file", "--batch-all-objects", "--batch"]
    return subprocess.run(command, cwd=repository, capture_output=True, check=True).stdout
