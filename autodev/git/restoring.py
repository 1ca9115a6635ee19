"""Going back to earlier files. History only grows, so the branch still fast-forwards."""

from pathlib import Path

from attrs import evolve

from autodev.git import disk
from autodev.git.clone import Clone
from autodev.git.history import commit_now, read_commit, tree_of, write_commit
from autodev.git.worktree import GitWorktree


def rewind(clone: Clone, tip: str, to: str, message: bytes) -> str:
    tree = tree_of(clone.git, to)
    rewound = tip if tree == tree_of(clone.git, tip) else commit_now(clone.git, tree, tip, message)
    clone.keep(f"rewinds/{rewound}", rewound)
    clone.keep("rewound", rewound)
    return rewound


def restack(clone: Clone, commit: str, parent: str) -> str:
    moved = write_commit(clone.git, evolve(read_commit(clone.git, commit), parents=(parent,)))
    clone.keep(f"landings/{moved}", moved)
    return moved


def is_restored(bench: GitWorktree, number: int) -> bool:
    return _stamp(bench, number).exists()


def restore(bench: GitWorktree, number: int, commit: str) -> None:
    bench.revert(commit, _base_of(bench.clone, commit))
    disk.write(_stamp(bench, number), b"")


def _base_of(clone: Clone, commit: str) -> str:
    """A car is work on its parent again, even if it has since landed and been rewound.

    One that landed as it was is also a tip, and is meant as one if the run went back to it.
    """
    if not clone.kept(f"cars/{commit}"):
        return commit
    car, rewound = read_commit(clone.git, commit), clone.kept("rewound")
    return commit if rewound and tree_of(clone.git, rewound) == car.tree else car.parents[0]


def _stamp(bench: GitWorktree, number: int) -> Path:
    return bench.clone.stamp(f"{bench.name}.{number}")
