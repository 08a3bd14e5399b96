"""The expectation that `atrisk check` runs. Its observed value is each finding's message."""

from typing import Any, ClassVar

import pandas as pd
from great_expectations.expectations.expectation import BatchExpectation
from great_expectations.render import LegacyDiagnosticRendererType, RenderedStringTemplateContent
from great_expectations.render.renderer.renderer import renderer

from atrisk.checks._shown import SEVERITY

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
        rows = rows.sort_values("status", key=lambda status: status.map(SEVERITY.index), kind="stable")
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
