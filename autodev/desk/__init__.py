"""Everything that needs the user: questions, cards, gates, proposals and secrets. Each is a wait.

Start with `waits` for what one is, then `desk`, the actor that keeps them all. `ledger` has that
actor's state and each change to it, and `answers` checks that an answer fits its wait.
"""
