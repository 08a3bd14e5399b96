"""Runs tables of findings through a Great Expectations checkpoint, and builds Data Docs."""

import html
import re
import shutil
import tempfile
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from atrisk._atomic import drafted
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

_STYLES = Path(__file__).with_name("data_docs.css")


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
        _require_own(site)
    with tempfile.TemporaryDirectory() as scratch:
        context = _context(Path(scratch))
        source = context.data_sources.add_pandas("atrisk")
        keys = _keys(findings)
        passed = {name: _validate(context, source, key, findings[name]) for name, key in keys.items()}
        if site:
            context.build_data_docs()
            with drafted(site) as draft:
                shutil.copytree(Path(scratch) / "site", draft)
                _write_index(draft, keys, passed)
    return Verdict(passed, site and site / "index.html")


def _write_index(site: Path, keys: dict[str, str], passed: dict[str, bool]) -> None:
    """The stock index lists its pages with scripts from the internet, and is empty without them."""
    items = []
    for name, key in keys.items():
        page = next((site / "validations" / key).rglob("*.html")).relative_to(site).as_posix()
        items.append(
            f'<li><a href="{page}">{html.escape(name)}</a>: {"passed" if passed[name] else "failed"}</li>'
        )
    (site / "index.html").write_text(
        '<!doctype html><html lang="en"><meta charset="utf-8"><title>Data Docs</title>'
        f"<style>{_STYLES.read_text(encoding='utf-8')}</style>"
        f"<h1>Data Docs</h1><ul>{''.join(items)}</ul></html>",
        encoding="utf-8",
    )


def _require_own(site: Path) -> None:
    if site.exists() and {path.name for path in site.iterdir()} - {
        "index.html",
        "expectations",
        "validations",
        "static",
    }:
        raise AtriskError(
            f"{site} holds other files than Data Docs, and would be replaced. Name another folder."
        )


def _keys(findings: Mapping[str, pd.DataFrame]) -> dict[str, str]:
    """Distinct names that are safe in Data Docs' paths and pages."""
    keys: dict[str, str] = {}
    for name in findings:
        key = re.sub(r"[^A-Za-z0-9_]+", "_", name)[:80]
        keys[name] = f"{key}_{len(keys)}" if key in keys.values() or not key else key
    return keys


def _context(scratch: Path) -> Any:
    styles = scratch / "custom_data_docs" / "styles"
    styles.mkdir(parents=True)
    shutil.copy(_STYLES, styles / "data_docs_custom_styles.css")
    site = {
        "class_name": "SiteBuilder",
        "show_how_to_buttons": False,
        "store_backend": {
            "class_name": "TupleFilesystemStoreBackend",
            "base_directory": str(scratch / "site"),
        },
        "site_index_builder": {"class_name": "DefaultSiteIndexBuilder"},
    }
    config = DataContextConfig(
        store_backend_defaults=InMemoryStoreBackendDefaults(),
        data_docs_sites={"atrisk": site},
        plugins_directory=str(scratch),
        analytics_enabled=False,
        progress_bars=ProgressBarsConfig(globally=False),
    )
    return gx.get_context(project_config=config, mode="ephemeral")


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
