"""Fetch the spells and columns of an analysis from the warehouse."""

import warnings

from atrisk._inference.sample import Sample, repeated_subjects
from atrisk._models.training_data import one_row_each
from atrisk._tables import StudyTables
from atrisk.checks import UnsafeTraining, refuse_unsafe_training
from atrisk.errors import AtriskError, AtriskWarning


def read_sample(study: StudyTables, columns: list[str]) -> Sample:
    study = study.without_terms().where("coalesce(followup, 0) >= 0")
    warehouse, relation = study.warehouse, study.relation_with(columns)
    counts = warehouse.query(
        f"select excluded, exit_type, cause, repeats, count(*) as n, "
        f"max(stands_for) as most from {study.relation}"
        " group by excluded, exit_type, cause, repeats"
    )
    usable = counts[counts["excluded"].isna()]
    if usable.empty:
        raise AtriskError(f"The study {study.name!r} has no usable spells. Its `excluded` column says why.")

    # Causes travel as numbers and subjects only if they can repeat, because text is slow to fetch.
    competing = sorted(set(usable.loc[usable["exit_type"] == "competing", "cause"]))
    codes = "".join(
        f" when cause = {warehouse.text(name)} then {code}" for code, name in enumerate(competing, 2)
    )
    selected = ["entry", "duration", f"case when exit_type = 'event' then 1{codes} else 0 end as cause_code"]
    selected += ["subject_id"] if usable["repeats"].any() else []
    selected += ["stands_for"] if usable["most"].max() > 1 else []
    selected += ["exit_type = 'cut' as is_cut"] if study.has_episodes else []
    aliases = {f"column_{index}": name for index, name in enumerate(columns)}
    selected += [f"{sql} as {alias}" for sql, alias in zip(study.sql_names(columns), aliases, strict=True)]
    rows = warehouse.query(f"select {', '.join(selected)} from {relation} where excluded is null")
    if len(rows) > usable["n"].sum():
        raise AtriskError(
            f"The feature model {study.features_name!r} has several rows for some spells. "
            "Give it one row per spell_id, as atrisk.features_as_of does."
        )
    if "stands_for" in rows:
        rows, _ = one_row_each(rows, rows[list(aliases)])
    # An episode of no length is no fault.
    counts = counts[(counts["excluded"] != "never_at_risk") | (not study.has_episodes)]
    excluded = counts.groupby("excluded")["n"].sum()
    caveats = [f"The study excludes {n:,} of its rows as {reason}." for reason, n in excluded.items()]
    if relation != study.relation:  # Some column is a feature.
        caveats += _leak_warnings(study)
    return Sample(
        entry=rows["entry"].to_numpy(),
        duration=rows["duration"].to_numpy(),
        cause=rows["cause_code"].to_numpy(),
        subject=repeated_subjects(rows["subject_id"]) if "subject_id" in rows else None,
        columns=rows[list(aliases)].rename(columns=aliases),
        caveats=caveats,
        is_cut=rows["is_cut"].to_numpy(bool) if "is_cut" in rows else None,
    )


def _leak_warnings(study: StudyTables) -> list[str]:
    """What would stop `fit`. Here the columns in use may be sound, so it is only said."""
    try:
        refuse_unsafe_training(study)
    except UnsafeTraining as refusal:
        message = f"The result may mislead, and `fit` would refuse: {refusal}"
        warnings.warn(message, AtriskWarning, stacklevel=5)
        return [message]
    return []
