"""Every ask, by its name."""

from derive.asks import bayesian, classical, classical_risks, classical_tests, decisions, densities
from derive.asks.inquiry import Ask

ASKS = {
    "posterior": Ask("posterior", densities.posterior, arguments=0),
    "density": Ask("density(G) or density(G, at=V)", densities.density, options=("at",)),
    "mean": Ask("mean(G)", bayesian.mean),
    "variance": Ask("variance(G)", bayesian.variance),
    "sd": Ask("sd(G)", bayesian.standard_deviation),
    "median": Ask("median(G)", bayesian.median),
    "mode": Ask("mode(G)", bayesian.mode),
    "quantile": Ask("quantile(G, q)", bayesian.quantile, arguments=2),
    "P": Ask("P(EVENT)", bayesian.chance),
    "interval": Ask("interval(G, level)", bayesian.interval, arguments=2),
    "hpd": Ask("hpd(G, level)", bayesian.hpd, arguments=2),
    "evidence": Ask("evidence", bayesian.evidence, arguments=0),
    "bayes_factor": Ask("bayes_factor(EVENT)", bayesian.bayes_factor),
    "estimate": Ask("estimate(G)", decisions.estimate, gives_rule=True),
    "risk": Ask("risk(RULE) or risk(RULE, at=V)", classical_risks.risk, options=("at", "of")),
    "bayes_risk": Ask("bayes_risk(RULE)", decisions.bayes_risk, options=("of",)),
    "mle": Ask("mle(G)", classical.mle),
    "confidence": Ask("confidence(G, level, method=M)", classical.confidence, arguments=2, options=("method",)),
    "coverage": Ask("coverage(G, level, method=M, at=V)", classical.coverage, arguments=2, options=("method", "at")),
    "sample_size": Ask(
        "sample_size(G, level, length=L, method=M)", classical.sample_size, arguments=2, options=("length", "method")
    ),
    "test": Ask(
        "test(t = t0, t = t1, alpha=A), or with method=bayes or method=minimax and costs=[C1, C2]",
        classical_tests.test,
        arguments=2,
        options=("alpha", "method", "costs"),
    ),
}
