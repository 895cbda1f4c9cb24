"""`derive minimax` as a user runs it."""

import json
import subprocess
import sys

import pytest

from derive.cli.main import main

SCALES = ("--model", "X ~ Normal(mean=0, sd=theta)")
JOB = ("minimax", *SCALES, "--over", "theta in {1, 2}")


def test_the_main_job():
    run = subprocess.run([sys.executable, "-m", "derive", *JOB, "--digits", "50"], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    assert "p* = 0.52618227986487228310335909166120337755336850903821  [certified]" in run.stdout


def test_help_loads_no_sympy():
    run = subprocess.run([sys.executable, "-Ximporttime", "-m", "derive", "minimax", "--help"], capture_output=True)
    assert b"--over" in run.stdout
    assert b"argparse" in run.stderr
    assert b"sympy" not in run.stderr


def test_json_has_numbers_as_text_and_the_steps(capsys):
    assert main([*JOB, "--digits=5", "--format=json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["schema"], result["status"]) == (1, "certified")
    assert (result["atoms"], result["weights"]) == (["1.0000", "2.0000"], ["0.47382", "0.52618"])
    assert {step["verdict"] for step in result["steps"]} == {"proved", "assumed"}


def test_a_flag_wins_over_the_file_and_the_extension_sets_the_format(tmp_path):
    problem, output = tmp_path / "my problem.toml", tmp_path / "out.json"
    problem.write_text('model = "X ~ Normal(mean=0, sd=theta)"\nover = "theta in {1, 9}"\ndigits = 4\n')
    assert main(["minimax", str(problem), "--over", "theta in {1, 2}", "-o", str(output)]) == 0
    assert json.loads(output.read_text())["weights"] == ["0.4738", "0.5262"]


def test_an_open_bracket_is_shown_with_exit_status_3(capsys):
    assert main(["minimax", "--model", "X ~ Bernoulli(p)", "--over", "p in [0, 1]", "--loss", "absolute"]) == 3
    assert "at least" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--model", "X ~ Norml(mean=0, sd=theta)", "--over", "theta in {1, 2}"), "Normal"),
        ((*SCALES, "--over", "theta in {-1, 2}"), "positive"),
        ((*SCALES, "--over", "theta in [0, 2]"), "positive"),
        ((*SCALES, "--over", "theta in {1, 9^9^9}"), "too large"),
        ((*SCALES, "--over", "theta in {1, 2"), "over"),
        ((*SCALES, "--over", "theta >= 1"), "unbounded"),
        ((*SCALES, "--over", "theta in [2, 1]"), "empty"),
        ((*SCALES, "--over", "theta in [1, 2]", "--loss", "zero-one"), "finite"),
        ((*JOB[1:], "--digits", "0"), "digits"),
        ((*JOB[1:], "--data", "X = 1"), "data"),
        ((*JOB[1:], "--loss", "(delta - theta)^4"), "loss"),
        ((*JOB[1:], "--actions", "[0, 1.5]"), "actions"),
        ((*JOB[1:], "-o", "result.docx"), "format"),
        (("--model", "X ~ density(exp(-x/theta), x > 0)", "--over", "theta in {1, 2}"), "integrate to 1"),
        (("--model", "X ~ Cauchy(theta, 1)", "--over", "theta in {1, 2}", "--size", "3"), "sufficient statistic"),
        (("--model", "X ~ density(__import__('os'), x > 0)", "--over", "theta in {1, 2}"), "model"),
    ],
)
def test_bad_input_gets_one_line(arguments, cause, capsys):
    assert main(["minimax", *arguments]) == 2
    output = capsys.readouterr()
    assert not output.out
    assert len(output.err.splitlines()) == 1
    assert cause in output.err
