"""Where the shipped models/, config/ and launch/ folders are, however gsl_ros was installed."""

from pathlib import Path

from gsl_ros.errors import InputError


def shipped(folder: str) -> Path:
    """The folder beside the package in a checkout, or under the install prefix's share/."""
    package = Path(__file__).resolve().parent
    if (package.parent / "package.xml").is_file():
        return package.parent / folder
    for prefix in package.parents:
        if (found := prefix / "share" / "gsl_ros" / folder).is_dir():
            return found
    raise InputError(f"gsl_ros is installed without its {folder}/ folder; reinstall it")
