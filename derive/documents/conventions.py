"""What a name means by the customs of statistics, where the document does not spell it out."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import sympy as sp
from sympy.core.function import UndefinedFunction

from derive.checking.instances import names_in
from derive.core.errors import Unfinished
from derive.distributions.distribution import Distribution
from derive.documents import atoms, laws, probability
from derive.documents.atoms import Expectation
from derive.documents.glossary import SLOT, Call, letters
from derive.documents.knowledge import NOT_READ, Drawn, Knowledge, Rule, nearest
from derive.documents.meaning import Reader
from derive.documents.moments import Moment
from derive.documents.statements import Statement
from derive.notation.latex.trees import EMPTY, Node
from derive.notation.plain import symbol

_T, _S, _A = (sp.Dummy(name, real=True) for name in "tsa")
_FUNCTIONS = {
    "ψ(·)": ("ψ as the digamma function", sp.Lambda(_T, sp.polygamma(0, _T))),
    "Φ(·)": ("Φ as the normal distribution function", sp.Lambda(_T, (1 + sp.erf(_T / sp.sqrt(2))) / 2)),
    "Φ⁻¹(·)": ("Φ as the normal distribution function", sp.Lambda(_T, sp.sqrt(2) * sp.erfinv(2 * _T - 1))),
    "φ(·)": ("φ as the normal density", sp.Lambda(_T, sp.exp(-(_T**2) / 2) / sp.sqrt(2 * sp.pi))),
    "Φ(·,·,·)": ("Φ as the Lerch transcendent", sp.Lambda((_T, _S, _A), sp.lerchphi(_T, _S, _A, evaluate=False))),
    "ζ(·)": ("ζ as the zeta function", sp.Lambda(_T, sp.zeta(_T))),
    "Beta(·,·)": ("Beta as the beta function", sp.Lambda((_S, _T), sp.beta(_S, _T))),
    "γ(·,·)": ("γ as the incomplete gamma function", sp.Lambda((_S, _T), sp.lowergamma(_S, _T))),
}
_MOST_KIN = 40


def _fixed(key: sp.Basic, meaning: sp.Basic, words: str, is_special: bool = False) -> Rule:
    return Rule(key, lambda reader: meaning, None, words, is_special=is_special)


@dataclass
class Conventions:
    knowledge: Knowledge
    here: Statement

    def of(self, name: sp.Basic) -> Iterator[Rule]:
        with suppress(*NOT_READ):
            yield from self._of(name)

    def _of(self, name: sp.Basic) -> Iterator[Rule]:
        if name in self.knowledge.moments:
            yield from self._of_moment(name, self.knowledge.moments[name])
        elif isinstance(name, UndefinedFunction):
            if name.name in _FUNCTIONS:
                words, meaning = _FUNCTIONS[name.name]
                yield _fixed(name, meaning, words)
            if call := self.knowledge.glossary.calls.get(name.name):
                for convention in (
                    self._derived,
                    self._through_law,
                    self._generic_law,
                    self._by_subscript,
                    self._of_sample,
                    self._by_bayes,
                ):
                    yield from convention(name, call)
        elif not atoms.is_decimal(name):
            yield from self._of_number(name)

    def drawn(self, letter: str) -> Drawn | None:
        """The distribution in force for a variable, or for the capital whose value it is."""
        for spelling in dict.fromkeys((letter, letter.upper())):
            for drawn in nearest(self.knowledge.laws.get(spelling, []), self.here)[:1]:
                if drawn.statement.formula.section == self.here.formula.section:
                    return drawn
        return None

    def law(self, drawn: Drawn, reader: Reader, member: sp.Expr | None = None) -> Distribution:
        law = probability.named_law(reader, drawn.law)
        if law is None:
            raise Unfinished(f"the distribution {drawn.law} is not known")
        pairs = zip(getattr(drawn.variable, "indices", ()), getattr(member, "indices", ()), strict=False)
        return law.substitute({index: value for index, value in pairs if index.is_Symbol})

    def known_law(self, letter: str) -> tuple[Drawn, Distribution] | None:
        drawn = self.drawn(letter)
        try:
            return (drawn, self.law(drawn, Reader(self.knowledge.glossary))) if drawn else None
        except NOT_READ:
            return None

    def _has_prior(self, parameter: str) -> bool:
        is_drawn = parameter in self.knowledge.drawn_in[self.here.formula.section]
        return is_drawn or any(f"{base}({parameter})" in self.knowledge.glossary.calls for base in "pπ")

    def _by_law(
        self, name: sp.Basic, drawn: Drawn, meaning: Callable[[Reader], sp.Basic], is_guess: bool = False
    ) -> Rule:
        return Rule(name, meaning, None, f"{atoms.written(str(drawn.variable))} ~ {drawn.law}", is_guess=is_guess)

    def _of_moment(self, name: sp.Basic, moment: Moment) -> Iterator[Rule]:
        def general(value: sp.Expr) -> sp.Basic:
            return sp.Lambda(moment.arguments, value) if moment.arguments else value

        if len(moment.variables) != 1:
            return
        (variable,) = moment.variables
        if found := self.known_law(atoms.letter_of(getattr(variable, "base", variable))):
            drawn, law = found
            if set(moment.given) <= law.free_symbols | {symbol(f"«{p}»") for p in law.free_symbols}:
                yield self._by_law(
                    name,
                    drawn,
                    lambda reader: general(laws.mean_under(self.law(drawn, reader, variable), moment.term, variable)),
                    is_guess=not moment.given and any(self._has_prior(str(p)) for p in law.free_symbols),
                )
        mean, variance, deviation = map(self._described, ("mean", "variance", "deviation"))
        if moment.term == variable and mean is not None:
            yield _fixed(name, general(mean), f"{mean} as the mean of {atoms.written(str(variable))}")
        spread = variance if deviation is None else deviation**2
        if moment.term == variable**2 and spread is not None:
            value = spread + Expectation(variable, *moment.given) ** 2
            yield _fixed(name, general(value), f"{spread} as the variance of {atoms.written(str(variable))}")

    def _described(self, kind: str) -> sp.Expr | None:
        found = nearest(self.knowledge.described.get(kind, []), self.here)
        is_near = found and found[0].statement.formula.section == self.here.formula.section
        return found[0].fact if is_near and not any(map(self._is_random, names_in(found[0].fact))) else None

    def _is_random(self, name: sp.Basic) -> bool:
        return probability.is_random(name, self.knowledge.glossary)

    def _of_number(self, name: sp.Basic) -> Iterator[Rule]:
        glossary = self.knowledge.glossary
        letter, _, below = name.name.partition("_")
        if letter.endswith(atoms.BAR):
            yield from self._sample_mean(name, letter.removesuffix(atoms.BAR), below)
        if name.name == "q" and "p" in glossary.bare:
            yield _fixed(name, 1 - symbol("p"), "q as 1 - p", is_special=True)
        if letter in ("s", "S"):
            yield from self._sample_spread(name, below.replace(",", ""))
        variables = [symbol(part) for part in below if self._is_random(symbol(part))]
        if letter in ("μ", "σ", "ρ") and variables and len(variables) == len(below.replace(",", "")) <= 2:
            first, last = variables[0], variables[-1]
            spreads = sp.sqrt(atoms.covariance(first, first)), sp.sqrt(atoms.covariance(last, last))
            meanings = {
                ("μ", 1): Expectation(first),
                ("σ", 1): spreads[0],
                ("σ", 2): atoms.covariance(first, last),
                ("ρ", 2): atoms.covariance(first, last) / sp.Mul(*spreads),
            }
            if (letter, len(variables)) in meanings:
                yield _fixed(name, meanings[letter, len(variables)], f"{name} as a moment of {below}")
        if name.is_Symbol:
            for other in glossary.spelt.get(name.name, ()):
                for rule in nearest(self.knowledge.rules.get(atoms.function(other), []), self.here)[:1]:
                    yield replace(rule, key=name, meaning=partial(_body, rule.meaning))
        elif letter.isupper() and letter.lower() in glossary.families:
            indices = tuple(sp.Dummy(real=True) for _ in range(below.count(SLOT)))
            value = sp.Lambda(indices, atoms.family(name.name.lower())[indices])
            yield _fixed(name, value, f"{letter.lower()} as the value of {letter}", is_special=True)

    def _sample_mean(self, name: sp.Basic, letter: str, below: str) -> Iterator[Rule]:
        """x̄ for a sample, and ȳ_i for one group of a table."""
        glossary = self.knowledge.glossary
        if below == SLOT and (None, None) in glossary.families.get(letter, ()) and "j" in glossary.last_index:
            group, count = symbol("i"), Reader(glossary).value(glossary.last_index["j"])
            total = sp.Sum(atoms.family(f"{letter}_{SLOT * 2}")[group, _T], (_T, 1, count))
            yield _fixed(name, sp.Lambda(group, total / count), f"{letter}{atoms.BAR}_i as a group's mean")
        elif (sample := self._sample(letter)) and below in ("", str(sample[1])):
            member, count = sample
            yield _fixed(name, sp.Sum(member, (_T, 1, count)) / count, f"{name} as the sample mean")

    def _sample(self, letter: str) -> tuple[sp.Expr, sp.Expr] | None:
        """Its member number _T, and its size."""
        glossary, spelling = self.knowledge.glossary, f"{letter}_{SLOT}"
        if (None,) not in glossary.families.get(letter, ()):
            return None
        return atoms.family(spelling)[_T], Reader(glossary).value(glossary.last_index.get(spelling, Node("name", "n")))

    def _sample_spread(self, name: sp.Basic, below: str) -> Iterator[Rule]:
        """s_x and s_xy, with n - 1 or n below."""
        samples = [found for letter in below if (found := self._sample(letter))]
        if not 0 < len(samples) == len(below) <= 2:
            return
        first, last = (atoms.family(f"{c}_{SLOT}")[_T] - symbol(c + atoms.BAR) for c in (below[0], below[-1]))
        count = samples[0][1]
        for divisor in (count - 1, count):
            spread = sp.Sum(first * last, (_T, 1, count)) / divisor
            value = spread if len(below) == 2 else sp.sqrt(spread)
            yield _fixed(name, value, f"{name} as the sample's, over {divisor}", is_special=True)

    def _generic_law(self, name: sp.Basic, call: Call) -> Iterator[Rule]:
        """M_X as a mean, f_X as the slope of F_X, and F_Y where Y is a function of X."""
        if call.below.kind != "name" or not self._is_random(variable := symbol(call.below.text)) or call.primes:
            return
        glossary, variables = self.knowledge.glossary, _variables(call)
        point, whole = variables[0], f"F_{variable}({SLOT})"
        if call.base == "M" and len(variables) == 1:
            yield _fixed(name, sp.Lambda(point, Expectation(sp.exp(point * variable))), f"M_{variable} as a mean")
        if call.base == "F" and len(variables) == 1:
            for rule in self.knowledge.definitions_of(variable)[:1] or self.knowledge.rules.get(variable, [])[:1]:
                event = sp.Le(rule.meaning(Reader(glossary)), point, evaluate=False)
                if (value := probability.of_event(event, glossary)) is not None:
                    words = f"{variable} as increasing in the variable that defines it"
                    yield replace(_fixed(name, sp.Lambda(point, value), words, is_special=True), is_guess=True)
        if call.base == "f" and len(variables) == 1 and whole in glossary.calls:
            slope = sp.Derivative(atoms.function(whole)(point), point)
            yield _fixed(name, sp.Lambda(point, slope), f"f_{variable} as the slope of F_{variable}", is_special=True)

    def _derived(self, name: sp.Basic, call: Call) -> Iterator[Rule]:
        """f′ from f, where the document has f."""
        glossary, spelling = self.knowledge.glossary, name.name.partition("(")[0]
        fewer = (spelling.replace("'", "", count) for count in range(1, spelling.count("'") + 1))
        if call.primes.endswith("'") and (call.base in "ψΦφΓ" or any(other in glossary.spelt for other in fewer)):
            lower = glossary.register(spelling.replace("'", "", 1), replace(call, primes=call.primes[:-1]))
            variables = _variables(call)
            whole = sp.gamma(*variables) if lower == f"Γ({SLOT})" else atoms.function(lower)(*variables)
            yield _fixed(name, sp.Lambda(variables, sp.Derivative(whole, variables[-1 - call.given])), "")

    def _through_law(self, name: sp.Basic, call: Call) -> Iterator[Rule]:
        """f_X, F_X, M_X and p(x), from the distribution of X."""
        variables, first = _variables(call), call.arguments[0]
        is_named = not call.below and call.base in ("p", "π", "f") and first != SLOT
        letter = (first if is_named else str(call.below)).partition("_")[0]
        found = self.known_law(letter) if letter and not call.primes and len(call.arguments) - call.given == 1 else None
        if call.base == probability.BELOW and not (found and found[1].discrete):
            at_most = self.knowledge.glossary.register(f"F_{call.below}", replace(call, base=probability.AT_MOST))
            yield _fixed(name, sp.Lambda(variables, atoms.function(at_most)(*variables)), f"{call.below} as continuous")
            return
        if not found or call.base not in ("p", "π", "f", "F", "M", probability.BELOW):
            return
        drawn, usual = found
        by_name = {str(parameter): parameter for parameter in usual.free_symbols}
        sample = (
            self._sample(letter) if is_named and isinstance(drawn.variable, sp.Indexed) and SLOT not in first else None
        )
        is_alike = not is_named or sample or isinstance(drawn.variable, sp.Indexed) == (SLOT in first)
        is_marginal = any(self._has_prior(parameter) for parameter in by_name.keys() - set(call.arguments[1:]))
        if is_marginal or not (is_alike and set(call.arguments[1:]) <= by_name.keys()):
            return
        given = dict(zip((by_name[slot] for slot in call.arguments[1:]), variables[1:], strict=True))

        def meaning(reader: Reader) -> sp.Basic:
            law, point = self.law(drawn, reader).substitute(given), variables[0]
            if sample:
                each = self.law(drawn, reader, sample[0]).substitute(given).density_at(sample[0])
                return sp.Lambda(variables, sp.Product(each, (_T, 1, sample[1])))
            if call.base == "M":
                return sp.Lambda(variables, laws.mean_under(law, sp.exp(point * _T), _T))
            if call.base in ("F", probability.BELOW):
                return sp.Lambda(variables, laws.probability_up_to(law, point, call.base != "F"))
            return sp.Lambda(variables, law.density_at(point))

        yield self._by_law(name, drawn, meaning)

    def _by_subscript(self, name: sp.Basic, call: Call) -> Iterator[Rule]:
        """f_2 from f_θ, R_1 from R_a where a = 1, and p(1) from p(a)."""
        knowledge, variables = self.knowledge, _variables(call)
        if "…" in call.arguments[0]:
            return
        defined = {
            other: knowledge.glossary.calls[other]
            for other in list(knowledge.glossary.kin.get(call.kind, ()))[:_MOST_KIN]
            if other != name.name and knowledge.definitions_of(atoms.function(other))
        }
        # With both R_a and R_b defined, the subscript is a label and no parameter.
        is_parametric = len({kin.below for kin in defined.values() if kin.below.kind == "name"}) == 1
        is_parametric &= not (call.below.kind == "name" and knowledge.definitions_of(name))
        for other, kin in defined.items():
            if not all(
                SLOT in (slot, own) or slot == own for slot, own in zip(kin.arguments, call.arguments, strict=True)
            ):
                continue
            value, parameter = atoms.function(other)(*variables), symbol(str(kin.below))
            bodies = [rule.body.node for rule in knowledge.definitions_of(value.func) if rule.body]
            if kin.below == call.below:
                yield _fixed(name, sp.Lambda(variables, value), "", is_special=True)
            elif kin.below.kind != "name" or not call.below or self._is_random(parameter):
                continue
            elif is_parametric and any(kin.below.text in letters(body) for body in bodies):
                at = Reader(knowledge.glossary).value(call.below)
                yield _fixed(name, sp.Lambda(variables, sp.Subs(value, parameter, at)), "")
            elif any(rule.body and rule.body.node == call.below for rule in knowledge.rules.get(parameter, ())):
                yield _fixed(name, sp.Lambda(variables, value), f"{parameter} = {call.below}")

    def _of_sample(self, name: sp.Basic, call: Call) -> Iterator[Rule]:
        """The density of independent observations is the product of theirs."""
        letter, dots, last = call.arguments[0].partition("_1…")
        if not dots or len(call.arguments) - call.given != 1:
            return
        glossary, variables, index = self.knowledge.glossary, _variables(call), sp.Dummy("i", real=True)
        is_density = call.base in "pπ" or call.given
        single = replace(call, arguments=(f"{letter}_{SLOT}" if is_density else SLOT, *call.arguments[1:]))
        one = atoms.function(glossary.register(name.name.partition("(")[0], single))
        member = atoms.family(f"{letter}_{SLOT}")[index]
        whole = sp.Product(one(member, *variables[1:]), (index, 1, symbol(last) if not last.isdigit() else int(last)))
        yield _fixed(name, sp.Lambda(variables, whole), "the observations as independent")

    def _by_bayes(self, name: sp.Basic, call: Call) -> Iterator[Rule]:
        """p(x | y) is p(x, y) / p(y), and the order of a joint density's arguments does not matter."""
        slots, variables = call.arguments, _variables(call)
        if call.below or SLOT in slots or (not call.given and list(slots) == sorted(slots)):
            return

        def joint(first: int) -> sp.Expr:
            pairs = sorted(zip(slots[first:], variables[first:], strict=True), key=lambda pair: pair[0])
            names, values = zip(*pairs, strict=True)
            return atoms.function(self.knowledge.glossary.register(call.base, Call(call.base, EMPTY, "", names, 0)))(
                *values
            )

        value = joint(0) / (joint(len(slots) - call.given) if call.given else 1)
        yield Rule(
            name,
            lambda reader: sp.Lambda(variables, value),
            None,
            "the rules of conditional probability",
            is_special=True,
        )


def _variables(call: Call) -> tuple[sp.Symbol, ...]:
    return tuple(sp.Dummy("x", real=True) for _ in call.arguments)


def _body(read: Callable[..., sp.Basic], reader: object) -> sp.Basic:
    meaning = read(reader)
    return meaning.expr if isinstance(meaning, sp.Lambda) else meaning
