"""What a study's own figures say, in plain words."""

from collections.abc import Iterator

import pandas as pd

from atrisk._pages import Finding, Tile
from atrisk._wording import capital, counted, limits, number, percent, span
from atrisk.report._figures import Figures
from atrisk.report._groups import Groups

# A naive figure that is closer than this share of the rate is called close.
_MATERIAL_GAP = 0.02


def tiles(figures: Figures) -> list[Tile]:
    now, counts, words = figures.now, figures.counts, figures.words
    detail = "allowing for censoring" if pd.isna(now["lower"]) else f"95% limits {limits(now)}"
    return [
        Tile(
            f"Within {figures.within}",
            "Not known" if pd.isna(now["incidence"]) else percent(now["incidence"]),
            detail,
        ),
        Tile("A naive count says", percent(figures.naive_events / counts["n_usable"]), _naive_count(figures)),
        Tile(
            f"{capital(words.subjects)} followed",
            number(counts["subjects"]),
            f"with {words.cases(counts['events'])} at any time",
        ),
    ]


def _naive_count(figures: Figures) -> str:
    rows = counted(figures.counts["n_usable"], figures.words.row)
    return f"{figures.naive_events:,} of {rows} were seen to have it within {figures.within}"


def rate(figures: Figures) -> Iterator[Finding]:
    now, words, within = figures.now, figures.words, figures.within
    chance = f"The chance of {words.event} within {within} of {words.origin}"
    if pd.isna(now["incidence"]):
        longest = figures.counts["longest"]
        yield Finding(
            f"{chance} cannot be known yet.",
            f"Nobody was observed for {within}; the longest is {span(longest, figures.unit)}. "
            f"Choose a shorter horizon, or wait."
            if longest < figures.horizon
            else str(now["note"]),
        )
    elif now["incidence"] == 0:
        yield Finding(f"No event was seen within {within}.", "That does not show that the risk is 0.")
    else:
        spread = "" if pd.isna(now["lower"]) else f" (95% limits {limits(now)})"
        condition = "" if pd.isna(now["note"]) else ", not counting time in which nobody was observed"
        yield Finding(
            f"{chance} is {percent(now['incidence'])}{spread}{condition}.",
            "It allows for those who have not been followed for that long." if not condition else now["note"],
        )


def landmarks(figures: Figures) -> Iterator[Finding]:
    counts, words = figures.counts, figures.words
    if words.observed:
        yield Finding(
            f"It rests on {counted(counts['subjects'], words.subject)}, observed {words.observed}, with "
            f"{words.cases(counts['events'])}.",
            f"They make {counted(counts['n_usable'], words.row)}, and the limits allow for that.",
        )


def naive(figures: Figures) -> Iterator[Finding]:
    true, share = figures.now["incidence"], figures.naive_events / figures.counts["n_usable"]
    if true > 0 and abs(true - share) > _MATERIAL_GAP * true:
        yield Finding(
            f"A naive count {'understates' if share < true else 'overstates'} it, at {percent(share)}, "
            f"because not everyone was observed for the whole {figures.within}.",
            f"{_naive_count(figures)}.",
        )


def immaturity(figures: Figures) -> Iterator[Finding]:
    young, usable = figures.counts["n_immature"], figures.counts["n_usable"]
    if young:
        yield Finding(
            f"{percent(young / usable)} are too recent to have a label.",
            f"For {counted(young, figures.words.row)}, the {figures.within} had not passed when "
            "observation ended. A model must not learn them as negatives.",
        )


def groups(found: Groups) -> Iterator[Finding]:
    if not (gap := found.difference()):
        return
    higher, lower = gap.higher, gap.lower
    points, low, high = (number(100 * each, 1) for each in (gap.estimate, gap.low, gap.high))
    compared = (
        f"“{higher['segment']}” is {points} points higher than “{lower['segment']}” (95% limits {low} to "
        f"{high})"
    )
    verdict = "which is more than chance would give" if gap.is_clear else "which could be chance"
    many = "" if gap.is_clear or gap.groups == 2 else "no group clearly differs from another: "
    yield Finding(
        f"By {', '.join(found.by)}, {many}{compared}, {verdict}.",
        f"Their rates are {percent(higher['incidence'])} and {percent(lower['incidence'])}."
        + (f" The limits allow for comparing {gap.groups} groups." if gap.groups > 2 else ""),
    )


def competing(figures: Figures) -> Iterator[Finding]:
    now = figures.now
    rivals = 1 - now["survival"] - now["incidence"]
    if rivals > 1e-12:
        yield Finding(
            f"Another {percent(rivals)} end within {figures.within} in a way that rules "
            f"{figures.words.event} out.",
            f"Treating those as still at risk would wrongly give {percent(now['naive_one_minus_km'])}.",
        )


def dropout(figures: Figures) -> Iterator[Finding]:
    now = figures.at_horizon(figures.sensitivity).iloc[0]
    if now["worst"] - now["best"] > 1e-12:
        yield Finding(
            "The rate assumes that those who were lost from view were like those who stayed.",
            f"At half their risk it would be {percent(now['lower_risk'])}, and at double "
            f"{percent(now['higher_risk'])}. The extremes are {percent(now['best'])} "
            f"and {percent(now['worst'])}.",
        )


def tail(figures: Figures, rows: pd.DataFrame) -> Iterator[Finding]:
    last, left = (
        rows.iloc[-1],
        "will not have ended in any way" if figures.counts["n_competing"] else "will be left",
    )
    yield Finding(
        f"By extrapolation, {percent(last['survival'])} {left} after "
        f"{span(last['time'], figures.unit)} "
        f"(95% limits {limits(last)}).",
        "",
    )


def checks(figures: Figures) -> Iterator[Finding]:
    failed, excluded = int(figures.checks["failed"].sum()), figures.counts["n_excluded"]
    if failed:
        unused = f", and {counted(excluded, 'row')} could not be used" if excluded else ""
        yield Finding(
            f"{counted(failed, 'check')} of the data failed{unused}, so treat these figures with care.",
            "The table says what to repair.",
        )
    elif excluded:
        yield Finding(f"{counted(excluded, 'row')} could not be used.", "The last table gives the reasons.")
