"""Each document is right with the first of the two options in «…¦…», and has one error with the second."""

import re

import pytest

OPTIONS = re.compile("«(.*?)¦(.*?)»")

WITH_AN_ERROR = {
    "algebra": r"$$(a+b)^2 = a^2 + «2¦3»ab + b^2$$",
    "arithmetic in line": r"So $\frac12 + \frac13 = \frac{«5¦2»}{6}$ of them.",
    "unicode": "$$ (θ − μ)² = θ² − «2¦4»θμ + μ² $$",
    "chain over two displays": r"$$f = (x+1)^2 - 1$$ which is $$= x^2 «+¦-» 2x$$",
    "row that runs on": "\\begin{align}\n y &= (a+b)(c+d) \\\\\n &= ac + ad \\\\ &\\quad «+¦-» bc + bd \n\\end{align}",
    "reasons beside rows": r"\begin{align*} z &= 2(x+3) && \text{given} \\ &= 2x + «6¦3» && \text{expand} \end{align*}",
    "stroke": r"$$ y = e^{-x^2/2\sigma^2} = \exp\left(-\frac{x^2}{«2¦4»\sigma^2}\right) $$",
    "p as function and number": r"$$ p(y \mid p) = p^y (1-p)^{1-y} p(1-p) = p^{y+1} (1-p)^{«2¦3»-y} $$",
    "logarithms": r"$$ \ell = \log \left[ \lambda^k e^{-\lambda} \right] = k \log \lambda «-¦+» \lambda $$",
    "derivative": r"$$ \frac{d}{dx} x^2 \ln x = 2x \ln x + «x¦x^2» $$",
    "derivative in a variance": r"$$ \frac{\partial}{\partial \sigma^2} \log \sigma^2 = \frac{«1¦2»}{\sigma^2} $$",
    "prime": r"Let $g(t) = t e^{-t}$. Then $$ g''(t) = (t - «2¦1») e^{-t}. $$",
    "integral": r"$$ \int_0^\infty x^{a-1} e^{-bx} \, dx = \frac{\Gamma(a)}{b^{«a¦a-1»}} $$",
    "integrand of two terms": r"$$ \int_0^1 3x^2 + 1 \, dx = \left[ x^3 + x \right]_0^1 = «2¦1» $$",
    "divergent": r"$$ y = \int_0^\infty x e^{-x^2} dx = \frac12 \int_0^\infty e^{«-¦+»u} du $$",
    "antiderivative": r"$$ \int x e^{x} dx = (x «-¦+» 1) e^x $$",
    "limit": r"$$ \lim_{n \to \infty} \left(1 + \frac{x}{n}\right)^n = e^{«x¦-x»} $$",
    "series": r"For $0 < q < 1$, $$ \sum_{k=1}^\infty k q^{k-1} = \frac{1}{(1-q)^{«2¦3»}} $$",
    "ellipsis": r"$$ s = 1 + 2 + \cdots + n = \frac{n(n«+¦-»1)}{2} $$",
    "cases": r"For $x \in \mathbb{R}$, $$ |x| + x = \begin{cases} «2¦3»x & x > 0 \\ 0 & \text{else} \end{cases} $$",
    "binomials": r"$$ k \binom{n}{k} = n {n-1 \choose k«-1¦»} $$",
    "sample mean": r"$$ \sum_{i=1}^n (x_i - \bar x)^2 = \sum_{i=1}^n x_i^2 - «n¦2n» \bar x^2 $$",
    "product": r"$$ L = \prod_{i=1}^n \lambda e^{-\lambda x_i} = \lambda^{«n¦n-1»} \exp(-\lambda \sum_i x_i) $$",
    "variance": r"$$ \operatorname{Var}(aX + b) = a^{«2¦3»} \operatorname{Var}(X) $$",
    "independence": r"For independent $X$ and $Y$, $$ Var(X - Y) = Var(X) «+¦-» Var(Y) $$",
    "total variance": r"$$ \mathbb{E}[\mathrm{Var}(Y|X)] «+¦-» \mathrm{Var}(\mathbb{E}[Y|X]) = \mathrm{Var}(Y) $$",
    "mean of a sample": r"The $X_i$ are i.i.d. $$ Var(\frac1n \sum_{i=1}^n X_i) = \frac{Var(X_1)}{«n¦n^2»} $$",
    "named law": r"Let $X \sim \mathrm{Poisson}(\lambda)$. Then $$ E[X^2] = \lambda^2 + «¦2»\lambda. $$",
    "named density": r"$$ \mathrm{Gam}(x; 2, b) = b^{«2¦3»} x e^{-bx} $$",
    "probability": r"Let $X \sim N(0, 1)$. Then $$ P(X > 1.96) = «0.025¦0.05» $$",
    "Bayes in numbers": r"We have $P(D) = 0.2$, $P(T|D) = 0.9$ and $P(T|D^c) = 0.1$. So $$ P(D|T) = «9¦8»/13 $$",
    "signs as outcomes": r"$P(D) = 0.2$, $P(+|D) = 0.9$ and $P(+ \mid D^c) = 0.1$. So $$ P(D|+) = «9¦8»/13 $$",
    "table": r"Let $P(X=1) = 1/4$ and $P(X=2) = 3/4$. $$ m = 1 \cdot P(X=1) + 2 \cdot P(X=2) = «7¦5»/4 $$",
    "conditional event": r"Let $T \sim Exp(2)$ and $s, t > 0$. $$ P(T > s + t \mid T > s) = e^{-«2¦3»t} $$",
    "rounding": r"$$ \sqrt{2} \approx «1.414¦1.416» $$",
    "cutting off": r"$$ 2/3 = «0.666¦0.665» $$",
    "rounded inputs": r"$$ 0.333 \times 30 = «10.0¦10.3» $$",
    "proportionality": r"$$ p(\theta | y) \propto \theta^y \cdot 3 \theta^{a-1} \propto \theta^{y+a«-1¦»} $$",
    "inequality": r"For $x > 0$, $$ \frac{x}{1+x} «<¦>» \log(1+x) $$",
    "successive equations": r"\begin{align} y/p &= (n-y)/(1-p) \\ y(1-p) &= (n-y)p \\ y &= «n¦2n»p \end{align}",
    "implication": r"$$ 3x + 6 = y \implies x = y/3 «-¦+» 2 $$",
    "definition after its use": r"$$ a_n - 1 = a + s - «1¦2» $$ where $a_n = a + s$.",
    "one left side": "The risk is\n$$ R(t) = t(1-t) + t^2 $$\nwhich simplifies to\n$$ R(t) = «t¦2t» $$",
    "worked example": r"Let $f(x) = ax^2$. Take $a = 3$. Then $f(2) = «12¦18»$.",
    "macro": r"\newcommand{\half}[1]{\frac{#1}{2}} $$ y = \half{x} + \half{x} = «¦2»x $$",
    "directive": "<!-- derive: define q = 1 - p -->\n$$ v = p q = p «-¦+» p^2 $$",
}

WITH_NO_ERROR = {
    "equation to solve": r"Setting the derivative to zero gives $$ x^2 = 2x + 3. $$",
    "system": r"\begin{align} x + y &= 3 \\ x - y &= 1 \end{align}",
    "score set to zero": r"$$ \ell'(\theta) = \frac{n}{\theta} - s = 0 $$",
    "two cases": "If $a > 0$,\n$$ f(x) = ax $$\nand if $a < 0$,\n$$ f(x) = -ax. $$",
    "two examples": "## One\n$$ f(x) = x^2 $$\n## Two\n$$ f(x) = x^3 $$",
    "error on purpose": r"A common mistake is to write $$ (a+b)^2 = a^2 + b^2. $$",
    "hypothesis": r"$$ H_0: \mu_1 - \mu_2 = \mu_2 - \mu_1 $$",
    "relation said in words": r"The weights add up to one, so $$ m = \sum_{i=1}^n w_i c = c $$",
    "symmetry": r"By symmetry $$ u = F(-z) = 1 - F(z) $$",
    "approximation": r"$$ \log(1+x) \approx x $$",
    "matrices": r"$$ (AB)^\top = B^\top A^\top $$",
    "dropped constant": r"Up to a constant, $$ \ell = \log(2 \theta) = \log \theta $$",
    "equal masses": r"$$ P(W=-1) = P(W=+1) = q $$",
    "balance": r"$$ \pi_i P_{ij} = \pi_j P_{ji} $$",
    "polynomial equation": r"The smallest $s$ with $$ s^2 + 1 = 2s^3 $$",
    "constant of integration": r"$$ g = \log(3 \theta) + C = \log\theta + C $$",
    "imaginary unit": r"$$ \phi = \exp(it) (it)^2 = -t^2 \exp(it) $$",
    "skipped": "<!-- derive: skip -->\n$$ 1 + 1 = 3 \\cdot 1 $$",
}


@pytest.mark.parametrize("name", WITH_AN_ERROR)
def test_the_right_version_is_verified_and_the_wrong_one_refuted(name, findings_of):
    right, wrong = (findings_of(OPTIONS.sub(group, WITH_AN_ERROR[name])) for group in (r"\1", r"\2"))
    assert not [finding for finding in right if finding.verdict in ("refuted", "unreadable")]
    refuted = [position for position, finding in enumerate(wrong) if finding.verdict == "refuted"]
    assert refuted, wrong
    assert right[refuted[0]].verdict in ("proved", "tested")


@pytest.mark.parametrize("name", WITH_NO_ERROR)
def test_what_is_no_identity_is_neither_refuted_nor_proved(name, findings_of):
    verdicts = {finding.verdict for finding in findings_of(WITH_NO_ERROR[name])}
    assert verdicts
    assert verdicts <= {"assumed", "undecided", "unreadable"}


def test_the_witness_lies_in_the_stated_domain_and_gives_both_values(findings_of):
    *_, finding = findings_of(r"For $3 < x < 4$, $$ y = (x+1)^2 = 2x^2 + 4x + 2 $$")
    x = float(finding.witness.point["x"])
    assert 3 < x < 4
    assert float(finding.witness.left) == pytest.approx((x + 1) ** 2)
    assert float(finding.witness.right) == pytest.approx(2 * (x + 1) ** 2)
    assert finding.witness.hint == "the right side is 2 times the left"


def test_a_sign_that_was_taken_for_granted_is_reported(findings_of):
    (finding,) = findings_of(r"$$ \sqrt{s^2} = s $$")
    assert "s > 0" in finding.reason
    assert findings_of(r"For $s \in \mathbb{R}$, $$ y = \sqrt{s^2} = s $$")[-1].verdict == "refuted"


def test_a_repetition_does_not_prove_itself(findings_of):
    findings = findings_of("$$ K(x) = 3x $$\nand again\n$$ K(x) = 3x $$")
    assert [finding.verdict for finding in findings] == ["assumed", "assumed"]
