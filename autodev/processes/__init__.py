"""Other people's programs, run so that nothing they start outlives them or the host."""

from autodev.processes.kept import Exit, run_kept, vacate

__all__ = ["Exit", "run_kept", "vacate"]
