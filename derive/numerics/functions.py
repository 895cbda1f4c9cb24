"""The special functions: one row each, for Arb, for mpmath, and for where Arb's branch is holomorphic."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from operator import methodcaller
from typing import Any

import mpmath
import sympy as sp
from flint import acb, arb, ctx

Operation = Callable[..., Any]


@dataclass(frozen=True)
class Special:
    ball: Operation  # on Arb's real or complex balls, with SymPy's order of arguments
    point: Operation  # on mpmath's numbers
    holomorphic: Callable[..., bool] | None  # whether complex boxes avoid every cut; None if never


def _meromorphic(*boxes: acb) -> bool:
    return True  # a pole makes Arb's result infinite by itself


def _right_half_plane(*boxes: acb) -> bool:
    return boxes[-1].real > 0


def _within_unit_strip(box: acb) -> bool:
    return abs(box.real) < 1


def _off_negative_axis(box: acb) -> bool:
    return box.real > 0 or not box.imag.contains(0)


def _through_complex(operation: Operation) -> Operation:
    """For functions that Arb offers on complex balls only."""

    def apply(*arguments: Any) -> Any:
        result = operation(*map(acb, arguments))
        if any(isinstance(argument, acb) for argument in arguments):
            return result
        return result.real if result.imag.contains(0) else arb.nan()

    return apply


def _binomial(n: Any, k: Any) -> Any:
    if isinstance(k, arb) and k.is_integer() and 0 <= k < 1000:
        return n.bin(int(k.unique_fmpz()))  # also right for a negative whole n, where the gamma functions have poles
    return (n + 1).gamma() * (k + 1).rgamma() * (n - k + 1).rgamma()


def _incomplete_beta(regularized: bool) -> Special:
    def ball(a: Any, b: Any, start: Any, end: Any) -> Any:
        if end == 1:  # by reflection, so that a small upper tail keeps its digits
            return (1 - start).beta_lower(b, a, regularized)
        return end.beta_lower(a, b, regularized) - (0 if start == 0 else start.beta_lower(a, b, regularized))

    def point(a: Any, b: Any, start: Any, end: Any) -> Any:
        if end == 1:
            return mpmath.betainc(b, a, 0, 1 - start, regularized)
        return mpmath.betainc(a, b, start, end, regularized)

    def holomorphic(a: acb, b: acb, *ends: acb) -> bool:
        return a.real > 0 and b.real > 0 and all(end == 0 or end == 1 or 0 < end.real < 1 for end in ends)

    return Special(ball, point, holomorphic)


def _lower_gamma(s: Any, z: Any) -> Any:
    """Where a large s is near z, Arb's own routine takes seconds and keeps few digits."""
    if not (isinstance(s, arb) and isinstance(z, arb) and 32 < s < 2**44 and s / 8 < z < 2 * s):
        return z.gamma_lower(s)
    bits, ratio = ctx.prec, float(z / s)
    cancelled = float(s) * (ratio - 1 - math.log(ratio)) / math.log(2) if z < s else 0
    if cancelled < 500:
        with ctx.workprec(bits + int(cancelled) + 64):
            return s.gamma() - z.gamma_upper(s)
    with ctx.workprec(bits + 64):
        total = term = 1 / s
        for k in range(1, int(bits / -math.log2(ratio)) + 16):
            term *= z / (s + k)
            total += term
        left_out = term * z / (s - z)  # each further term is under z/s of the last
        return (s * z.log() - z).exp() * (total + left_out.union(0))


def _polygamma(order: Any, z: Any) -> Any:
    at = _through_complex(lambda order, z: z.polygamma(order))
    if isinstance(z, arb) and z > 0 and z.rel_accuracy_bits() < 20:  # it is monotone; Arb gives up on a wide ball
        return at(order, z.lower()).union(at(order, z.upper()))
    return at(order, z)


def _hurwitz_zeta(s: Any, a: Any = 1) -> Any:
    return s.zeta(a)


def _same_name(name: str, holomorphic: Callable[..., bool] | None) -> tuple[type, Special]:
    return getattr(sp, name), Special(methodcaller(name), getattr(mpmath, name), holomorphic)


def _bessel(kind: str) -> tuple[type, Special]:
    def ball(order: Any, z: Any) -> Any:
        return getattr(z, f"bessel_{kind}")(order)

    return getattr(sp, f"bessel{kind}"), Special(ball, getattr(mpmath, f"bessel{kind}"), _right_half_plane)


def _exp(x: Any) -> Any:
    if mpmath.mag(x) > 400:  # mpmath would reduce the argument at that many extra bits
        return mpmath.inf if x > 0 else mpmath.mpf(0)
    return mpmath.exp(x)


_MEROMORPHIC = "sin cos tan cot sec csc sinh cosh tanh coth sech csch sinc erf erfc erfi"

SPECIALS: dict[type, Special] = {
    **dict(_same_name(name, _meromorphic) for name in [*_MEROMORPHIC.split(), "gamma"]),
    **dict(_same_name(name, _within_unit_strip) for name in ("asin", "acos", "atanh")),
    **dict(_same_name(name, lambda z: abs(z.imag) < 1 or not z.real.contains(0)) for name in ("atan", "asinh")),
    **dict(_same_name(name, None) for name in ["erfinv"]),
    **dict(map(_bessel, "ijky")),
    sp.exp: Special(methodcaller("exp"), _exp, _meromorphic),
    sp.log: Special(methodcaller("log"), mpmath.ln, _off_negative_axis),
    sp.acosh: Special(methodcaller("acosh"), mpmath.acosh, lambda z: z.real > 1),
    sp.acot: Special(lambda z: (1 / z).atan(), mpmath.acot, lambda z: not z.real.contains(0)),
    sp.acoth: Special(lambda z: (1 / z).atanh(), mpmath.acoth, lambda z: abs(z.real) > 1),
    sp.atan2: Special(arb.atan2, mpmath.atan2, None),
    sp.erfcinv: Special(methodcaller("erfcinv"), lambda y: mpmath.erfinv(mpmath.fsub(1, y, exact=True)), None),
    sp.loggamma: Special(methodcaller("lgamma"), mpmath.loggamma, _off_negative_axis),
    sp.factorial: Special(lambda z: (z + 1).gamma(), mpmath.factorial, _meromorphic),
    sp.binomial: Special(_binomial, mpmath.binomial, _meromorphic),
    sp.beta: Special(lambda a, b: a.gamma() * b.gamma() * (a + b).rgamma(), mpmath.beta, _meromorphic),
    sp.RisingFactorial: Special(lambda x, n: x.rising(n), mpmath.rf, _meromorphic),
    sp.FallingFactorial: Special(lambda x, n: (x - n + 1).rising(n), mpmath.ff, _meromorphic),
    sp.polygamma: Special(_polygamma, mpmath.psi, _right_half_plane),
    sp.zeta: Special(_through_complex(_hurwitz_zeta), mpmath.zeta, _right_half_plane),
    sp.lowergamma: Special(_lower_gamma, lambda s, z: mpmath.gammainc(s, 0, z), _right_half_plane),
    sp.uppergamma: Special(lambda s, z: z.gamma_upper(s), mpmath.gammainc, _right_half_plane),
    sp.betainc: _incomplete_beta(regularized=False),
    sp.betainc_regularized: _incomplete_beta(regularized=True),
    sp.expint: Special(lambda order, z: z.expint(order), mpmath.expint, _right_half_plane),
    sp.Ei: Special(methodcaller("ei"), mpmath.ei, lambda z: not z.real.contains(0)),
    sp.Si: Special(methodcaller("si"), mpmath.si, _meromorphic),
    sp.Ci: Special(methodcaller("ci"), mpmath.ci, _right_half_plane),
    sp.polylog: Special(lambda s, z: z.polylog(s), mpmath.polylog, lambda s, z: z.real < 1),
    sp.lerchphi: Special(_through_complex(acb.lerch_phi), mpmath.lerchphi, None),
    sp.LambertW: Special(
        lambda z, branch=0: z.lambertw(int(float(branch))),
        lambda z, branch=0: mpmath.lambertw(z, int(branch)),
        None,
    ),
    sp.Abs: Special(abs, abs, None),
    sp.Max: Special(arb.max, max, None),
    sp.Min: Special(arb.min, min, None),
}

CONSTANTS: dict[sp.Expr, Special] = {
    sp.pi: Special(arb.pi, lambda: +mpmath.pi, None),
    sp.E: Special(arb.const_e, lambda: +mpmath.e, None),
    sp.EulerGamma: Special(arb.const_euler, lambda: +mpmath.euler, None),
    sp.Catalan: Special(arb.const_catalan, lambda: +mpmath.catalan, None),
    sp.oo: Special(arb.pos_inf, lambda: mpmath.inf, None),
    -sp.oo: Special(arb.neg_inf, lambda: -mpmath.inf, None),
}

HYPERGEOMETRIC = Special(lambda above, below, z: z.hypgeom(above, below), mpmath.hyper, None)
