"""Models of where gas goes: concentration per unit rate for a batch of sources."""
