"""A run's posts and its task list. It forgets what is over, so it does not grow with the run."""

from collections.abc import Collection
from datetime import datetime

from attrs import evolve, frozen

from autodev.errors import BadInput

MAX_POST_CHARS = 20_000
MAX_OPEN_TASKS = 200
KEPT_POSTS = 50
KEPT_USER_POSTS = 20
KEPT_FINISHED_TASKS = 20


@frozen
class Post:
    id: int
    author: str
    kind: str
    text: str
    to: str | None = None
    at: datetime | None = None


@frozen
class Task:
    id: int
    title: str
    meant_for: str | None = None
    holder: str | None = None
    finished: bool = False
    pending_on: str | None = None
    """Whoever added it, until that turn's work has landed or come back."""

    def is_work_for(self, name: str) -> bool:
        return not self.finished and (self.holder or self.meant_for or name) == name


@frozen(kw_only=True)
class Board:
    posts: tuple[Post, ...] = ()
    tasks: tuple[Task, ...] = ()
    last_post: int = 0
    last_task: int = 0

    def posted(self, author: str, kind: str, text: str, to: str | None, at: datetime) -> "Board":
        post = Post(self.last_post + 1, author, kind, text, to, at)
        return evolve(self, posts=(*self.posts, post), last_post=post.id)

    def tidied(self, seen: dict[str, int]) -> "Board":
        """Keep the user's latest posts, which are part of the goal, and what is yet to be read."""
        users = [
            number
            for kind in ("message", "answer")
            for number in [p.id for p in self.posts if p.kind == kind][-KEPT_USER_POSTS:]
        ]
        news_after = max(min(seen.values()), self.last_post - KEPT_POSTS)
        kept = tuple(
            post
            for post in self.posts
            if post.id > news_after
            or post.id in users
            or post.id > seen.get(post.to or "", post.id)
        )
        return evolve(self, posts=kept)

    def has_post_for(self, name: str, seen: int) -> bool:
        """That someone else is holding is no reason for a turn."""
        return any(p.to == name and p.id > seen and p.kind != "wait" for p in self.posts)

    def has_own_task(self, name: str) -> bool:
        return any(
            not task.finished and (task.holder or (not task.pending_on and task.meant_for)) == name
            for task in self.tasks
        )

    @property
    def loose_tasks(self) -> int:
        """How many there are that anyone may take."""
        return sum(not (t.finished or t.holder or t.meant_for or t.pending_on) for t in self.tasks)

    def ripened(self, name: str) -> "Board":
        tasks = (evolve(t, pending_on=None) if t.pending_on == name else t for t in self.tasks)
        return evolve(self, tasks=tuple(tasks))

    def with_task(self, title: str, meant_for: str | None, by: str) -> "Board":
        if sum(not task.finished for task in self.tasks) >= MAX_OPEN_TASKS:
            raise BadInput(f"add: at most {MAX_OPEN_TASKS} tasks can be open; finish some first.")
        task = Task(self.last_task + 1, title, meant_for, pending_on=by)
        return evolve(self, tasks=(*self.tasks, task), last_task=task.id)

    def claimed(self, number: int, name: str, *, take_from: Collection[str]) -> "Board":
        task = self._open_task("claim", number)
        if not any(map(task.is_work_for, (name, *take_from))):
            raise BadInput(f"claim: task {number} is {task.holder or task.meant_for}'s.")
        return self._with(evolve(task, holder=name))

    def finished(self, number: int, name: str, *, is_lead: bool) -> "Board":
        task = self._open_task("finish", number)
        if not (task.is_work_for(name) or is_lead):
            raise BadInput(f"finish: task {number} is {task.holder or task.meant_for}'s.")
        board = self._with(evolve(task, holder=name, finished=True))
        old = [task.id for task in board.tasks if task.finished][:-KEPT_FINISHED_TASKS]
        return evolve(board, tasks=tuple(task for task in board.tasks if task.id not in old))

    def released(self, leavers: Collection[str]) -> "Board":
        """Open to everyone the tasks of those who have left the team."""
        tasks = tuple(
            Task(task.id, task.title) if any(map(task.is_work_for, leavers)) else task
            for task in self.tasks
        )
        return evolve(self, tasks=tasks)

    def _open_task(self, argument: str, number: int) -> Task:
        for task in self.tasks:
            if task.id == number and not task.finished:
                return task
        raise BadInput(f"{argument}: there is no open task {number}.")

    def _with(self, changed: Task) -> "Board":
        tasks = tuple(changed if task.id == changed.id else task for task in self.tasks)
        return evolve(self, tasks=tasks)
