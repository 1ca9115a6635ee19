"""The machine around the runs: telling its user, keeping it awake, and letting it sleep.

There are two actors. `notifier` sends the messages that `announcements` words, and `suspender`
follows the rules in `sleep`. Both reach the system only through `ports`.
"""
