"""What all towers share, with the memory that they decide from, and a project's own tower."""
