"""GitHub and GitLab, reached through the user's own `gh` or `glab`.

Start with `port`, which says what a run needs of its remote; `git/remote.py` implements it.
`clients` finds, opens and updates a request.
"""
