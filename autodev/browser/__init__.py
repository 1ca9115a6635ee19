"""Computer use: a run's Chromium, and the logins that runs share.

Playwright lives only in a process of its own (`driver.py`), under a keeper. So the host never
imports it, Chromium is reached by a pipe and not a port, and neither can outlive the host.
"""
