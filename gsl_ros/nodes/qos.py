"""Quality-of-service profiles, by purpose."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""Results and reports: a late subscriber gets the latest."""

LATCHED_QUEUE = QoSProfile(depth=50, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""To read latched topics, on which another run's message must not displace ours."""

STREAM = QoSProfile(depth=100)
"""Diagnostics, requests and their answers."""

SAMPLES = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""Batches of samples: the first ones wait for subscribers that are still being discovered."""

SENSOR = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)
"""Live inputs. A best-effort subscriber hears publishers of either kind."""

PLAYBACK = QoSProfile(depth=1000, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""Simulated and replayed inputs, which wait for a subscriber that starts late or restarts."""
