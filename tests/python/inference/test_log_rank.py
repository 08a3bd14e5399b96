import numpy as np
import pytest

from atrisk._inference import log_rank
from atrisk.errors import AtriskError
from support.lab import assert_close, exits

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def compare(sample_of):
    return lambda rows, by=("grp",): log_rank.compare_groups(sample_of(rows), list(by), [])


def test_hand_worked_with_null_as_a_group(compare):
    # Group a expects 1/2 + 1/3 + 1/2 events and has 2; the variance is 1/4 + 2/9 + 1/4.
    test = compare(exits("1e 3e 2e 4c", grp=["a", "a", None, None]))
    assert_close([test.chisq, test.df], [8 / 13, 1])
    assert_close(test.groups[["n", "observed", "expected"]], [[2, 2, 4 / 3], [2, 1, 5 / 3]])


def test_a_group_that_is_never_at_risk_of_an_event_takes_no_degree_of_freedom(compare):
    test = compare(exits("1e 3e 2e 4c 0.5c", grp=list("aabbc")))
    assert_close([test.chisq, test.df], [8 / 13, 1])
    assert "df is 1, not 2" in repr(test)


@pytest.mark.parametrize(
    ("text", "groups"), [("1c 2k", "ab"), ("1e 2e", "aa"), ("1e 1e", "ab"), ("1e (2,3]e", "ab")]
)
def test_nothing_to_compare(compare, text, groups):
    test = compare(exits(text, grp=list(groups)))
    assert_close([test.chisq, test.df, test.p], [np.nan, 0, np.nan])
    assert "Not estimable" in test.notes[-1]


@pytest.mark.parametrize("n_subjects", [300, 900])
def test_without_ties_it_is_the_score_test_of_cox(compare, fit, simulate, monkeypatch, n_subjects):
    monkeypatch.setattr(log_rank, "BLOCK_CELLS", 3000)
    rows = simulate(900).assign(subject_id=np.arange(900) // (900 // n_subjects), plan=np.arange(900) % 7)
    test = compare(rows, ["plan", "z"])
    model = fit(rows.assign(cell=rows.plan * 2 + rows.z), ["cell"], categorical=["cell"])
    assert test.clustered == (n_subjects < 900)
    assert_close([test.chisq, test.df, test.p], model.tests.loc["score"])


def test_null_groups_come_last(compare):
    test = compare(exits("1e 2e 3e 4c", grp=[None, True, False, None], z=[1, 0, None, 0]), ["grp", "z"])
    assert_close(test.groups[["grp", "z"]], [[0, np.nan], [1, 0], [np.nan, 0], [np.nan, 1]])


def test_lists_are_not_groups(compare):
    with pytest.raises(AtriskError, match="holds lists"):
        compare(exits("1e 2e", grp=[[1], [2, 3]]))


def test_too_many_groups(compare, simulate):
    with pytest.raises(AtriskError, match="2,001 groups"):
        compare(simulate(2001), ["x"])
