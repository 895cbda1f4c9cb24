"""Formulas and reports in each format."""

import pytest
import sympy as sp

import derive
from derive.checking.claims import Claim, Relation
from derive.rendering.latex import PACKAGES, to_latex
from derive.rendering.markdown import to_markdown
from derive.rendering.printers import latex_of, text_of
from derive.rendering.report import Formula, Paragraph, Report

x, a, b, p, alpha = sp.symbols("x a b p alpha")
f, g = sp.Function("f")(x), sp.Function("g")(x)
HOSTILE = r"50% of $x_1 & \input{secret} #1 ~^ <b>θ</b> é 漢 [a] *b*"


@pytest.mark.parametrize(
    ("expression", "latex", "text"),
    [
        (1 - p, "1 - p", "1 - p"),
        (b - a, "b - a", "b - a"),
        (sp.exp(-(x**2) / 2) / sp.sqrt(2 * sp.pi), r"\frac{e^{-x^{2}/2}}{\sqrt{2 \pi}}", "exp(-x^2/2)/sqrt(2*pi)"),
        (sp.beta(alpha + x, b), r"\mathrm{B}(\alpha + x, b)", "beta(alpha + x, b)"),
        (sp.Symbol("p^*") * x**2, "p^{*} x^{2}", "p* x^2"),
        (sp.Integer(10) ** 5000, "1" + "0" * 5000, "1" + "0" * 5000),
    ],
    ids=range(6),
)
def test_conventional_notation(expression, latex, text):
    assert (latex_of(expression), text_of(expression)) == (latex, text)


def test_a_product_of_derivatives_is_not_the_derivative_of_a_product():
    product, outer = (
        sp.Derivative(f * x, x) * sp.Derivative(g * x, x),
        sp.Derivative(f * x * sp.Derivative(g * x, x), x),
    )
    assert latex_of(product) != latex_of(outer)
    assert latex_of(f.diff(x) * g.diff(x)) == "f'(x) g'(x)"


@pytest.mark.parametrize(
    ("keys", "digits"),
    [
        ({"model": "X ~ Normal(mean=0, sd=theta)", "over": "theta in {1, 2}"}, 300),
        ({"model": "X ~ Normal(mean=0, sd=theta)", "over": "theta in {a, b}", "assume": "0 < a < b", "size": "n"}, 9),
        ({"model": "X ~ StudentT(theta, 1, 2)", "over": "theta in {3, 7}"}, 30),
        ({"model": "X ~ Uniform(0, p)", "over": "p in {1, 2}", "size": 1000}, 30),
        ({"model": "X ~ Poisson(rate_1)", "over": "rate_1 in [0, 2]", "loss": "linex(1)"}, 80),
        ({"model": "X ~ Poisson(t)", "over": "t in {1, 3}", "loss": "zero-one", "title": HOSTILE}, 50),
    ],
)
def test_derivations_compile_within_the_margins(keys, digits, typeset):
    assert "Output written" in typeset(derive.Problem(**keys).minimax(digits).latex())


def test_long_formulas_are_broken_or_shrunk(typeset):
    wide = sp.expand((x + a + 1) ** 9)
    claims = [Claim(f, Relation.EQUAL, side) for side in (wide, 1 / wide, sp.prod(x + k * a for k in range(20)))]
    fragment = to_latex(Report("", [*map(Formula, claims), Formula(Claim(wide, Relation.LESS, f))]), fragment=True)
    assert "documentclass" not in fragment
    preamble = rf"\documentclass[11pt,a4paper]{{article}}\usepackage[margin=25mm]{{geometry}}\usepackage{{{PACKAGES}}}"
    assert "Output written" in typeset(f"{preamble}\n\\begin{{document}}\n{fragment}\\end{{document}}")


def test_text_stays_text():
    report = Report(HOSTILE, [Paragraph((HOSTILE,))])
    assert r"\input" not in to_latex(report)
    assert "<b>" not in to_markdown(report)
    assert r"\$x\_1" in to_markdown(report)


def test_results_are_typeset_in_a_notebook():
    solution = derive.Problem(model="X ~ Normal(mean=0, sd=theta)", over="theta in {1, 2}", size=1000).minimax(5)
    assert r"\times 10^{-53}" in solution._repr_markdown_()
    assert r"\times 10^{-53}" in solution.minimax_risk._repr_latex_()
