"""A run's posts and its task list. It forgets what is over, so it does not grow with the run."""

from collections.abc import Collection, Mapping
from datetime import datetime

from attrs import Factory, evolve, frozen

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
    """Its author, until that turn's car lands or is returned. Until then it starts no turn."""

    def is_work_for(self, name: str) -> bool:
        return not self.finished and (self.holder or self.meant_for or name) == name


@frozen(kw_only=True)
class Board:
    posts: tuple[Post, ...] = ()
    tasks: tuple[Task, ...] = ()
    last_post: int = 0
    last_task: int = 0
    seen: Mapping[str, int] = Factory(dict)
    """The last post that each participant has read."""
    amendments: tuple[str, ...] = ()
    """Changes to the goal that the user approved."""

    def posted(self, author: str, kind: str, text: str, to: str | None, at: datetime) -> "Board":
        post = Post(self.last_post + 1, author, kind, text, to, at)
        return evolve(self, posts=(*self.posts, post), last_post=post.id)

    def tidied(self, readers: Collection[str]) -> "Board":
        """Keep the user's latest posts, which are part of the goal, and what is yet to be read."""
        seen = {name: self.seen.get(name, 0) for name in readers}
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

    def unseen(self, name: str) -> list[Post]:
        seen = self.seen.get(name, 0)
        return [post for post in self.posts if post.id > seen]

    def has_post_for(self, name: str) -> bool:
        """A post that only says that someone is holding is no reason for a turn."""
        return any(post.to == name and post.kind != "wait" for post in self.unseen(name))

    def has_own_task(self, name: str) -> bool:
        return any(
            not task.finished and (task.holder or (not task.pending_on and task.meant_for)) == name
            for task in self.tasks
        )

    @property
    def unassigned_tasks(self) -> int:
        """How many there are that anyone may take."""
        return sum(not (t.finished or t.holder or t.meant_for or t.pending_on) for t in self.tasks)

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

    def _open_task(self, argument: str, number: int) -> Task:
        for task in self.tasks:
            if task.id == number and not task.finished:
                return task
        raise BadInput(f"{argument}: there is no open task {number}.")

    def _with(self, changed: Task) -> "Board":
        tasks = tuple(changed if task.id == changed.id else task for task in self.tasks)
        return evolve(self, tasks=tasks)
