"""A small run of benchmarks/accuracy/metric_coverage.py."""

import runpy
from pathlib import Path

import pytest

script = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks/accuracy/metric_coverage.py"))


@pytest.mark.parametrize("design", script["DESIGNS"])
def test_limits_cover_the_truth(warehouse, design):
    # Three standard errors of a share of 200 samples.
    for name, share in script["coverage"](warehouse, design, 200).items():
        assert share == pytest.approx(0.95, abs=0.046), name
