"""The entry point: picks a command, and turns bad input into one message and exit status 2."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from gsl_ros import __version__
from gsl_ros.errors import InputError

COMMANDS = {
    "demo": "Run a simulated search through the ROS 2 nodes.",
    "locate": "Locate a source from a bag, a journal or instrument logs.",
    "train": "Train a surrogate model.",
    "check": "Check a live system before flight.",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """One line, where argparse would bury the cause under a screen of usage."""
        self.exit(2, f"gsl-ros: {message}; see {self.prog} --help\n")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command. Only that command's module is imported."""
    arguments = sys.argv[1:] if arguments is None else arguments
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our matrices are too small to share out
    parser = _Parser(prog="gsl-ros", description="Find a gas leak with a drone.")
    parser.add_argument("--version", action="version", version=f"gsl_ros {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    try:
        for name, summary in COMMANDS.items():
            command = commands.add_parser(name, help=summary, description=summary)
            if name in arguments[:1]:
                module = import_module(f"gsl_ros.cli.{name}")
                module.configure(command)
                command.set_defaults(run=module.run)
        options = parser.parse_args(arguments)
        return int(options.run(options))
    except (InputError, OSError) as error:
        print(f"gsl-ros: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
