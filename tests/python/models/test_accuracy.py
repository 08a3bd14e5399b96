"""One draw of each simulation in benchmarks/accuracy/model_simulation.py."""

import runpy
from pathlib import Path

import pytest

errors = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks/accuracy/model_simulation.py"))["errors"]


def test_the_default_models_are_close_to_the_truth(warehouse):
    found = errors(warehouse, "published", 1, 100_000, ["hazard", "fixed_horizon", "ipcw"])
    assert (found["mean absolute error"] <= [0.005, 0.03, 0.03]).all()


def test_trees_beat_the_linear_hazard_on_a_non_linear_truth(warehouse):
    linear, *others = errors(
        warehouse, "non_linear", 1, 2000, ["hazard, linear", "hazard, boosted", "hazard"]
    ).iloc[:, 0]
    assert max(others) < linear / 2


@pytest.mark.parametrize("scenario", ["competing", "dropout"])
def test_mean_risks_are_within_a_point_of_the_true_incidence(warehouse, scenario):
    found = errors(warehouse, scenario, 1, 100_000, ["hazard", "fixed_horizon", "ipcw"])
    assert (found["bias"].abs() < 0.01).all()
