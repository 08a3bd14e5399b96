import runpy

from support.reference import ROOT


def test_a_few_simulated_worlds(warehouse):
    script = runpy.run_path(str(ROOT / "benchmarks" / "accuracy" / "audit_worlds.py"))
    verdicts = script["audit_worlds"](warehouse, dict.fromkeys(range(9), 2000), ["horizon and event"])
    assert len(verdicts) == 9 * 8
    assert verdicts["failed"].tolist() == verdicts["kind"].isin(script["WRONG"]).tolist()
