"""Durability: each message that an actor handles is one transaction.

Start with `durable`, the actor. Its rules write into a `step`, which the `journal` commits through
the store's `port`. `sqlite` is the real store, and `schema` lists its formats.
"""
