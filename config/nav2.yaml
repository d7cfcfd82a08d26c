# A ground robot, through Nav2. Copy this file, and set it for your site:
#
#   gsl-ros check --vehicle nav2 --params-file site.yaml
#   ros2 launch gsl_ros uav_search.launch.py vehicle:=nav2 params_file:=site.yaml
#   ros2 service call /gsl/start std_srvs/srv/Trigger
#
# docs/flying.md has the procedure, and docs/settings.md every setting.
# A commented line shows the default, or an example where it says so.

# The site, in Nav2's map frame, whose x must point east and y north.
area: [0, 40, 0, 40]        # where the leak may be: x min, x max, y min, y max
altitude: 0.5               # the height of the gas inlet above the ground, m
# origin: [47.3905, 8.6034] # example. The latitude and longitude of the map's x = y = 0
# keep_out:                 # example. Nav2 picks its own path between goals, so mark it there too
#   - "15 10, 25 10, 25 18, 15 18"
# keep_out_margin_m: 2.0

# The gas sensor.
gas: CH4
unit: ppm                   # ppm, ppb, mg/m3 or g/m3; never ohms or volts
# pressure_kpa: 101.325     # at the site, not reduced to sea level
# gas_topic: gas            # any message type
# inlet_offset_m: [0, 0, 0] # forward and left of the pose; leave the third at 0

# The wind: an anemometer, or else its mean.
# wind_topic: wind          # by default east and north, where the air goes, in m/s
# wind_frame: flu           # example, for an anemometer on the robot
# wind: [3, 0]              # example, with no anemometer: 3 m/s from the west

# The robot. Goals go to goal_pose, and the charge is read from battery.
speed_m_s: 0.5              # what Nav2 is set to drive at: it times each leg, and limits nothing
# pose_topic: odometry/global  # example. It must come steadily, also at rest, which amcl_pose does not
# frame_id: map
# arrival_radius_m: 0.5     # keep it above Nav2's xy_goal_tolerance
# min_battery: 0.25
# max_time_s: 1200

# journal_dir: ~/gsl_journals
