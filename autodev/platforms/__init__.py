"""The machine's ports as the real world answers them: the network, and each system's power."""
