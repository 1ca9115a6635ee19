"""What happens while the user is away, and what they are shown when they come back.

Start with `auto`, which switches auto mode on and off. While it is on, the `watch` collects
`findings` about each run, and sends them as `notices` to the `main_tower`, the agent that the user
also talks to. `morning` builds the list that the user reads afterwards.
"""
