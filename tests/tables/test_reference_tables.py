"""The commands in docs/reference-tables.md still make the published files, and the page quotes them rightly."""

import csv
import re
import shlex
from pathlib import Path

import mpmath
import pytest
from flint import acb, arb, ctx

DOCS = Path(__file__).parents[2] / "docs"
PAGE = (DOCS / "reference-tables.md").read_text()


def command_for(name):
    (text,) = re.findall(rf"^derive table (docs/tables/{name}\.toml .*)$", PAGE.replace("\\\n", ""), re.MULTILINE)
    problem, *options, _, published = shlex.split(text)
    return [DOCS.parent / problem, *options], (DOCS.parent / published).read_text()


def test_the_two_scale_table_is_remade_byte_for_byte(run):
    command, published = command_for("two-scales")
    assert run(*command, "--format", "csv")[:2] == (0, published)


def test_the_two_scale_table_agrees_with_the_closed_form():
    """The Bayes risk is a Lerch transcendent in p. It is the minimax risk at p*, and its slope changes sign there."""
    for row in list(csv.DictReader(command_for("two-scales")[1].splitlines()))[::4]:
        with ctx.workprec(260 + 3 * int(row["n"])):  # a tiny risk is the small difference of large terms
            b, n, p = arb(row["b"]), int(row["n"]), arb(row["weight_2"])
            order, shift = arb(n) / 2, b**2 / (b**2 - 1)

            def risk_and_slope(p, b=b, n=n, order=order, shift=shift):
                own, lower = (acb((p - 1) / p * b**n).lerch_phi(s, shift).real for s in (order, order - 1))
                factor = (b - 1) ** 2 * shift**order
                return factor * (1 - p) * own, -factor * (own + (lower - shift * own) / p)

            assert risk_and_slope(p - arb("5e-51"))[1] > 0 > risk_and_slope(p + arb("5e-51"))[1]
            assert abs(risk_and_slope(p)[0] / arb(row["minimax_risk"]) - 1) < arb("5e-50")


def test_cheap_rows_of_the_bounded_mean_table_are_remade(run):
    (problem, *_), published = command_for("bounded-normal-mean")
    rows = {row["m"]: row for row in csv.DictReader(published.splitlines())}
    remade = list(csv.DictReader(run(problem, "--vary", "m = 0.1, 1.1, 2.1", "--format", "csv")[1].splitlines()))
    assert len(rows) == 100 and {row["status"] for row in rows.values()} == {"certified"}
    assert len(remade) == 3 and all(row.items() <= rows[row["m"]].items() for row in remade)


def test_the_bounded_mean_table_agrees_with_the_two_point_formula():
    rows = {row["m"]: row for row in csv.DictReader(command_for("bounded-normal-mean")[1].splitlines())}
    with mpmath.workdps(40):  # at m = 1 the rule is tanh, and its risk is one integral
        risk = mpmath.quad(lambda x: (mpmath.tanh(x) - 1) ** 2 * mpmath.npdf(x, 1), mpmath.linspace(-14, 14, 8))
        assert rows["1"]["minimax_risk"] == mpmath.nstr(risk, 30, strip_zeros=False)


@pytest.mark.parametrize(("name", "heading"), [("two-scales", "Two Gaussian"), ("bounded-normal-mean", "A bounded")])
def test_the_page_quotes_the_files(name, heading):
    section = PAGE.partition(f"## {heading}")[2].partition("\n## ")[0]
    quoted = set(re.findall(r"\d\.\d{25,}(?:e-\d+)?", section))
    assert quoted and quoted <= set(re.split("[,\n]", command_for(name)[1]))
