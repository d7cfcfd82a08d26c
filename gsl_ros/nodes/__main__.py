"""`python -m gsl_ros.nodes NODE... --ros-args ...` runs nodes in one process."""

import sys

from gsl_ros.nodes.main import main

sys.exit(main(["python -m gsl_ros.nodes", *sys.argv[1:]]))
