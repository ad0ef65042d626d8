"""From the text of a check to its tree. Nothing here knows a rig, and nothing is `eval`ed."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from cognizer_ros.core.errors import InputError, require_known
from cognizer_ros.core.interval import Interval
from cognizer_ros.core.si import NUMBER, UnitOfMeasure, normalise, parse_unit, show_amount

MAX_TOKENS = 500
MAX_CHARACTERS = 20_000
MAX_NESTING = 32
KEYWORDS = ("and", "or", "not", "within", "of")
FUNCTIONS = ("abs", "min", "max", "spread", "before")
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")

_RESPELLED = str.maketrans({"≤": "<=", "≥": ">=", "≠": "!=", "×": "*", "“": '"', "”": '"'})
_TOKEN = re.compile(
    rf"""\s*(?:(?P<number>{NUMBER})|(?P<name>[^\W\d]\w*)
    |(?P<word>"[^"]*"|'[^']*')|(?P<symbol>[<>=!]=|[-+*/<>(),]))""",
    re.VERBOSE,
)
_UNIT_TERM = r"(?:%|°|°?[^\W\d]\w*)(?:\^-?[0-9]+)?(?![\w(])"
_FIRST_UNIT_TERM = re.compile(rf"\s*({_UNIT_TERM})")
_NEXT_UNIT_TERM = re.compile(rf"[*/·]{_UNIT_TERM}")
_BINDING = {"+": 1, "-": 1, "*": 2, "/": 2}
_HINTS = {
    "=": "Compare with '=='.",
    "&": "Write 'and'.",
    "|": "Write 'or'.",
    "!": "Write 'not'.",
    "±": "Write 'x within 0.1 V of 5 V'.",
    ",": "Use a decimal point, and no separator for thousands.",
}


@dataclass(frozen=True)
class Number:
    value: Decimal
    unit: UnitOfMeasure

    @cached_property
    def in_si(self) -> Interval:
        return Interval.around(self.value * self.unit.factor)


@dataclass(frozen=True, slots=True)
class Name:
    name: str


@dataclass(frozen=True, slots=True)
class Word:
    word: str


@dataclass(frozen=True, slots=True)
class Apply:
    """An operator or a function with its arguments."""

    operator: str
    arguments: tuple["Node", ...]


Node = Number | Name | Word | Apply


@dataclass(frozen=True, slots=True)
class _Token:
    text: str
    leaf: Node | None = None


def parse(text: str) -> Node:
    require_short(len(text))
    return _Parser(normalise(text).translate(_RESPELLED)).whole()


def unparse(amount: Node, names: Mapping[Node, str], around: int = 0) -> str:
    """Return the text of a parsed amount, with `names` in place of the parts that have one.

    It is put in parentheses if its operator binds less tightly than `around`.
    """
    if amount in names:
        return names[amount]
    if isinstance(amount, Number):
        return show_amount(amount.value, amount.unit.symbol)
    if not isinstance(amount, Apply):
        return amount.name if isinstance(amount, Name) else f'"{amount.word}"'
    operator, arguments = amount.operator, amount.arguments
    if operator == "neg":
        return f"-{unparse(arguments[0], names, max(_BINDING.values()) + 1)}"
    if (binding := _BINDING.get(operator)) is None:
        return f"{operator}({', '.join(unparse(each, names) for each in arguments)})"
    left, right = unparse(arguments[0], names, binding), unparse(arguments[1], names, binding + 1)
    return f"({left} {operator} {right})" if binding < around else f"{left} {operator} {right}"


def leaves(node: Node) -> Iterator[Number | Name | Word]:
    """In the order written."""
    if isinstance(node, Apply):
        for argument in node.arguments:
            yield from leaves(argument)
    else:
        yield node


def require_short(characters: int) -> None:
    if characters > MAX_CHARACTERS:
        raise InputError(
            f"a check may have {MAX_CHARACTERS:,} characters at most. Split it into claims."
        )


def _tokens(text: str) -> Iterator[_Token]:
    position = 0
    for _ in range(MAX_TOKENS + 1):
        if position == len(text):
            return
        if not (match := _TOKEN.match(text, position)):
            raise _unexpected(text[position:].lstrip()[0])
        spelled, position = match[0].strip(), match.end()
        if match["number"]:
            if re.match(r",[0-9]", text[position : position + 2]):
                raise InputError(f"'{spelled},{text[position + 1]}…' is ambiguous. {_HINTS[',']}")
            unit, position = _unit_at(text, position)
            yield _Token(f"{spelled} {unit.symbol}".strip(), Number(Decimal(spelled), unit))
        elif match["word"]:
            yield _Token(spelled, Word(spelled[1:-1]))
        else:
            is_name = match["name"] and spelled not in KEYWORDS
            yield _Token(spelled, Name(spelled) if is_name else None)
    raise InputError(f"a check may have {MAX_TOKENS} terms at most. Split it into claims.")


def _unit_at(text: str, position: int) -> tuple[UnitOfMeasure, int]:
    """The longest unit that follows a number: `2 m/s` is a speed, `2 V/vin` a division."""
    first = _FIRST_UNIT_TERM.match(text, position)
    if not first or first[1] in KEYWORDS:
        return parse_unit(""), position
    unit, position = parse_unit(first[1]), first.end()
    while term := _NEXT_UNIT_TERM.match(text, position):
        try:
            unit, position = parse_unit(unit.symbol + term[0]), term.end()
        except InputError:
            break
    return unit, position


def _unexpected(text: str) -> InputError:
    if not text:
        return InputError("the check ends too early. Write it like 'vout >= 4.9 V'.")
    hint = _HINTS.get(text, "Write a check like 'vout >= 4.9 V and vout within 2 % of 5 V'.")
    return InputError(f"did not expect '{text}'. {hint}")


class _Parser:
    def __init__(self, text: str) -> None:
        self._ahead = [_Token(""), *reversed(list(_tokens(text)))]
        self._nesting = 0

    def whole(self) -> Node:
        tree = self._either()
        self._expect("")
        return tree

    def _take(self, *texts: str) -> str | None:
        return self._ahead.pop().text if self._ahead[-1].text in texts else None

    def _expect(self, text: str) -> None:
        if self._take(text) is None:
            found = self._ahead[-1].text
            raise InputError(f"'{text}' is missing.") if text and not found else _unexpected(found)

    def _nested(self, rule: Callable[[], Node]) -> Node:
        self._nesting += 1
        if self._nesting > MAX_NESTING:
            raise InputError(f"a check may nest {MAX_NESTING} levels at most.")
        tree = rule()
        self._nesting -= 1
        return tree

    def _chain(self, operand: Callable[[], Node], *operators: str) -> Node:
        tree = operand()
        while operator := self._take(*operators):
            tree = Apply(operator, (tree, operand()))
        return tree

    def _either(self) -> Node:
        return self._chain(lambda: self._chain(self._negation, "and"), "or")

    def _negation(self) -> Node:
        if self._take("not"):
            return Apply("not", (self._nested(self._negation),))
        return self._comparison()

    def _comparison(self) -> Node:
        left = self._sum()
        if self._take("within"):
            tolerance = self._sum()
            self._expect("of")
            return Apply("within", (left, tolerance, self._sum()))
        chain: Node | None = None
        while operator := self._take(*COMPARISONS):
            link = Apply(operator, (left, left := self._sum()))
            chain = Apply("and", (chain, link)) if chain else link
        return chain or left

    def _sum(self) -> Node:
        return self._chain(lambda: self._chain(self._signed, "*", "/"), "+", "-")

    def _signed(self) -> Node:
        if not (sign := self._take("-", "+")):
            return self._atom()
        tree = self._nested(self._signed)
        if sign == "+":
            return tree
        return Number(-tree.value, tree.unit) if isinstance(tree, Number) else Apply("neg", (tree,))

    def _atom(self) -> Node:
        if self._take("("):
            tree = self._nested(self._either)
            self._expect(")")
            return tree
        if (leaf := self._ahead[-1].leaf) is None:
            raise _unexpected(self._ahead[-1].text)
        self._ahead.pop()
        if not isinstance(leaf, Name) or not self._take("("):
            return leaf
        require_known("function", leaf.name, FUNCTIONS)
        arguments = [self._nested(self._sum)]
        while self._take(","):
            arguments.append(self._nested(self._sum))
        self._expect(")")
        return Apply(leaf.name, tuple(arguments))
