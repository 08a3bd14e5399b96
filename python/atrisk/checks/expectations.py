"""Great Expectations' view of the checks: an expectation on a table of findings, and the two suites.

Import this module before opening a saved suite, or the suite loads with no expectations.
"""

from collections.abc import Iterable
from typing import Any, ClassVar

import pandas as pd
from great_expectations import ExpectationSuite
from great_expectations.expectations.expectation import BatchExpectation
from great_expectations.render import LegacyDiagnosticRendererType, RenderedStringTemplateContent
from great_expectations.render.renderer.renderer import renderer

_FEATURES = {
    "feature_stands_in_for_time": "No feature stands in for observation time.",
    "feature_measured_after_event": "No feature was measured after the event.",
}
LABEL_AUDIT = {
    "rate_rises_with_observation_time": "The positive rate does not rise with observation time.",
    "young_rows_labelled_zero": "No row too young for the horizon is labelled 0.",
    "young_positives_kept": "Young positives are dropped with the young negatives, or weighted.",
    "label_disagrees_with_event": "The label agrees with the event time and the horizon.",
    "drift_between_cohorts": "Mature cohorts have the same rate.",
    "unusable_rows": "Every labelled row can be audited.",
} | _FEATURES
STUDY_CHECKS = {
    "excluded_rows": "No row is excluded for a fault.",
    "feature_after_reference": "No feature used a row from after its reference time.",
    "feature_not_before_event": "Every row that fed a feature precedes the event.",
    "stale_outcomes": "Outcomes are recorded up to as_of.",
    "stale_features": "No feature source has gone silent.",
    "thin_risk_set": "Enough spells are at risk, up to the horizon.",
    "heavy_dropout": "Few spells drop out.",
    "horizon_inside_inactivity_gap": "The horizon is no shorter than the inactivity gap.",
    "large_weights": "No censoring weight is large.",
    "small_effective_size": "The weighted sample is large enough.",
    "dropout_depends_on_features": "Dropout does not depend on the features.",
} | _FEATURES
_DESCRIPTIONS = LABEL_AUDIT | STUDY_CHECKS | {"as_of_is_covered": "The source has rows up to as_of."}

_SEVERITY = ["error", "warning", "passed", "skipped"]
_MOST_GROUPS_SHOWN = 10


class ExpectCheckToPass(BatchExpectation):
    """Expect no row with this `signature` to have failed, in the rows of `label_audit` or `study_checks`.

    SQL has already decided, so this agrees with the dbt test. A warning succeeds and is shown.
    """

    signature: str
    fetch_all: bool = True

    metric_dependencies: ClassVar[tuple[str, ...]] = ("table.head",)
    success_keys: ClassVar[tuple[str, ...]] = ("signature", "fetch_all")

    def _validate(
        self, metrics: dict[str, Any], runtime_configuration: Any = None, execution_engine: Any = None
    ) -> dict[str, Any]:
        findings = metrics["table.head"]
        rows = findings[findings["signature"] == self.signature]
        if rows.empty or rows["failed"].isna().any():
            raise ValueError(f"The batch has no verdict on {self.signature}.")
        rows = rows.sort_values("status", key=lambda status: status.map(_SEVERITY.index), kind="stable")
        groups = list(rows.columns[: rows.columns.get_loc("signature")])
        shown = rows.head(_MOST_GROUPS_SHOWN).to_dict("records")
        observed = " ".join(_observed(row, groups) for row in shown)
        if len(rows) > len(shown):
            observed += f" There are {len(rows) - len(shown)} more groups."
        return {"success": not rows["failed"].any(), "result": {"observed_value": observed}}

    @classmethod
    @renderer(renderer_type=LegacyDiagnosticRendererType.OBSERVED_VALUE)
    def _diagnostic_observed_value_renderer(
        cls, configuration: Any = None, result: Any = None, runtime_configuration: Any = None
    ) -> Any:
        """Data Docs write a plain observed value as HTML, and escape only a template's parameters."""
        observed = cls._get_observed_value_from_evr(result=result)
        return RenderedStringTemplateContent(
            string_template={"template": "$observed", "params": {"observed": observed}}
        )


def _observed(row: dict[str, Any], groups: list[str]) -> str:
    details = [f"{name} = {row[name]}" for name in groups]
    if pd.notna(row["statistic"]):
        details.append(f"statistic {row['statistic']:,.3f}".rstrip("0").rstrip("."))
    return (
        f"{row['status'].capitalize()}{' (' + ', '.join(details) + ')' if details else ''}: {row['message']}"
    )


def suite_of(name: str, signatures: Iterable[str]) -> ExpectationSuite:
    expectations = [
        ExpectCheckToPass(signature=signature, description=_DESCRIPTIONS.get(signature))
        for signature in dict.fromkeys(signatures)
    ]
    return ExpectationSuite(name, expectations)


def label_audit_suite(name: str = "label_audit") -> ExpectationSuite:
    """For a batch that holds the rows of `label_audit`."""
    return suite_of(name, LABEL_AUDIT)


def study_checks_suite(name: str = "study_checks") -> ExpectationSuite:
    """For a batch that holds the rows of `study_checks`."""
    return suite_of(name, STUDY_CHECKS)
