"""Runs tables of findings through a Great Expectations checkpoint, and builds Data Docs."""

import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from atrisk.checks._data_docs import require_own, write_site
from atrisk.errors import AtriskError

# On import, Great Expectations warns about unused engines and takes over the display of warnings.
with warnings.catch_warnings(action="ignore"):
    import great_expectations as gx
    from great_expectations.data_context.types.base import (
        DataContextConfig,
        InMemoryStoreBackendDefaults,
        ProgressBarsConfig,
    )

    from atrisk.checks._shown_expectation import ExpectCheckToPass
    from atrisk.checks.expectations import suite_of


@dataclass(frozen=True)
class Verdict:
    passed: dict[str, bool]
    data_docs: Path | None  # the site's index page

    @property
    def success(self) -> bool:
        return all(self.passed.values())


def run_checkpoint(findings: Mapping[str, pd.DataFrame], directory: str | Path | None = None) -> Verdict:
    """Validate each named table of findings. With a `directory`, write Data Docs in its `data_docs`."""
    site = Path(directory).resolve() / "data_docs" if directory else None
    if site:
        require_own(site)
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(),
        analytics_enabled=False,
        progress_bars=ProgressBarsConfig(globally=False),
    )
    context = gx.get_context(project_config=config, mode="ephemeral")
    source, keys = context.data_sources.add_pandas("atrisk"), _keys(findings)
    passed = {name: _validate(context, source, key, findings[name]) for name, key in keys.items()}
    if site:
        write_site(site, findings, keys)
    return Verdict(passed, site and site / "index.html")


def _keys(findings: Mapping[str, pd.DataFrame]) -> dict[str, str]:
    """Distinct names that are safe in Data Docs' paths and pages."""
    keys: dict[str, str] = {}
    for name in findings:
        key = re.sub(r"[^A-Za-z0-9_]+", "_", name)[:80]
        keys[name] = f"{key}_{len(keys)}" if key in keys.values() or not key else key
    return keys


def _validate(context: Any, source: Any, name: str, rows: pd.DataFrame) -> bool:
    if rows.empty:
        raise AtriskError(f"{name} has no findings to validate. Check that its table has rows.")
    batch = source.add_dataframe_asset(name).add_batch_definition_whole_dataframe("findings")
    suite = context.suites.add(suite_of(name, rows["signature"], ExpectCheckToPass))
    validation = context.validation_definitions.add(
        gx.ValidationDefinition(name=name, data=batch, suite=suite)
    )
    checkpoint = context.checkpoints.add(gx.Checkpoint(name=name, validation_definitions=[validation]))
    outcome = checkpoint.run(batch_parameters={"dataframe": rows}, run_id=gx.RunIdentifier(run_name=name))
    results = [result for run in outcome.run_results.values() for result in run.results]
    # An internal error comes back as a failed expectation, but with no observed value.
    broken = [result.exception_info for result in results if "observed_value" not in result.result]
    if broken or len(results) != len(suite.expectations):
        raise AtriskError(
            f"Great Expectations could not validate {name}, so there is no verdict: {broken[:1]}"
        )
    return bool(outcome.success)
