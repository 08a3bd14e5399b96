"""From a study and the user's arguments to a Cox model or a log-rank test."""

from collections.abc import Mapping
from typing import Any

from atrisk._inference.arguments import as_time, require_choice, require_columns
from atrisk._inference.covariates import MISSING_RULES
from atrisk._inference.cox_model import CoxModel, CoxSettings
from atrisk._inference.log_rank import LogRank, compare_groups
from atrisk._inference.partial_likelihood import TIES
from atrisk._inference.reading import read_sample
from atrisk._study_rows import Columns, as_list
from atrisk._tables import StudyTables
from atrisk.errors import AtriskError


def cox(
    study: StudyTables,
    covariates: Columns,
    ties: str = "efron",
    strata: Columns = None,
    *,
    horizon: float | None = None,
    missing: str = "error",
    categorical: Columns = None,
    reference: Mapping[str, Any] | None = None,
) -> CoxModel:
    require_choice("cox", "ties", ties, TIES)
    require_choice("cox", "missing", missing, MISSING_RULES)
    if not isinstance(reference, Mapping | None):
        raise AtriskError("cox: `reference` must map covariates to levels, such as {'plan': 'basic'}.")
    horizon = study.declared_horizon if horizon is None else horizon
    settings = CoxSettings(
        covariates=as_list(covariates),
        ties=ties,
        strata=as_list(strata),
        horizon=None if horizon is None else as_time("horizon", horizon),
        missing=missing,
        categorical=as_list(categorical),
        reference=reference or {},
    )
    require_columns("cox", "covariates", settings.covariates, settings.strata)
    for name in [*settings.categorical, *settings.reference]:
        if name not in settings.covariates:
            raise AtriskError(f"cox: `{name}` is in `categorical` or `reference`, so add it to `covariates`.")
    return CoxModel(read_sample(study, settings.covariates + settings.strata), settings)


def logrank(study: StudyTables, by: Columns, strata: Columns = None) -> LogRank:
    """Test that the groups of `by` share one cause-specific hazard within each group of `strata`."""
    by, strata = as_list(by), as_list(strata)
    require_columns("logrank", "by", by, strata)
    return compare_groups(read_sample(study, by + strata), by, strata)
