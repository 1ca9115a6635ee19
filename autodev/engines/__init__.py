"""Engines: what can take a turn, and when.

Start with `provider`, the interface that each agent CLI in `providers` implements. `account` is the
actor that knows a login's usage `limits`, and `chain` picks the engine that is tried next.
"""
