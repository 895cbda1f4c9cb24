"""Tables of results: grids, workers, resuming, formats, and auditing other people's tables."""
