"""The host on a real machine, and its HTTP face."""
