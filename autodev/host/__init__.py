"""The owner of a home: the actor at the top of the tree, and what carries out commands.

Start with `host`, the actor, and `commands`, the API. `in_process` hands each command to the module
for its subject. Those read committed state through `history`, and ask actors only to change it.
"""
