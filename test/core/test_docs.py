"""The manual stays true: its settings page is generated, and its links and example work.

To renew the settings page, run this file as a script.
"""

import re
from pathlib import Path
from typing import Literal, get_args, get_origin

import pytest

from gsl_ros.flight.settings import FlightSettings
from gsl_ros.nodes.settings import RunSettings
from gsl_ros.sensing.input_settings import InputSettings
from gsl_ros.settings import Settings

ROOT = Path(__file__).resolve().parents[2]
SETTINGS_PAGE = ROOT / "docs" / "settings.md"
GROUPS = {"Search": Settings, "Inputs": InputSettings, "Flight": FlightSettings, "Run": RunSettings}
BOUNDS = {"ge": "≥", "gt": ">", "le": "≤"}


def row(name, field):
    kinds = [field.annotation, *get_args(field.annotation)]
    choices = [f"`{word}`" for k in kinds if get_origin(k) is Literal for word in get_args(k)]
    bounds = [
        f"{sign} {getattr(limit, key):g}"
        for limit in field.metadata
        for key, sign in BOUNDS.items()
        if getattr(limit, key, 2**62) < 2**62
    ]
    default = "" if field.default in (None, (), "") else f"`{field.default}`"
    unit = field.json_schema_extra["unit"]
    return (
        f"| `{name}` | {default} | {unit} | {', '.join(choices + bounds)} | {field.description} |"
    )


def settings_page():
    parts = [SETTINGS_PAGE.read_text().split("\n## ")[0]]
    for title, group in GROUPS.items():
        head = (
            f"## {title}\n\n| Setting | Default | Unit | Range | Meaning |\n|---|---|---|---|---|"
        )
        parts.append("\n".join([head, *(row(*item) for item in group.model_fields.items()), ""]))
    return "\n".join(parts)


def test_the_settings_page_matches_the_declarations():
    assert SETTINGS_PAGE.read_text() == settings_page()


@pytest.mark.parametrize("page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=str)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles]


def test_the_search_example_finds_its_source():
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    names = {}
    exec(example[1], names)
    assert names["estimate"].status == "found"


if __name__ == "__main__":
    SETTINGS_PAGE.write_text(settings_page())
