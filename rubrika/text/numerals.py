"""Spells whole numbers from rules, after ICU's rule-based number formats.

A rule set maps a number to a template that holds from there up to the next rule. The number is divided by
the rule's power of ten (from 1,000 on, of a thousand): `{q}` spells the quotient, `{r}` the remainder, and
what stands in square brackets is left out when there is no remainder. `{q:name}` and `{r:name}` choose
another rule set. Every set takes the rules that it lacks from `cardinal`.
"""

import re
from bisect import bisect_right

_SLOT = re.compile(r"\{([qr])(?::(\w+))?\}")
_OPTIONAL = re.compile(r"\[([^\]]*)\]")
_MOST_DIGITS = 12


class Numerals:
    def __init__(self, rule_sets: dict[str, dict[str, str]]) -> None:
        self._rules = {
            name: {int(base): template for base, template in (rule_sets["cardinal"] | rules).items()}
            for name, rules in rule_sets.items()
        }
        self._bases = {name: sorted(rules) for name, rules in self._rules.items()}

    def read(self, digits: str, rule_set: str = "cardinal") -> str:
        """Leading zeros are spoken, and a code too long to be an amount goes digit by digit."""
        if len(digits) > _MOST_DIGITS:
            return " ".join(self.spell(int(digit)) for digit in digits)
        zeros = len(digits) - len(str(int(digits)))
        return " ".join([*[self.spell(0)] * zeros, self.spell(int(digits), rule_set)])

    def spell(self, number: int, rule_set: str = "cardinal") -> str:
        bases = self._bases[rule_set]
        base = bases[bisect_right(bases, number) - 1]
        power = len(str(base)) - 1
        quotient, remainder = divmod(number, 10 ** (power if power < 3 else power // 3 * 3))
        template = _OPTIONAL.sub(r"\1" if remainder else "", self._rules[rule_set][base])

        def fill(slot: re.Match[str]) -> str:
            if slot[1] == "q":
                return self.spell(quotient, slot[2] or "cardinal")
            return self.spell(remainder, slot[2] or rule_set)

        return _SLOT.sub(fill, template)
