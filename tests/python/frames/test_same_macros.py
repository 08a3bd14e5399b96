import re

import jinja2

import atrisk
from atrisk.warehouse._standalone import Macros
from support import calls


def test_with_and_without_dbt_each_public_macro_gives_the_same_sql(new_project):
    models = calls.CALLS | calls.STORES
    macros = Macros("duckdb", '"')
    public = {name for name in macros.sources if not name.startswith("_") and "__" not in name}
    assert public == set(re.findall(r"(\w+)\(", " ".join(models.values()))) - {"ref"} | {"conformance"}

    files = calls.FILES | {"models/fleeting.sql": calls.FILES["models/churn.sql"]}
    with atrisk.connect(new_project(files)) as warehouse:
        warehouse.dbt("seed")
        for name, call in models.items():
            alone = jinja2.Template(f"{{{{ atrisk.{call} }}}}").render(atrisk=macros, ref=warehouse.relation)
            assert alone.strip() == warehouse.model_sql(name).strip(), name
