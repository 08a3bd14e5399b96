"""Times one peer in its own environment: python -m peers MODULE.FUNCTION PARQUET_FILE..."""

import json
import sys
import warnings
from importlib import import_module

import pandas as pd
from measure import measure

warnings.simplefilter("ignore")
module, function = sys.argv[1].split(".")
peer = getattr(import_module(f"peers.{module}"), function)
read = import_module("polars").read_parquet if "polars" in function else pd.read_parquet
tables = [read(path) for path in sys.argv[2:]]
# Imports happen in a first call, which is not timed.
peer(*(table.head(2000) if module == "features" else table.head(20000).assign(segment=0) for table in tables))
run = measure(lambda: peer(*tables), 3)
answer = run.result
if module == "features":
    answer = [float(answer[name].sum()) for name in import_module("peers.features").COLUMNS]
print(json.dumps({"seconds": run.seconds, "megabytes": run.megabytes, "answer": answer}))
