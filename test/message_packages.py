"""Builds message packages that no wheel has, so that tests can send them over real DDS.

Each is built once with CMake and kept in the temporary folder. The definitions have the fields of
the messages that they stand in for, and nothing else.
"""

import ctypes
import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import pytest

PACKAGES = {
    "mavros_msgs": {
        "State": "bool connected, bool armed, bool guided, bool manual_input, string mode, "
        "uint8 system_status",
    },
    "gas_test_msgs": {
        "GasSensor": "uint8 technology, uint8 manufacturer, uint8 mpn, float64 raw, "
        "uint8 raw_units, float64 raw_air, float64 calib_a, float64 calib_b",
        "Anemometer": "string sensor_label, float32 wind_speed, float32 wind_direction",
    },
}
MANIFEST = """<package format="3">
<name>{name}</name><version>0.0.0</version><description>For tests</description>
<maintainer email="nobody@example.org">gsl_ros</maintainer><license>Apache-2.0</license>
<member_of_group>rosidl_interface_packages</member_of_group>
</package>"""
RECIPE = """cmake_minimum_required(VERSION 3.21)
project({name})
foreach(needed ament_cmake rosidl_default_generators std_msgs)
  find_package(${{needed}} REQUIRED)
endforeach()
file(GLOB messages RELATIVE ${{CMAKE_SOURCE_DIR}} msg/*.msg)
rosidl_generate_interfaces({name} ${{messages}} DEPENDENCIES std_msgs)
# The wheels name the Python headers of the machine that built them.
foreach(package std_msgs builtin_interfaces service_msgs)
  set(target ${{package}}::${{package}}__rosidl_generator_py)
  if(TARGET ${{target}})
    set_property(TARGET ${{target}} PROPERTY INTERFACE_INCLUDE_DIRECTORIES "")
  endif()
endforeach()
ament_package()
"""


def _build(name):
    key = repr((name, PACKAGES[name], RECIPE, sys.prefix, sys.version, os.getuid()))
    home = Path(tempfile.gettempdir(), f"gsl_ros_{hashlib.sha256(key.encode()).hexdigest()[:12]}")
    (home / "msg").mkdir(parents=True, exist_ok=True)
    with (home / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if (home / "built").exists():
            return home / "install"
        if not (shutil.which("cmake") and shutil.which("c++")):
            pytest.skip(f"building {name} needs CMake and a C++ compiler", allow_module_level=True)
        (home / "package.xml").write_text(MANIFEST.format(name=name))
        (home / "CMakeLists.txt").write_text(RECIPE.format(name=name))
        for message, fields in PACKAGES[name].items():
            lines = ["std_msgs/Header header", *fields.split(", ")]
            (home / "msg" / f"{message}.msg").write_text("\n".join(lines) + "\n")
        prefixes = os.environ.get("AMENT_PREFIX_PATH") or sys.prefix
        options = {
            "CMAKE_PREFIX_PATH": prefixes.replace(os.pathsep, ";"),
            "CMAKE_INSTALL_PREFIX": home / "install",
            "CMAKE_INSTALL_RPATH": home / "install" / "lib",
            "PYTHON_INSTALL_DIR": "python",
            "Python3_EXECUTABLE": sys.executable,
        }
        for command in (
            ["-S", home, "-B", home / "build", *(f"-D{k}={v}" for k, v in options.items())],
            ["--build", home / "build", "--target", "install"],
        ):
            environment = os.environ | {"AMENT_PREFIX_PATH": prefixes}
            done = subprocess.run(
                ["cmake", *command], env=environment, capture_output=True, text=True, check=False
            )
            assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
        (home / "built").touch()
    return home / "install"


def provide(name):
    """Make a package importable here, and in every process that is started from now on."""
    if find_spec(name) is not None:
        return
    prefix = _build(name)
    sys.path.append(str(prefix / "python"))
    for variable, folder in (("PYTHONPATH", "python"), ("LD_LIBRARY_PATH", "lib")):
        parts = [os.environ.get(variable), str(prefix / folder)]
        os.environ[variable] = os.pathsep.join(filter(None, parts))
    for library in (prefix / "lib").glob("*_c.so"):  # this process read its library path long ago
        ctypes.CDLL(str(library))
