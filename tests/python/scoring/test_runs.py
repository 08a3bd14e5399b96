"""Scores accumulate, a broken feature stops a run, and a refit cannot spoil the saved model."""

import contextlib
import threading
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from packaging.version import Version

import atrisk
from atrisk import AtriskError, AtriskWarning
from atrisk._scoring.run import BrokenFeatures
from support import business
from support.business import TABLE, command, rows_of

pytestmark = pytest.mark.filterwarnings("ignore::atrisk.AtriskWarning")

FORMAT_1 = Path(__file__).with_name("format_1")
DAY = "2025-06-30"
BREAKS = {
    "empty": ("nullif(minutes, minutes)", "error", "NULL for 100%"),
    "in_cents": ("minutes * 100", "error", "times as large"),
    "in_hours": ("minutes / 60", "error", "of its size"),
    "zeroed": ("0", "error", "is 0 for 100%"),
    "tripled": ("minutes * 3 + 30", "warning", "has shifted"),
    "patchy": ("case when seats > 3 then minutes end", "warning", "NULL for"),
}
ON_THE_DAY = """select spell_id, seats,
    case when spell_id like '%%@2025-06-30' then %s else minutes end as minutes
    from (select *, usage_sum_minutes_30d as minutes from {{ ref('monthly_features') }}) as features"""
MODELS = (
    business.BASE
    | {
        "monthly_features": TABLE + "{{ usage_of(ref('monthly')) }}",
        "monthly_scores": "{{ atrisk.stored_scores(ref('monthly')) }}",
        "noise": "select spell_id, md5(spell_id) < '8' as coin, substr(md5(spell_id), 2, 2) as tag"
        " from {{ ref('monthly') }}",
        "churn": TABLE
        + """{{ atrisk.spells(ref('customers'), 'customer_id', 'signed_up_on', 'churned_on', '2025-06-30',
            unit='month', keep=['seats', 'plan']) }}""",
        "long_ids": TABLE
        + """{{ atrisk.spells(ref('customers'), 'cast(customer_id + 900000000000000001 as decimal(20, 0))',
            'signed_up_on', 'churned_on', '2025-06-30', unit='month', keep=['seats']) }}""",
    }
    | {name: ON_THE_DAY % sql for name, (sql, _, _) in BREAKS.items()}
)


@pytest.fixture(scope="module")
def project(new_project):
    directory = new_project(business.files(MODELS))
    with atrisk.connect(directory) as warehouse:
        business.load(warehouse)
        warehouse.dbt("run")
    return directory


@pytest.fixture(scope="module")
def connection(project):
    with atrisk.connect(project) as warehouse:
        yield warehouse


@pytest.fixture(scope="module")
def model(connection):
    return connection.study("monthly").fit()


@pytest.fixture
def study(connection):
    connection.write("monthly_scores", f"select * from {connection.table('monthly_scores')} where false")
    connection.execute(f"drop table if exists {connection.table('monthly_feature_checks')}")
    return connection.study("monthly")


def stored(study):
    return rows_of(study.warehouse, study.warehouse.table(f"{study.name}_scores"))


def runs(study):
    rows = stored(study).fillna({"challenger": ""})
    assert not rows.duplicated(["spell_id", "model", "horizon"]).any()
    columns = [rows["scored_on"].astype(str), rows["horizon"], rows["challenger"], rows["model_id"]]
    return set(zip(*columns, strict=True))


@pytest.mark.engines
def test_a_run_replaces_only_its_own_date_horizon_and_name(study, model):
    other, odd_name = study.fit("fixed_horizon"), "it's {{ new }}"
    study.score(model, as_of="2025-05-31")
    study.score(model, horizon=1 / 3)
    study.score(model)
    study.score(model, name=odd_name)
    study.score(other)
    study.score(model, horizon=1 / 3)
    first, second = model.card.id, other.card.id
    kept = {
        ("2025-05-31", 2, "", first),
        (DAY, 1 / 3, "", first),
        (DAY, 2, odd_name, first),
        (DAY, 2, "", second),
    }
    assert runs(study) == kept
    assert set(study.monitor()["model"]) == {"hazard", "fixed_horizon", odd_name}
    with pytest.raises(AtriskError, match="Give the challenger another --name"):
        study.score(model, name="fixed_horizon")
    assert runs(study) == kept


@pytest.mark.engines
def test_a_run_that_scores_nobody_deletes_nothing(study, model):
    study.score(model)
    study.warehouse.write("monthly_scores", stored(study).assign(scored_on=pd.Timestamp("2023-01-31").date()))
    before = stored(study)
    with pytest.warns(AtriskWarning, match="nothing was written or deleted"):
        assert study.score(model, as_of="2023-01-31").n_scored == 0
    pd.testing.assert_frame_equal(stored(study), before)


@pytest.mark.engines
def test_two_runs_at_once_never_double_a_date(project, study, model, monkeypatch):
    if study.warehouse.engine == "spark":
        pytest.skip("one process has one Spark session")
    engine, inserting = type(study.warehouse._connection), threading.Barrier(2, timeout=1)
    execute, failures = engine.execute, []

    def insert_together(self, sql):
        if sql.startswith("insert") and "monthly_scores" in sql:
            with contextlib.suppress(threading.BrokenBarrierError):
                inserting.wait()
        execute(self, sql)

    def score(own):
        try:
            own.score(model)
        except Exception as error:
            failures.append(error)

    monkeypatch.setattr(engine, "execute", insert_together)
    with atrisk.connect(project) as second:
        threads = [threading.Thread(target=score, args=[own]) for own in (study, second.study("monthly"))]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
    assert not failures
    assert runs(study) == {(DAY, 2, "", model.card.id)}


@pytest.mark.engines
@pytest.mark.parametrize("name", BREAKS)
def test_a_broken_feature_stops_the_run_and_a_shift_warns(study, name):
    _, status, words = BREAKS[name]
    broken = study.warehouse.study("monthly", name)
    model = broken.fit()
    assert {check.status for check in broken.score(model, as_of="2025-05-31").feature_checks} == {"passed"}
    # A forced run does not make the fault the norm.
    for _ in range(2):
        if status == "error":
            with pytest.raises(BrokenFeatures, match=f"`minutes` .*{words}"):
                broken.score(model)
        with pytest.warns(AtriskWarning, match=f"`minutes` .*{words}"):
            run = broken.score(model, force=status == "error")
        assert {check.feature: check.status for check in run.feature_checks} == {
            "seats": "passed",
            "minutes": status,
        }


@pytest.mark.engines
def test_long_ids_stay_exact(connection):
    study = connection.study("long_ids")
    ids = set(study.spells()["spell_id"])
    assert ids == set(range(900000000000000001, 900000000000000701))
    result = study.backtest(3, "hazard", "linear")
    assert set(result.predictions["spell_id"]) <= ids
    assert result.evaluation["n"].item() == len(result.predictions) > 100
    study.score(result.model)
    assert stored(study)["spell_id"].is_unique and set(stored(study)["spell_id"]) <= ids


@pytest.mark.engines
@pytest.mark.skipif(Version(version("scikit-learn")) < Version("1.9"), reason="older than the files")
@pytest.mark.parametrize("first", ["score", "dbt"])
def test_what_format_1_stored_opens_whole_and_scoring_carries_on(study, first):
    """The files were written by commit 4de1071, on the study `monthly` and with the risks in risks.csv."""
    warehouse, expected = study.warehouse, pd.read_csv(FORMAT_1 / "risks.csv")
    old = pd.DataFrame({"spell_id": ["1@2025-04-30", f"1@{DAY}"], "subject_id": 1})
    old = old.assign(
        scored_on=pd.to_datetime(old["spell_id"].str[2:]).dt.date, model="ipcw", horizon=1.0, risk=0.25
    )
    warehouse.execute(f"drop table {warehouse.table('monthly_scores')}")
    warehouse.write("monthly_scores", old)
    if first == "dbt":
        warehouse.dbt("run", "--select", "monthly_scores")
        assert "model_id" in stored(study)
    for name in expected.columns[1:]:
        model = atrisk.load_model(FORMAT_1 / f"{name}.skops")
        assert {check.status for check in study.score(model).feature_checks} == {"passed"}
        rows = stored(study).query("horizon == 2").merge(expected, on="spell_id", how="outer")
        np.testing.assert_allclose(rows["risk"], rows[name], rtol=1e-9, equal_nan=False)
        assert set(rows["model_id"]) == {atrisk.load_model(FORMAT_1 / f"{name}.skops").card.id}
    kept = stored(study).query("horizon == 1")
    assert kept["risk"].tolist() == [0.25, 0.25] and kept["model_id"].isna().all()


def test_a_model_of_format_1_still_notices_a_broken_feature(study):
    model = atrisk.load_model(FORMAT_1 / "hazard.skops")
    for sql in ("usage_sum_minutes_30d * 100", "usage_sum_minutes_30d / 100", "null"):
        rows = f"select * replace ({sql} as usage_sum_minutes_30d) from monthly_features"
        broken = type(study)(study.warehouse, "monthly", study.relation, "broken", f"({rows})")
        with pytest.raises(BrokenFeatures, match="usage_sum_minutes_30d"):
            broken.score(model)


@pytest.mark.engines
@pytest.mark.parametrize(
    ("study_name", "options", "reason"),
    [
        ("churn", ["--construction", "fixed_horizon", "--no-backtest"], "from the origin only"),
        ("monthly", ["--features", "noise", "--construction", "hazard"], "worse than the null model"),
        ("monthly", ["--features", "empty", "--no-backtest"], "look broken"),
    ],
)
def test_a_refit_leaves_a_working_model_in_place(project, study, capsys, study_name, options, reason):
    fit = ["fit", study_name, "--horizon", "2", "--estimator", "linear"]
    code, first, _ = command(project, capsys, *fit, "--construction", "hazard", "--force")
    path, table = Path(first["path"]), study.warehouse.table(f"{study_name}_predictions")
    working, predictions = path.read_bytes(), rows_of(study.warehouse, table)

    code, refused, error = command(project, capsys, *fit, *options)
    assert (code, refused["saved"]) == (1, False) and reason in error
    assert path.read_bytes() == working
    pd.testing.assert_frame_equal(rows_of(study.warehouse, table), predictions)

    code, forced, _ = command(project, capsys, *fit, *options, "--force")
    assert code == 0 and path.read_bytes() != working
    assert Path(forced["previous"]).read_bytes() == working and first["card"]["id"] in forced["previous"]


@pytest.mark.engines
@pytest.mark.spark_short
@pytest.mark.parametrize("external", [False, True])
def test_a_spark_table_keeps_its_definition(warehouse, tmp_path, external):
    if warehouse.engine != "spark":
        pytest.skip("only Spark rewrites a table to delete from it")
    name = f"partitioned_{external}".lower()
    table = warehouse.table(name)
    warehouse.execute(f"create schema if not exists {warehouse.host.schema}")
    warehouse.execute(
        f"create table {table} (day bigint, risk double, remark string) using orc partitioned by (day)"
        f" {f'location {warehouse.text(tmp_path)}' * external}"
        " comment 'Kept' tblproperties ('team' = 'growth')"
    )
    warehouse.write(name, pd.DataFrame({"day": [1, 2], "risk": 0.1, "remark": "seen"}), "day < 3")
    warehouse.write(name, pd.DataFrame({"day": [3], "risk": 0.2}), "day >= 2")
    rows = warehouse.query(f"select day, risk, coalesce(remark, '') from {table} order by day")
    assert rows.to_numpy().tolist() == [[1, 0.1, "seen"], [3, 0.2, ""]]
    definition = warehouse.query(f"show create table {table}").iloc[0, 0]
    assert all(part in definition for part in ("USING orc", "PARTITIONED BY (day)", "'Kept'", "'growth'"))
    assert (str(tmp_path) in definition) == external
