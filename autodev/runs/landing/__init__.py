"""Landing: how a turn's work gets onto the run's branch, and how it is taken back.

Start with `rules`, the run's side, and `train`, the actor that merges and checks. `stack` is work
that waits at a gate, and `checkpoints` are the restore points.
"""
