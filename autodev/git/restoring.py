"""Going back to earlier files. Commits are only ever added, so the branch still fast-forwards."""

from attrs import evolve

from autodev.git.clone import Clone
from autodev.git.history import commit_now, read_commit, tree_of, write_commit


def rewind(clone: Clone, tip: str, to: str, message: bytes) -> str:
    tree = tree_of(clone.git, to)
    rewound = tip if tree == tree_of(clone.git, tip) else commit_now(clone.git, tree, tip, message)
    clone.set_ref(f"rewinds/{rewound}", rewound)
    clone.set_ref("rewound", rewound)
    return rewound


def restack(clone: Clone, commit: str, parent: str) -> str:
    moved = write_commit(clone.git, evolve(read_commit(clone.git, commit), parents=(parent,)))
    clone.set_ref(f"landings/{moved}", moved)
    return moved


def base_of(clone: Clone, commit: str) -> str:
    """The commit that a worktree's work is based on, once it is restored to `commit`.

    A car becomes unlanded work on its parent again, even if it has landed since. But a car that
    landed unchanged is also a tip: if the run was rewound to that tip, the car stays landed.
    """
    if not clone.read_ref(f"cars/{commit}"):
        return commit
    car, rewound = read_commit(clone.git, commit), clone.read_ref("rewound")
    return commit if rewound and tree_of(clone.git, rewound) == car.tree else car.parents[0]
