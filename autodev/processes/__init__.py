"""Other people's programs, run so that nothing they start outlives them or the host.

Start at `launcher.py`, the port that callers use. `supervised.py` implements it by running each
program under `keeper.py`. Only server/hosting.py makes that launcher, and hands it down.
"""
