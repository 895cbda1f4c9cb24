"""Seeded random formulas: printed and read back, put into true and false identities, and mangled."""

from contextlib import suppress
from random import Random

import pytest
import sympy as sp

from derive import InputError, Problem
from derive.documents.document import Document, Options
from derive.notation.plain import parse_formula, symbol
from derive.notation.spelling import spell
from derive.rendering.printers import latex_of

x, y = symbol("x"), symbol("y")
POINT = {x: sp.Rational(7, 5), y: sp.Rational(3, 11)}


def formula(random, depth):
    """Positive wherever x and y are."""
    if depth == 0:
        return random.choice([x, y, x, sp.Integer(random.randint(2, 9)), sp.Rational(random.randint(1, 9), 4)])
    a, b = formula(random, depth - 1), formula(random, random.randrange(depth))
    return random.choice([a + b, a + b, a * b, a / b, a**2, sp.sqrt(a), sp.log(1 + a), sp.exp(-a), 1 / (1 + a)])


def verdicts(folder, text, name="notes.md"):
    (folder / name).write_text(text, "utf-8")
    document = Document(folder / name, Options(seconds=2))
    return [found.verdict.value for found in document.findings(list(map(document.verdict, range(len(document.links)))))]


def mangled(random, text, alphabet):
    for _ in range(random.randint(1, 3)):
        place = random.randrange(len(text))
        text = text[:place] + random.choice(["", *alphabet]) + text[place + random.randint(0, 2) :]
    return text


def test_a_printed_formula_reads_back():
    random = Random(0)
    for original in (formula(random, 4) for _ in range(200)):
        assert abs((parse_formula(spell(original)) / original).evalf(30, subs=POINT) - 1) < 1e-25, original


@pytest.mark.parametrize("seed", range(25))
def test_a_true_identity_holds_and_a_false_one_is_refuted(seed, tmp_path):
    random = Random(seed)
    function = formula(random, 2) * (x + formula(random, 1))
    left, right = rf"\frac{{d}}{{dx}} \left[ {latex_of(function)} \right]", function.diff(x)
    slip = random.choice([-right, right * sp.Rational(1001, 1000), right / 2, right * x if right.has(x) else 3 * right])
    for side, allowed in ((right, {"proved", "tested"}), (slip, {"refuted"})):
        found = verdicts(tmp_path, f"Let $x > 0$ and $y > 0$.\n\n$$ {left} = {latex_of(side)} $$\n")
        assert found[-1] in allowed, (function, side)


def test_a_mangled_problem_is_read_or_refused_with_one_line():
    random, refused = Random(1), 0
    keys = {
        "model": "X ~ Normal(mean=2t, sd=sqrt(1 + s^2))",
        "prior": "t ~ density(6t(1-t), 0 < t < 1)",
        "data": "X = [0.5, -1e-2]",
        "loss": "|delta - t| if delta < t else 2",
        "over": "t in (0, 1]",
        "let": "s = 1/3",
    }
    for _ in range(300):
        key = random.choice(list(keys))
        try:
            Problem(**{**keys, key: mangled(random, keys[key], "()[]{}|,^*/=<~.-0tX \\'\"%!")})
        except InputError as error:
            refused += 1
            assert len(str(error).splitlines()) == 1
    assert 100 < refused < 300


@pytest.mark.parametrize("seed", range(8))
def test_a_mangled_document_is_never_fatal(seed, tmp_path):
    random, seen = Random(seed), set()
    body = r"\int_0^1 x^{2} \, dx &= \left[ \frac{x^3}{3} \right]_0^1 \\ &= \sum_{k=1}^{2} \frac{k}{9} \approx 0.33"
    pieces = [*"{}()[]^_&$|=,", r"\left", r"\right", r"\frac", r"\\", r"\end{align}", r"\text{"]
    for _ in range(12):
        text = mangled(random, rf"\begin{{align}} {body} \end{{align}}", pieces)
        with suppress(InputError):
            seen.update(verdicts(tmp_path, text, random.choice(["notes.md", "notes.tex"])))
    assert seen & {"proved", "tested"} and seen - {"proved", "tested"}
