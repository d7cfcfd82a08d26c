"""From raw readings to numbered samples in SI units."""
