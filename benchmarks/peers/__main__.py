"""Times one peer in its own environment: python -m peers MODULE.FUNCTION PARQUET_FILE..."""

import json
import sys
import warnings
from importlib import import_module

import pandas as pd
from measure import Measured, measure

warnings.simplefilter("ignore")
module, function = sys.argv[1].split(".")
peer = getattr(import_module(f"peers.{module}"), function)
if module == "features":
    run = import_module("peers.features").timed(peer, *sys.argv[2:])
else:
    read = import_module("polars").read_parquet if module == "whole_job" else pd.read_parquet
    tables = [read(path) for path in sys.argv[2:]]
    # Imports happen in a first call, which is not timed.
    peer(
        *(
            table.head(20000) if module == "whole_job" else table.head(20000).assign(segment=0)
            for table in tables
        )
    )
    run = measure(lambda: peer(*tables), 3)
    # A peer in another process times itself.
    run = run.result if isinstance(run.result, Measured) else run
print(json.dumps({"seconds": run.seconds, "megabytes": run.megabytes, "answer": run.result}))
