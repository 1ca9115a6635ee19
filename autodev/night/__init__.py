"""Auto mode, the main tower with its watch, and the morning list."""
