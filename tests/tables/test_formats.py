import csv
import io
import json
import re
import shutil
import subprocess

import pytest

import derive

GRID = ("--vary", "n = 2, 3", "--vary", "k = 1, 3", "--digits", "4")


def test_csv_has_a_plain_header_and_marks_a_failed_cell(run, coin):
    status, output, errors = run(coin, *GRID, "--format", "csv")
    header, *rows = csv.reader(io.StringIO(output))
    assert header == ["n", "k", "mean(p)", "status", "notes"]
    assert [row[:4] for row in rows] == [
        ["2", "1", "0.5000", "exact"],
        ["2", "3", "", "failed"],
        ["3", "1", "0.4000", "exact"],
        ["3", "3", "0.8000", "exact"],
    ]
    assert "impossible" in rows[1][4]
    assert status == 1 and "1 of 4 cells failed" in errors


def test_json_says_how_the_table_was_made(run, scales):
    document = json.loads(run(scales, "--vary", "b = 2", "--vary", "n = 1, 2", "--digits", "12", "--format", "json")[1])
    assert (document["schema"], document["digits"], document["problem"]["over"]) == (1, 12, ["theta in {1, b}"])
    assert {"derive-bayes", "sympy", "mpmath", "python-flint"} <= document["versions"].keys()
    alone = derive.Problem.load(scales, let=["b = 2", "n = 2"]).minimax(12).data()
    row = document["rows"][1]
    assert row.pop("at") == {"b": "2", "n": "2"}
    assert {step["verdict"] for step in row["steps"]} >= {"proved"}
    assert all(row[name] == alone[name] for name in ("atoms", "weights", "minimax_risk", "status"))


def test_every_answer_in_json_has_steps(run, coin):
    rows = json.loads(run(coin, "--vary", "n = 3", "--vary", "k = 0, 1", "--format", "json")[1])["rows"]
    assert [(row["answers"][0]["exact"], bool(row["answers"][0]["steps"])) for row in rows] == [
        ("1/5", True),
        ("2/5", True),
    ]


@pytest.mark.parametrize("name", ["csv", "json"])
def test_the_bytes_do_not_depend_on_the_workers(run, scales, name):
    arguments = (scales, "--vary", "b = 1.5:3:0.5", "--vary", "n = 1, 9", "--digits", "15", "--format", name)
    alone = run(*arguments, "--workers", "1")
    assert alone[0] == 0 and alone == run(*arguments, "--workers", "3")


def test_a_spreadsheet_finds_no_formula_to_run():
    table = derive.table(derive.Problem(prior="t ~ Uniform(0, 2)", ask="mean(c*d*t)"), {"c": ["-1", "-1/3"]})
    assert [row[:2] for row in csv.reader(io.StringIO(table.csv()))][1:] == [["-1", "'-d"], ["'-1/3", "'-d/3"]]


def test_a_pivot_sets_values_side_by_side(run, coin):
    lines = run(coin, *GRID, "--pivot", "k", "--format", "markdown")[1].splitlines()
    assert [line for line in lines if line.startswith("| ")] == [
        "| $n$ | $k = 1$ | $k = 3$ |",
        "| 2 | 0.5000 | failed |",
        "| 3 | 0.4000 | 0.8000 |",
    ]


def test_an_estimate_is_marked_as_one(scales):
    text = derive.table(derive.Problem.load(scales), {"b": 2, "n": 1}, 6, "mpmath", columns="p*").text()
    assert "0.526182†" in text and "certified" not in text


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("pivot", [None, "k"])
def test_latex_compiles_fits_and_breaks_across_pages(coin, tmp_path, pivot):
    problem = derive.Problem.load(coin, title=r"100% & \input{missing} $x_1$")
    derive.table(problem, {"n": "4:33", "k": "1, 2, 3, 1/2"}, 50, output=tmp_path / "table.tex", pivot=pivot)
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "table.tex"]
    for _ in range(2):  # longtable settles its widths on the second pass
        log = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert "Overfull" not in log and int(re.search(r"\((\d+) page", log)[1]) > 1
