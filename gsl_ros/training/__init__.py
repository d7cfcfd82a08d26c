"""Reference solvers, networks and their training."""
