"""A run's report, and how it is shown. `runs/reporting.py` makes one.

Start with `model`. `layout` decides what is said and in which order, and `terminal` and `markdown`
only draw that. `defusing` keeps a forge from obeying what an agent wrote.
"""
