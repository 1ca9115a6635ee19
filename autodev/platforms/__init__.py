"""Adapters for the operating system and the network: sleep, notifications and start at login.

The rules are in `autodev.machine`, whose ports these implement. Start with `power.py`, which picks
the adapter for this system. `sender.py` posts notifications, and `services.py` installs the server.
"""
