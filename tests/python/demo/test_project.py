"""Where the demo may and may not write."""

from pathlib import Path

from atrisk._demo.project import MARKER, place_project
from atrisk.cli.main import run


def test_a_folder_that_is_not_a_demo_is_left_alone(tmp_path, capsys):
    (tmp_path / "dbt_project.yml").write_text("name: mine")
    assert run(["demo", "--dir", str(tmp_path)]) == 2
    assert "is not an atrisk demo" in capsys.readouterr().err
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [
        ("dbt_project.yml", "name: mine")
    ]


def test_a_second_run_refreshes_only_what_the_demo_copied(tmp_path):
    demo, outside = tmp_path / "demo", tmp_path / "notes.txt"
    place_project(demo)
    study, own, outdated = (
        demo / "models/retail/retail.sql",
        demo / "models/mine.sql",
        demo / "macros/old.sql",
    )
    original = study.read_text()
    for path in (study, own, outdated, outside):
        path.write_text("changed")
    with (demo / MARKER).open("a") as marker:
        marker.write("macros/old.sql\n../notes.txt\n")
    place_project(demo)
    assert study.read_text() == original
    assert own.read_text() == outside.read_text() == "changed"
    assert not outdated.exists()


def test_a_checkout_runs_in_place(tmp_path, monkeypatch):
    (tmp_path / "dbt_project.yml").write_text("name: atrisk")
    monkeypatch.setattr("atrisk._demo.project.package_dir", lambda: tmp_path)
    monkeypatch.chdir(tmp_path)
    place_project(Path())
    assert [path.name for path in tmp_path.iterdir()] == ["dbt_project.yml"]
