"""What a run must achieve, and the proofs that AutoDev itself runs to see whether it has.

Start with `rules`. `goal` finds the user's requirements in the goal, and `proving` runs the proofs.
"""
