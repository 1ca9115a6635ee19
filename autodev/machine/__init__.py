"""The machine around the runs: telling its user, keeping it awake, and letting it sleep."""
