from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from atrisk._models.encoding import MAX_LEVELS, FeatureEncoder
from atrisk.errors import AtriskError


def encode(frame, other=None):
    encoder = FeatureEncoder.learn(frame)
    return pd.DataFrame(encoder.transform(frame if other is None else other), columns=encoder.columns)


def test_missing_and_infinite_numbers_take_the_mean_and_are_flagged():
    encoded = encode(pd.DataFrame({"x": [1.0, 3.0, None, np.inf]}))
    assert encoded.to_dict("list") == {"x": [-1, 1, 0, 0], "x is missing": [0, 0, 1, 1]}


@pytest.mark.parametrize(
    "values",
    [
        [Decimal(0), Decimal(1), None],
        [False, True, None],
        pd.array([0, 1, None], dtype="Int64"),
        pd.array([False, True, None], dtype="boolean"),
        pd.array([0, 1, None], dtype="double[pyarrow]"),
        [-1e300, 1e300, None],
    ],
)
def test_every_numeric_type_encodes_alike(values):
    assert encode(pd.DataFrame({"x": values})).to_dict("list") == {"x": [-1, 1, 0], "x is missing": [0, 0, 1]}


def test_a_skewed_amount_also_gets_a_logarithm():
    encoded = encode(pd.DataFrame({"amount": [0, 1, 2, 1000]}))
    assert encoded["log(amount)"].tolist() == pytest.approx(np.log([1, 1.5, 2, 501]))


def test_a_level_is_encoded_the_same_alone_and_a_new_one_is_reported():
    training = pd.DataFrame({"plan": ["a", "b", "c", "c", "b", "a", None]})
    batch = pd.DataFrame({"plan": ["c", "new", None]})
    assert encode(training, batch).to_numpy().tolist() == [[0, 0, 1, 0], [0, 0, 0, 0], [0, 0, 0, 1]]
    assert encode(training, batch[:1]).to_numpy().tolist() == [[0, 0, 1, 0]]
    assert FeatureEncoder.learn(training).new_levels(batch) == {"plan": ["new"]}


def test_only_the_commonest_levels_get_a_column():
    levels = [f"city {i}" for i in range(MAX_LEVELS + 50)] * 2 + ["zurich"] * 3
    columns = FeatureEncoder.learn(pd.DataFrame({"city": levels})).columns
    assert len(columns) == MAX_LEVELS
    assert "city=zurich" in columns


def test_useless_columns_are_left_out_with_a_reason():
    frame = pd.DataFrame(
        {
            "x": [1, 2],
            "one": [7, 7],
            "same": ["a", "a"],
            "email": ["a@x", "b@x"],
            "nothing": [None, None],
            "day": pd.to_datetime(["2024-01-01", "2024-02-01"]),
        }
    )
    encoder = FeatureEncoder.learn(frame)
    assert encoder.names == ["x"]
    assert encoder.left_out == {
        "one": "it is constant",
        "same": "it is constant",
        "email": "no value occurs twice",
        "nothing": "it has no values",
        "day": "it is not a number, a boolean or text",
    }


def test_a_batch_in_which_a_column_is_all_null_is_accepted():
    training = pd.DataFrame({"x": [1, 3, 1, 3], "plan": list("aabb")})
    batch = pd.DataFrame({"x": pd.Series([None], dtype="str"), "plan": [np.nan]})
    FeatureEncoder.learn(training).check(batch)
    assert encode(training, batch).to_numpy().tolist() == [[0, 0, 0]]


def test_a_changed_table_is_refused_with_every_difference():
    encoder = FeatureEncoder.learn(pd.DataFrame({"x": [1, 2], "y": [3, 4]}))
    with pytest.raises(AtriskError, match=r"`x` was a number and is now (str|object); `y` is missing"):
        encoder.check(pd.DataFrame({"x": ["1"]}))
