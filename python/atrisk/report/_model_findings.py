"""What the models' figures say, in plain words."""

from collections.abc import Iterator

import pandas as pd

from atrisk._pages import Finding
from atrisk._wording import counted, limits, number, percent, span
from atrisk.report._figures import Figures
from atrisk.report._model_drawing import amount, amount_limits
from atrisk.report._model_figures import Tested

_Z = 1.96
_ROUNDING = 1e-12


def forecast(figures: Figures, rows: pd.DataFrame, value: str | None) -> Iterator[Finding]:
    last = rows[rows["time"] == rows["time"][rows["events"].notna()].max()].dropna(subset="events")
    total, words = last.sum(numeric_only=True, min_count=1), figures.words
    # Groups share the model's error, so their limits do not add up.
    spread = {
        name: f" (95% limits {amount_limits(total, name)})" if len(last) == 1 else ""
        for name in ("events", "value")
    }
    lost = f", worth {amount(total['value'])}{f' in {value}' if value else ''}{spread['value']}"
    yield Finding(
        f"Among the {counted(total['n'], words.row if words.row == 'spell' else words.subject)} at risk "
        f"now, expect {words.cases(total['events'])} in the next "
        f"{span(last['time'].iloc[0], figures.unit)}{spread['events']}"
        f"{lost if pd.notna(total['value']) else ''}.",
        "Part of this is extrapolated." if last["extrapolated"].any() else "",
    )


def drivers(rows: pd.DataFrame) -> Iterator[Finding]:
    first = rows.iloc[0]
    way = "" if first["way"] == "mixed" else f": it is {first['way'].replace(' it is', ' that is')}"
    yield Finding(f"The risk depends most on {first['feature']}{way}.", "")


def judged_model(tested: Tested, in_use: str | None) -> pd.Series:
    """The one that is in use, or else the one with the lowest Brier score."""
    own = tested.evaluation[(tested.evaluation["model"] == in_use) & tested.evaluation["brier"].notna()]
    return (own if len(own) else tested.evaluation).iloc[0]


def ranking(figures: Figures, tested: Tested, model: pd.Series) -> Iterator[Finding]:
    name, rows = f"The model “{model['model']}”", figures.words.subjects
    auc = f"Its AUC is {number(model['auc'], 3)}" + (
        "."
        if pd.isna(model["auc_lower"])
        else f" (95% limits {model['auc_lower']:.3f} to {model['auc_upper']:.3f})."
    )
    if not (model["auc_lower"] > 0.5 or model["auc"] == 1):
        yield Finding(f"{name} does not clearly rank {rows} better than chance.", auc)
        return
    top = tested.lift[(tested.lift["model"] == model["model"]) & (tested.lift["top"] == 0.2)].iloc[0]
    yield Finding(
        f"{name} ranks {rows} better than chance: its riskiest fifth holds {top['capture']:.0%} of the "
        f"events.",
        auc,
    )


def tie(tested: Tested) -> Iterator[Finding]:
    scored = tested.evaluation.dropna(subset="brier")["model"]
    gaps = tested.comparison[
        (tested.comparison["reference"] == scored.iloc[0]) & tested.comparison["model"].isin(scored)
    ]
    if tied := [f"“{name}”" for name in gaps["model"][~(gaps["brier_difference_lower"] > _ROUNDING)]]:
        yield Finding(
            f"“{scored.iloc[0]}” is tied with {' and '.join(tied)}.",
            "Their Brier scores differ by no more than chance would give.",
        )
    elif len(gaps):
        yield Finding(
            f"“{scored.iloc[0]}” is the best of the {len(scored)} models.", "Its lead is beyond chance."
        )


def calibration(tested: Tested, model: pd.Series) -> Iterator[Finding]:
    predicted, observed = model["mean_risk"], model["event_rate"]
    bins = tested.calibration[tested.calibration["model"] == model["model"]]
    clustered = tested.level["std_err"][tested.level["model"] == model["model"]].fillna(0).max()
    # With no events the rate has no error of its own, so that of the predicted rate is the least.
    error = max(clustered, (predicted * (1 - predicted) / model["n"]) ** 0.5)
    level = (
        "about right"
        if abs(predicted - observed) <= _Z * error
        else "too high"
        if predicted > observed
        else "too low"
    )
    missed = int(((bins["mean_risk"] < bins["lower"]) | (bins["mean_risk"] > bins["upper"])).sum())
    yield Finding(
        f"On average the risks of “{model['model']}” are {level}: {percent(predicted)} predicted, and "
        f"{percent(observed)} observed.",
        f"In {missed} of {counted(len(bins), 'bin')}, "
        f"the predicted risk lies outside the 95% limits of the rate.",
    )


def live(rows: pd.DataFrame) -> Iterator[Finding]:
    last = rows[rows["status"] == "evaluated"].iloc[-1]
    lower, upper = (last[f"observed_over_expected_{side}"] for side in ("lower", "upper"))
    verdict = "were too low" if lower > 1 else "were too high" if upper < 1 else "came true, within chance"
    yield Finding(
        f"The scores of {str(last['scored_on'])[:10]} {verdict}: {percent(last['mean_risk'])} was "
        f"predicted, and {percent(last['event_rate'])} observed.",
        f"Observed over predicted has 95% limits of {limits(last, 'observed_over_expected')}.",
    )
