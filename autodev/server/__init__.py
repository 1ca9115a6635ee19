"""Runs a host on a real machine, and serves its API and the panel over HTTP.

Start with `hosting.py`, which wires the real adapters to the actors. `app.py` has the routes,
`guard.py` decides who may call them, and `remote.py` is the library's client for them.
"""
