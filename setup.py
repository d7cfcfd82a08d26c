from setuptools import find_packages, setup

setup(
    name="gsl_ros",
    version="0.1.0",
    packages=find_packages(include=["gsl_ros*"]),
    entry_points={"console_scripts": ["gsl-ros = gsl_ros.cli.main:main"]},
)
