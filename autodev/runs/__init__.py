"""A run: its board, its participants, its train and its audit."""
