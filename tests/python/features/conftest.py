import re
from functools import partial
from pathlib import Path

import pytest


@pytest.fixture
def events(warehouse):
    return partial(warehouse.host.render, "event_features", name="e", id="who", at="happened")


@pytest.fixture
def snapshot(warehouse):
    return partial(warehouse.host.render, "snapshot_features", name="s", id="who")


@pytest.fixture
def features(warehouse):
    def build(spells, *sources, **options):
        rows = warehouse.macro("features_as_of", spells, sources, **options)
        return rows.set_index("spell_id").sort_index()

    return build


@pytest.fixture
def starting(lab):
    """A study with a spell for each origin, numbered from 0, all of subject 1 unless told otherwise."""

    def build(origins, who=1, ended=None, **options):
        rows = lab.table({"n": range(len(origins)), "who": who, "began": origins, "ended": ended})
        return lab.build("spells", rows, "n", "began", "ended", "2030-01-01", subject="who", **options)

    return build


@pytest.fixture(scope="session")
def code_blocks():
    """The fenced blocks in one language on a page of the manual."""

    def read(page, language):
        text = (Path(__file__).parents[3] / "docs" / page).read_text(encoding="utf-8")
        return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)

    return read
