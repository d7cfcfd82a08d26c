"""A plume, sensors and a vehicle that share no code with the estimator."""
