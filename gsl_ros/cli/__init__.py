"""The gsl-ros command."""
