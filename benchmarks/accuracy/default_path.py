"""The default path against the truth, in many small worlds: python benchmarks/accuracy/default_path.py"""

import argparse
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from worlds import AS_OF, World, study_of, world

import atrisk
from atrisk._study import Study
from atrisk.warehouse import create_project

#: The truth for a world's figures comes from this many further subjects, and their true risks.
POPULATION = 25_000


def truths(study: Study, population: World, condition: str) -> pd.DataFrame:
    rows = study.where(f"excluded is null and {condition}").spells()
    return rows.assign(truth=population.true_risk(rows["subject_id"], rows["origin_at"]))


def figures(warehouse, seed: int) -> Iterator[tuple]:
    """(name, estimate, truth, lower, upper)"""
    sample, population = world(seed), world(seed, POPULATION)
    horizon = sample.horizon
    study, large = study_of(warehouse, sample), study_of(warehouse, population, name="population")
    mature = f"entry = 0 and followup >= {horizon}"

    truth = truths(large, population, mature)["truth"].mean()
    labels = study.labels(horizon)
    yield (
        "labels: rate",
        (labels["label"] * labels["label_weight"]).sum() / labels["label_weight"].sum(),
        truth,
    )
    # A curve pools the cohorts, so it has one truth only if they are alike. With seasons they nearly are.
    if not sample.traits & {"drift", "landmarks"}:
        curve = study.cumulative_incidence(times=[horizon]).query("cause == 'event'").iloc[0]
        everyone = truths(large, population, "entry = 0")["truth"].mean()
        figure = "curve: incidence" + ", with seasons" * ("seasons" in sample.traits)
        yield figure, curve["incidence"], everyone, curve["lower"], curve["upper"]

    day = (AS_OF - pd.offsets.MonthEnd(horizon)).date()
    result = study.as_of(day).backtest(horizon)
    name = result.model.card.name
    scores = result.evaluation.set_index("model").loc[name]
    later = (
        f" and origin_at > date '{result.split_dates[0]}' - {int('landmarks' in sample.traits)}"
        if result.split_dates
        else ""
    )
    rows = truths(large.as_of(day), population, mature + later)
    risk, true = result.tested[0][name].predict(rows), rows["truth"].to_numpy()
    brier = np.mean(true * (1 - true) + (true - risk) ** 2)
    auc = roc_auc_score(np.repeat([1, 0], len(risk)), np.tile(risk, 2), sample_weight=np.r_[true, 1 - true])
    yield "backtest: event rate", scores["event_rate"], true.mean()
    yield "backtest: Brier score", scores["brier"], brier, scores["brier_lower"], scores["brier_upper"]
    yield "backtest: AUC", scores["auc"], auc, scores["auc_lower"], scores["auc_upper"]

    warehouse.execute(f"drop table if exists {warehouse.table('study_scores')}")
    warehouse.execute(f"drop table if exists {warehouse.table('study_feature_checks')}")
    run = study.as_of(day).score(result.model)
    yield "score: raises an alarm", float(any(check.message for check in run.feature_checks)), 0.0
    stored = warehouse.query(f"select * from {warehouse.table('study_scores')} where risk is not null")
    true = sample.true_risk(stored["subject_id"], stored["scored_on"])
    live, ratio = study.monitor().iloc[0], "observed_over_expected"
    yield "monitor: event rate", live["event_rate"], true.mean()
    yield (
        "monitor: observed over expected",
        live[ratio],
        true.sum() / stored["risk"].sum(),
        live[f"{ratio}_lower"],
        live[f"{ratio}_upper"],
    )
    if not sample.traits & {"drift", "seasons"}:
        yield "score: mean risk", stored["risk"].mean(), true.mean()


def summary(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.dropna(subset="estimate").assign(
        error=rows["estimate"] - rows["truth"],
        covered=((rows["lower"] <= rows["truth"]) & (rows["truth"] <= rows["upper"])).where(
            rows["lower"].notna()
        ),
    )
    return rows.groupby("figure", sort=False).agg(
        worlds=("error", "size"),
        truth=("truth", "mean"),
        bias=("error", "mean"),
        its_error=("error", "sem"),
        covered=("covered", "mean"),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--output", type=Path, help="A CSV file for each world's figures.")
    options, rows = parser.parse_args(), []
    warnings.simplefilter("ignore", atrisk.AtriskWarning)
    with tempfile.TemporaryDirectory() as folder, atrisk.connect(create_project(Path(folder))) as warehouse:
        for seed in range(options.first_seed, options.first_seed + options.worlds):
            try:
                for figure in figures(warehouse, seed):
                    rows.append(
                        dict(
                            zip(
                                ["seed", "figure", "estimate", "truth", "lower", "upper"],
                                [seed, *figure],
                                strict=False,
                            )
                        )
                    )
            except atrisk.AtriskError as error:
                print(f"World {seed} was refused: {error}")
    if options.output:
        pd.DataFrame(rows).to_csv(options.output, index=False)
    print(summary(pd.DataFrame(rows)).to_string(float_format="{:.4f}".format))


if __name__ == "__main__":
    main()
