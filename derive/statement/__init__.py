"""A problem as its author states it, read and validated."""
