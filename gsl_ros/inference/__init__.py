"""From samples to a posterior, an estimate and a verdict."""
