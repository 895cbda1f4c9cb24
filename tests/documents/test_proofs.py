"""The shipped proofs verify and notice a slip, and our own LaTeX reads back."""

import pytest

from derive.api.proofs import proofs
from derive.cli.main import main

SLIPS = {
    "beta-binomial": (r"&= \frac{a+k}{a+b+n}", r"&= \frac{a+k}{a+b+n+1}"),
    "binomial-minimax": ("(n - 4c^2)", "(n - 2c^2)"),
    "lerch-form": (r"\Phi(-w, n/2, \alpha)", r"\Phi(-w, n/2 + 1, \alpha)"),
    "normal-normal": (r"(\theta - m)^2}{2v}", r"(\theta + m)^2}{2v}"),
    "posterior-mean": (r"&= \mathrm{Var}(\theta) + (m - t)^2", r"&= \mathrm{Var}(\theta) - (m - t)^2"),
    "posterior-quantile": (r"&= F(t) - \tau.", r"&= F(t) + \tau."),
    "sample-reduction": (r"\left(\frac{a}{b}\right)^n", r"\left(\frac{b}{a}\right)^n"),
    "two-scales": ("&= R_b(p) - R_a(p)", "&= R_a(p) - R_b(p)"),
}


@pytest.mark.parametrize("proof", proofs(), ids=lambda proof: proof.name)
def test_a_proof_verifies_and_a_slip_in_it_is_refuted(proof, findings_of):
    text = proof.path.read_text("utf-8")
    assert {finding.verdict for finding in findings_of(text)} - {"assumed"} in ({"proved"}, {"proved", "tested"})
    right, wrong = SLIPS[proof.name]
    line = text[: text.index(right)].count("\n") + 1
    assert (line, "refuted") in [(finding.line, finding.verdict) for finding in findings_of(text.replace(right, wrong))]


def test_the_command_verifies_one_proof_and_names_the_others(capfd):
    assert main(["proofs", "posterior-mean"]) == 0
    assert "0 refuted" in capfd.readouterr().out
    assert main(["proofs", "fermat"]) == 2
    assert "two-scales" in capfd.readouterr().err


@pytest.mark.parametrize(
    "command",
    [
        "minimax|--model=X ~ Normal(mean=0, sd=theta)|--over=theta in {a, b}|--assume=0 < a < b|--size=n",
        "minimax|--model=X ~ Poisson(t)|--over=t in {1, 3}",
        "solve|--model=X ~ Binomial(n, p)|--prior=p ~ Beta(2, 3)|--data=X = k|--ask=estimate(p)",
    ],
)
def test_our_own_latex_reads_back(command, tmp_path, findings_of):
    assert main([*command.split("|"), "-o", str(tmp_path / "export.tex")]) == 0
    findings = findings_of((tmp_path / "export.tex").read_text("utf-8"), "copy.tex")
    assert [finding for finding in findings if finding.verdict in ("refuted", "unreadable")] == []
    assert sum(finding.verdict in ("proved", "tested") for finding in findings) >= 2
