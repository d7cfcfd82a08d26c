# What the simulator and `gsl-ros demo` start from. A params_file or an option overrides any line.
area: [0, 40, 0, 40]  # x min, x max, y min, y max, m
altitude: 2.0         # m above ground
gas: CH4
unit: ppm

# The seed draws the leak, the weather and the sensors. To choose them instead:
# sim_source: [28, 12, 1.0]  # x, y, height, m
# sim_rate_g_s: 1.5          # 0 for no leak
# sim_wind: [-2.5, 1.0]      # where the air goes, m/s
