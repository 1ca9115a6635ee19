"""Computer use: a run's Chromium, and the logins that runs share.

Start at `browser.py`, the actor. Playwright runs only in a separate process (`driver.py`), so the
host never imports it, Chromium is reached by a pipe and not a port, and neither outlives the host.
"""
