"""The owner of a home: it supervises the engines and the runs, and carries out commands."""
