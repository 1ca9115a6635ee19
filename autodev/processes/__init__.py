"""Other people's programs, run so that nothing they start outlives them or the host."""

from autodev.processes.supervised import Exit, run_supervised, vacate

__all__ = ["Exit", "run_supervised", "vacate"]
