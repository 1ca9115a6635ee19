"""The caps: what a run has used, and the limits at which it pauses by itself.

A new cap is a count in `state`, a line in `rules.cap_reached`, and a `Cap` in `lifecycle/state`.
"""
