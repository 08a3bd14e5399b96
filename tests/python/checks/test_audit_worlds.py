import runpy

from atrisk.warehouse import package_dir


def test_a_few_simulated_worlds(warehouse):
    script = runpy.run_path(str(package_dir() / "benchmarks" / "accuracy" / "audit_worlds.py"))
    verdicts = script["audit_worlds"](warehouse, dict.fromkeys(range(9), 2000), ["horizon and event"])
    assert len(verdicts) == 9 * 8
    assert verdicts["failed"].tolist() == verdicts["kind"].isin(script["WRONG"]).tolist()
