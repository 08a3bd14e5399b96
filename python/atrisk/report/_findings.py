"""What a report's figures say, in plain words."""

from collections.abc import Iterator

import pandas as pd

from atrisk.report._figures import Figures, ModelFigures
from atrisk.report._page import Finding, Tile
from atrisk.report._wording import counted, limits, percent, span

# Smaller groups stay in the table, but no finding rests on them.
_SMALLEST_GROUP_NAMED = 30
# A naive figure that is closer than this share of the rate is called close.
_MATERIAL_GAP = 0.02


def tiles(figures: Figures) -> list[Tile]:
    now, counts = _now(figures), figures.counts
    detail = "allowing for censoring" if pd.isna(now["lower"]) else f"95% limits {limits(now)}"
    return [
        Tile("The rate", "Not known" if pd.isna(now["incidence"]) else percent(now["incidence"]), detail),
        Tile("A naive count says", percent(now["naive_event_share"]), "events so far, over everyone"),
        Tile(
            "Spells followed", f"{counts['n_usable']:,}", f"{counted(counts['n_event'], 'event')} seen in all"
        ),
    ]


def findings(figures: Figures) -> list[Finding]:
    kinds = (_rate, _immaturity, _groups, _competing, _dropout, _models, _cautions)
    return [finding for kind in kinds for finding in kind(figures)]


def _now(figures: Figures) -> pd.Series:
    return figures.at_horizon(figures.curve).iloc[0]


def _rate(figures: Figures) -> Iterator[Finding]:
    now, within = _now(figures), span(figures.horizon, figures.unit)
    rate, naive = now["incidence"], now["naive_event_share"]
    if pd.isna(rate):
        longest = span(figures.counts["longest"], figures.unit)
        yield Finding(
            "The rate cannot be known yet.",
            f"Nobody was observed for {within}; the longest is {longest}. Choose a shorter horizon, or wait.",
        )
        return
    if rate == 0:
        yield Finding(f"No event was seen within {within}.", "That does not show that the risk is 0.")
        return
    yield Finding(
        f"{percent(rate)} have the event within {within}.",
        f"This uses every spell for as long as it was observed. The 95% limits are {limits(now)}."
        if pd.notna(now["lower"])
        else "This uses every spell for as long as it was observed.",
    )
    if abs(rate - naive) <= _MATERIAL_GAP * rate:
        yield Finding(
            "A naive count comes close here.", f"Events so far, over everyone, give {percent(naive)}."
        )
    else:
        yield Finding(
            f"A naive count {'understates' if naive < rate else 'overstates'} it.",
            f"Events so far, over everyone, give {percent(naive)}. That treats those who were not observed "
            f"for the whole {within} as if they had been.",
        )


def _immaturity(figures: Figures) -> Iterator[Finding]:
    young, usable = figures.counts["n_immature"], figures.counts["n_usable"]
    if young:
        yield Finding(
            f"{percent(young / usable)} are too recent to have a label.",
            f"For {counted(young, 'spell')}, the {span(figures.horizon, figures.unit)} had not passed when "
            "observation ended. A model must not learn them as negatives.",
        )


def _groups(figures: Figures) -> Iterator[Finding]:
    if not figures.by:
        return
    groups = figures.groups
    groups = groups[(groups["n"] >= _SMALLEST_GROUP_NAMED) & groups["note"].isna()]
    if groups["incidence"].nunique() < 2:
        return
    high, low = groups.iloc[0], groups.iloc[-1]
    if pd.isna(high["lower"]) or pd.isna(low["upper"]):
        comparison = "One of them has no limits, because its rate is 0% or 100%."
    elif high["lower"] > low["upper"]:
        comparison = "Their limits do not overlap."
    else:
        comparison = "Their limits overlap."
    yield Finding(
        f"By {', '.join(figures.by)}, the rate runs from {percent(low['incidence'])} "
        f"to {percent(high['incidence'])}.",
        f"Among groups of {_SMALLEST_GROUP_NAMED} spells or more, “{high['segment']}” is highest and "
        f"“{low['segment']}” is lowest. {comparison}",
    )


def _competing(figures: Figures) -> Iterator[Finding]:
    now = _now(figures)
    rivals = 1 - now["survival"] - now["incidence"]
    if rivals > 1e-12:
        yield Finding(
            f"Another {percent(rivals)} end in a way that rules the event out.",
            f"Treating those as censored would raise the rate to {percent(now['naive_one_minus_km'])}.",
        )


def _dropout(figures: Figures) -> Iterator[Finding]:
    if not figures.counts["n_dropout"]:
        return
    now = figures.at_horizon(figures.sensitivity).iloc[0]
    if now["worst"] - now["best"] > 1e-12:
        yield Finding(
            "The rate assumes that dropouts were like those who stayed.",
            f"At half their risk it would be {percent(now['lower_risk'])}, and at double "
            f"{percent(now['higher_risk'])}. The extremes are {percent(now['best'])} "
            f"and {percent(now['worst'])}.",
        )


def _models(figures: Figures) -> Iterator[Finding]:
    if figures.models and figures.models.evaluation["brier"].notna().any():
        yield _best_model(figures.models)


def _best_model(models: ModelFigures) -> Finding:
    best = models.evaluation.iloc[0]
    name = best["model"]
    if not (
        models.against_null.loc[models.against_null["model"] == name, "brier_difference_upper"] < 0
    ).any():
        return Finding(
            "No model is clearly better than one risk for everybody.",
            f"The best, “{name}”, does not beat that flat guess by more than chance would.",
        )
    top = models.lift[(models.lift["model"] == name) & (models.lift["top"] == 0.2)].iloc[0]
    return Finding(
        f"The best model, “{name}”, beats a flat guess.",
        f"Its error (Brier score) is {best['ipa']:.0%} lower, and the fifth that it ranks riskiest holds "
        f"{top['capture']:.0%} of the events.",
    )


def _cautions(figures: Figures) -> Iterator[Finding]:
    now = _now(figures)
    if pd.notna(now["incidence"]) and pd.notna(now["note"]):
        yield Finding("Read the curve with care.", now["note"])
    if excluded := figures.counts["n_excluded"]:
        yield Finding(f"{counted(excluded, 'row')} could not be used.", "The next table gives the reasons.")
