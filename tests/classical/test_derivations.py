import pytest


@pytest.mark.parametrize(
    ("model", "question", "keys"),
    [
        ("X ~ Normal(mean=m, sd=s)", "mle(s)", {"data": "X = [1, 2, 6]"}),
        ("w*f + (1 - w)*g", "mle(w)", {"over": "w in [0, 1]", "assume": ["f > 0", "g > 0"]}),
        ("X ~ Binomial(10, p)", "confidence(p, 0.8, method=score)", {"data": "X = 5"}),
        ("X ~ Normal(mean=m, sd=s)", "confidence(m, 0.9)", {"data": "X = [1, 2, 6]"}),
        ("X ~ Poisson(t)", "test(t = 1/2, t = 3/2, alpha=0.05)", {"size": 4}),
        ("X ~ Normal(mean=0, sd=s)", "test(s = 1, s = 2, alpha=0.05)", {}),
    ],
)
def test_the_judge_accepts_the_steps(ask, model, question, keys):
    outcomes = {step.verdict.outcome for step in ask(model, question, **keys).steps}
    assert outcomes <= {"proved", "tested", "assumed"}
    assert outcomes & {"proved", "tested"}


def test_a_root_of_a_system_is_typeset(ask, typeset):
    document = ask("X ~ Gamma(shape=a, rate=b)", "mle(a)", data="X = [1, 2, 7]").latex()
    assert r"\operatorname*{root}_{a}" in document
    assert "Output written" in typeset(document)
