# Real sensors on a vehicle that a person steers. Waypoints are shown, and nothing is commanded.
# Copy this file, and set it for your site:
#
#   gsl-ros check --vehicle advisory --params-file site.yaml
#   ros2 launch gsl_ros uav_search.launch.py vehicle:=advisory params_file:=site.yaml
#
# docs/flying.md has the procedure, and docs/settings.md every setting.
# A commented line shows the default, or an example where it says so.

# The site. x is east and y is north, in metres from the origin.
area: [0, 40, 0, 40]        # where the leak may be: x min, x max, y min, y max
altitude: 2.0               # m above the ground, at which waypoints are shown
# origin: [47.3905, 8.6034] # example. Without it, x = y = 0 is the pose's own
# fence: [-5, 45, -5, 45]   # example. Where waypoints may be; the area by default
# keep_out:                 # example
#   - "15 10, 25 10, 25 18, 15 18"

# The gas sensor.
gas: CH4
unit: ppm                   # ppm, ppb, mg/m3 or g/m3; never ohms or volts
# pressure_kpa: 101.325     # at the site, not reduced to sea level
# gas_topic: gas            # any message type
# gas_field: raw            # example. By default data, raw or concentration
# sensor_delay_s: 0         # 10 m of tubing is about 7 s

# The wind: an anemometer, or else its mean.
# wind_topic: wind          # by default east and north, where the air goes, in m/s
# wind_convention: from_cw  # example, for speed and direction as weather stations give them
# wind_angle_unit: deg      # example
# wind: [3, 0]              # example, with no anemometer: 3 m/s from the west

# The vehicle.
# pose_topic: /mavros/local_position/pose    # example. By default pose
# fix_topic: /mavros/global_position/global  # example. By default fix; it is optional
# frame_id: map             # the pose's frame, which must be east-north-up
# ground_level_m: 0         # what the pose's z reads on the ground
# arrival_radius_m: 0.5     # the next waypoint comes within this distance; 2 is easier by hand

# journal_dir: ~/gsl_journals
