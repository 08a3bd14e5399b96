import contextlib
import itertools

import pytest
from hypothesis import HealthCheck, settings

import atrisk
from atrisk.warehouse import create_project
from support import servers
from support.lab import Lab
from support.projects import project_with

settings.register_profile(
    "quick", derandomize=True, deadline=None, max_examples=15, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

_schema_numbers = itertools.count()


def pytest_addoption(parser):
    parser.addoption("--engine", choices=[*servers.PROFILES, "bigquery"], default="duckdb")


@pytest.fixture(scope="session")
def profile(request):
    if (engine := request.config.getoption("engine")) == "bigquery":
        pytest.skip("dbt cannot connect to the reference engine")
    with servers.PROFILES[engine](**servers.SPARK_FOR_TINY_TABLES if engine == "spark" else {}) as output:
        yield output


@pytest.fixture(scope="session")
def warehouse(request, tmp_path_factory):
    """A project with no models, parsed once. Most tests run macros through it."""
    if request.config.getoption("engine") == "bigquery":
        from support.bigquery import ReferenceHost

        yield atrisk.Connection(ReferenceHost())
        return
    profile = request.getfixturevalue("profile")
    with atrisk.connect(create_project(tmp_path_factory.mktemp("warehouse"), profile)) as connection:
        yield connection


@pytest.fixture
def lab(warehouse):
    with contextlib.ExitStack() as stack:
        yield Lab(warehouse, stack)


@pytest.fixture(scope="session")
def new_project(profile, tmp_path_factory):
    """Makes a project in a schema of its own from {"models/a.sql": text}. Parsing one takes seconds."""

    def make(files):
        own = {} if profile["type"] == "duckdb" else {"schema": f"project_{next(_schema_numbers)}"}
        return project_with(files, tmp_path_factory.mktemp("project"), profile | own)

    return make
