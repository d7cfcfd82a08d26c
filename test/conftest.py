import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"
for pool in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ[pool] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of field data and raw logs beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not (folder / "field_data").is_dir():
        pytest.skip("the field data belongs to others, and there is no copy beside this checkout")
    return folder
