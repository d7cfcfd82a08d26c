"""Where to fly next, and when to stop."""
