import csv
import io
import json

import pytest

import binomix as bx
from binomix.command import main


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "units.csv"
    path.write_text("unit,successes,trials\n007,12,100\n=1+1,9,80\n$x^$,41,120\nidle,0,0\n")
    return str(path)


def test_json_matches_the_function(file, capsys):
    options = ["--benchmark", "0.12", "--fdr", "0.1", "--confidence-level", "0.8"]
    assert main(["units", file, *options, "--format", "json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    fit = bx.fit_distribution([12, 9, 41], [100, 80, 120])
    assert printed["low"] == fit.units(confidence_level=0.8).low.tolist()
    assert printed["units"] == ["007", "=1+1", "$x^$"]
    assert printed["flag"] == ["", "", "above"]
    assert (printed["benchmark"], printed["fdr"], printed["n_dropped"]) == (0.12, 0.1, 1)


def test_names_cannot_become_formulas(file, capsys):
    assert main(["units", file, "--format", "csv"]) == 0
    rows = csv.DictReader(io.StringIO(capsys.readouterr().out))
    assert [row["unit"] for row in rows] == ["007", "'=1+1", "$x^$"]


def test_the_table_is_not_shortened(tmp_path, capsys):
    path = tmp_path / "many.csv"
    path.write_text("unit,successes,trials\n" + "".join(f"u{i},{i},99\n" for i in range(60)))
    assert main(["units", str(path)]) == 0
    assert " u30 " in capsys.readouterr().out


def test_plot_is_written(file, tmp_path):
    assert main(["units", file, "--plot", str(tmp_path / "units.png")]) == 0
    assert (tmp_path / "units.png").read_bytes().startswith(b"\x89PNG")


def test_a_bad_benchmark_is_refused(file, capsys):
    assert main(["units", file, "--benchmark", "20"]) == 2
    assert "benchmark must be between 0 and 1" in capsys.readouterr().err
