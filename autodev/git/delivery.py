"""The three ways in which work reaches the user: the run's branch, their files, a new branch."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from attrs import evolve

from autodev.errors import AutoDevError, BadInput, MergeConflict
from autodev.git import disk
from autodev.git.clone import Clone
from autodev.git.command import Git, GitError, join_names, readable_names
from autodev.git.history import (
    changed_files,
    empty_tree,
    merge_car,
    merge_trees,
    read_commit,
    tree_of,
    write_commit,
)
from autodev.git.staging import folders_above, staged_checkout
from autodev.text import one_line, some


def branches(project: Git) -> frozenset[str]:
    names = project.text("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads")
    return frozenset(filter(None, names.split("\n")))


def publish(clone: Clone, tip: str, branch: str) -> None:
    """Git itself refuses whatever is unsafe; the code below only explains its refusal."""
    project, ref = clone.project_git, f"refs/heads/{branch}"
    try:
        project.fetch(clone.git_dir, f"{tip}:{ref}")
    except GitError as error:
        current = project.resolve(ref)
        if current == tip:
            return
        if checkout := project.text("for-each-ref", "--format=%(worktreepath)", ref):
            raise AutoDevError(
                f"The branch {branch} is checked out in {checkout}, so new work cannot be put on "
                "it; switch to another branch there, or run `git switch --detach`."
            ) from error
        if current and current not in clone.git.text("rev-list", tip).split():
            raise AutoDevError(
                f"The branch {branch} has commits that are not the run's; keep them under "
                f"another name with `git branch -m {branch} NAME`."
            ) from error
        if obstacle := _clashing_branch(project, branch):
            raise AutoDevError(
                f"The branch {branch} cannot be made while there is one called {obstacle}; "
                f"rename that with `git branch -m {obstacle} NAME`."
            ) from error
        raise


def apply(clone: Clone, base: str, tip: str) -> tuple[str, ...]:
    project = clone.project_git
    project.fetch(clone.git_dir, tip)
    with staged_checkout(project) as git:
        # Git silently overwrites an ignored file, unless it is staged.
        if in_the_way := set(_in_the_way(clone.project, changed_files(git, base, tip))):
            options = "--force", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul"
            git.using(GIT_LITERAL_PATHSPECS="1").run("add", *options, stdin=join_names(in_the_way))
        present = git.text("write-tree")
        merged = merge_trees(git, tree_of(git, base), present, tree_of(git, tip))
        if not merged.clean and (applied := clone.git.resolve("refs/autodev/applied")):
            # What looks like the user's own edit may be an earlier apply.
            merged = merge_trees(git, tree_of(git, applied), present, tree_of(git, tip))
        if not merged.clean:
            raise MergeConflict(
                f"Nothing was changed, because the run's work conflicts with yours in "
                f"{some(merged.conflicts)}; set your changes aside, or merge the run's branch."
            )
        git.run("read-tree", "-m", "-u", present, merged.tree)
        clone.set_ref("applied", tip)
        return readable_names(changed_files(git, present, merged.tree))


def replay(clone: Clone, base: str, tip: str, branch: str) -> int:
    project = clone.project_git
    _require_free(project, branch)
    project.fetch(clone.git_dir, tip)
    head = project.resolve("HEAD")
    tree = tree_of(project, head) if head else empty_tree(project)
    replayed = 0
    for commit in project.text("rev-list", "--reverse", f"{base}..{tip}").split():
        car = read_commit(project, commit)
        merged = merge_car(project, car, tree)
        if not merged.clean:
            raise MergeConflict(
                f"No branch was made, because the run's work conflicts with your HEAD in "
                f"{some(merged.conflicts)}; commit any files that the run began from, "
                "or merge the run's branch."
            )
        if merged.tree != tree:
            tree = merged.tree
            head = write_commit(project, evolve(car, tree=tree, parents=(head,) if head else ()))
            replayed += 1
    if head is None:
        raise AutoDevError("There is no commit to make a branch of; wait for work to land.")
    project.run("update-ref", "--stdin", stdin=os.fsencode(f"create refs/heads/{branch} {head}\n"))
    return replayed


def _in_the_way(checkout: Path, names: Iterable[str]) -> Iterator[str]:
    """What is on disk where these files go, or where a folder of theirs does."""
    for name in names:
        place = next((up for up in folders_above(name) if not disk.is_folder(checkout / up)), name)
        if os.path.lexists(checkout / place):
            yield place


def _require_free(project: Git, branch: str) -> None:
    ref = f"refs/heads/{branch}"
    is_usable = branch.isprintable() and not branch.startswith("-") and branch not in ("HEAD", "@")
    if not (is_usable and project.succeeds("check-ref-format", ref)):
        raise BadInput(f"Git does not allow a branch called '{one_line(branch)}'; pick another.")
    # Until it has a commit, the current branch is not among the branches.
    if branch in branches(project) or ref == project.text("symbolic-ref", "-q", "HEAD", ok=(0, 1)):
        raise BadInput(f"There is already a branch called {branch}; pick another name.")
    if obstacle := _clashing_branch(project, branch):
        raise BadInput(f"The name {branch} clashes with the branch {obstacle}; pick another.")


def _clashing_branch(project: Git, branch: str) -> str | None:
    """Git cannot have both `a` and `a/b`."""
    clashing = (
        other
        for other in sorted(branches(project))
        if other.startswith(f"{branch}/") or branch.startswith(f"{other}/")
    )
    return next(clashing, None)
