# A PX4 or ArduPilot multirotor, through MAVROS. Copy this file, and set it for your site:
#
#   gsl-ros check --vehicle mavros --params-file site.yaml
#   ros2 launch gsl_ros uav_search.launch.py vehicle:=mavros params_file:=site.yaml
#
# docs/flying.md has the procedure, and docs/settings.md every setting.
# A commented line shows the default, or an example where it says so.

# The site. x is east and y is north, in metres from the origin.
area: [0, 40, 0, 40]        # where the leak may be: x min, x max, y min, y max
altitude: 2.0               # m above the take-off point; nothing here avoids obstacles or follows terrain
# origin: [47.3905, 8.6034] # example. Without it, x = y = 0 is the autopilot's local origin
# fence: [-5, 45, -5, 45]   # example. Where it may fly; the area by default
# keep_out:                 # example. A leak inside one can still be located
#   - "15 10, 25 10, 25 18, 15 18"
# keep_out_margin_m: 2.0    # allow for the airframe, and for the error of its position
# fence_coordinates: local  # latlon: fence and keep-out vertices are "latitude longitude"

# The gas sensor.
gas: CH4
unit: ppm                   # ppm, ppb, mg/m3 or g/m3; never ohms or volts
# pressure_kpa: 101.325     # at the site, not reduced to sea level
# temperature_c: 15
# gas_topic: gas            # any message type
# gas_field: raw            # example. By default data, raw or concentration
# sensor_delay_s: 0         # 10 m of tubing is about 7 s
# inlet_offset_m: [0, 0, 0] # forward, left and up from the pose

# The wind: an anemometer, or else its mean.
# wind_topic: wind          # by default east and north, where the air goes, in m/s
# wind_frame: flu           # example, for an anemometer on the aircraft
# wind_height_m: 2          # example. The altitude by default
# wind: [3, 0]              # example, with no anemometer: 3 m/s from the west

# The aircraft. Pose, fix, state and battery come from MAVROS's usual topics.
# mavros_ns: /mavros
# speed_m_s: 2.0
# climb_speed_m_s: 1.0
# min_height_m: 1.0         # it takes over only above this
# min_battery: 0.25         # it holds below this; keep it above the autopilot's own failsafe
# max_time_s: 1200

# journal_dir: ~/gsl_journals
