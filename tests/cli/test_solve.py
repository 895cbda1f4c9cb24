import json
import shutil
import subprocess

import pytest

from derive.cli.main import main
from derive.cli.solve import EXAMPLES

FLAGS = ["solve", "--model", "X ~ Binomial(2, p)", "--prior", "p ~ Uniform(0, 1)", "--data", "X = 2"]


def test_flags_and_json(capfd):
    assert main([*FLAGS, "--ask", "mean(p)", "--ask", "hpd(p, 7/8)", "--digits", "3", "--format", "json"]) == 0
    mean, region = json.loads(capfd.readouterr().out)["answers"]
    assert (mean["ask"], mean["exact"], mean["value"]) == ("mean(p)", "3/4", "0.750")
    assert region["value"] == ["0.500", "1.00"]


def test_a_flag_wins_over_the_file(capfd):
    assert main(["solve", str(EXAMPLES / "exercise-7.toml"), "--data", "X = 0", "--digits", "3"]) == 0
    assert "1/3 = 0.333" in capfd.readouterr().out


def test_steps_that_asks_share_are_shown_once(capfd):
    main([*FLAGS, "--ask", "mean(p)", "--ask", "mode(p)", "--steps"])
    assert capfd.readouterr().out.count("Bayes' rule") == 1


def test_a_folder_is_solved_in_the_order_of_its_numbers(tmp_path, capfd):
    for number in (10, 9):
        (tmp_path / f"q{number}.toml").write_text(f'prior = "t ~ Poisson({number})"\nask = "mean(t)"\n')
    assert main(["solve", str(tmp_path), "--format", "json"]) == 0
    problems = json.loads(capfd.readouterr().out)["problems"]
    assert [(own["title"], own["answers"][0]["exact"]) for own in problems] == [("q9", "9"), ("q10", "10")]


@pytest.mark.parametrize(
    ("extra", "cause"), [([], "nothing to solve"), (["--ask", "posteror"], "did you mean posterior")]
)
def test_bad_input_is_one_line_and_status_2(capfd, extra, cause):
    assert main([*FLAGS, *extra]) == 2
    output, errors = capfd.readouterr()
    assert (output, errors.count("\n")) == ("", 1)
    assert cause in errors


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_a_sheet_compiles_within_its_margins_and_text_stays_text(tmp_path):
    odd = tmp_path / "odd.toml"
    odd.write_text("title = '50% of \\input{x} & θ_1'\nprior = 'θ_1 ~ Beta(2, 3)'\nask = 'P(θ_1 ≤ 50%)'\n", "utf-8")
    files = [str(EXAMPLES / f"{name}.toml") for name in ("example-8.3.1a", "example-8.3.3a", "exercise-15")]
    assert main(["solve", *files, str(odd), "-o", str(tmp_path / "sheet.tex")]) == 0
    run = subprocess.run(["pdflatex", "-halt-on-error", "sheet.tex"], cwd=tmp_path, capture_output=True, input=b"")
    assert run.returncode == 0
    assert b"Overfull" not in run.stdout
