"""Tells from a query's text whether it gives a setting back, and so measures nothing.

In SCPI, `VOLT?` returns what `VOLT 5` set, and not what the output did. One header has many
spellings, such as `:SOURce:VOLTage:LEVel`, so headers are compared in a normal form.
"""

import re
from collections.abc import Iterable, Iterator

_Header = tuple[str, ...]
_MNEMONICS = (
    "AMPLitude", "APPLy", "CONFigure", "CURRent", "DCYCle", "FETCh", "FIXed", "FREQuency",
    "FUNCtion", "IMMediate", "INPut", "LEVel", "LIMit", "MEASure", "OFFSet", "OUTPut", "PERiod",
    "PHASe", "POWer", "PROTection", "RANGe", "RESistance", "SENSe", "SOURce", "STATe",
    "TEMPerature", "VOLTage", "WIDTh",
)  # fmt: skip
_SHORT_FORMS = {each.upper(): re.sub("[a-z]", "", each) for each in _MNEMONICS}
_OPTIONAL = ("SOUR", "LEV", "IMM", "AMPL", "STAT", "CW", "FIX")
_MEASURING = ("MEAS", "FETC", "READ")
_SOURCED = ("VOLT", "CURR", "POW", "RES", "FREQ")
_NAMED_SETPOINT = re.compile("[VIU]SET[0-9]*")


def is_setpoint(query: str, commands: Iterable[str]) -> bool:
    """Return whether `query` asks for what one of `commands` sets, or for a source's setting."""
    written = {
        _without_optional(header)
        for command in commands
        for part in (command, *command.split(";"))  # not every instrument follows SCPI's paths
        for header, is_query in _headers(part)
        if not is_query
    }
    if ("APPL",) in written:
        written |= {(name,) for name in _SOURCED}
    return any(
        _without_optional(header) in written or _is_of_a_source(header)
        for header, is_query in _headers(query)
        if is_query and header[0] not in _MEASURING
    )


def repeats_read_back(query: str, read_back: str) -> bool:
    """Return whether `query` asks what `read_back` does, unless both ask for a measurement."""
    headers = [[_without_optional(h) for h, _ in _headers(text)] for text in (query, read_back)]
    arguments = [text.upper().split()[1:] for text in (query, read_back)]
    is_measuring = any(header[0] in _MEASURING for header in headers[0])
    return headers[0] == headers[1] and arguments[0] == arguments[1] and not is_measuring


def _headers(line: str) -> Iterator[tuple[_Header, bool]]:
    """Yield each header of a line with its whole path, and whether it is a query."""
    path: _Header = ()
    for part in filter(None, map(str.strip, line.split(";"))):
        text = re.split(r"[ ={]|(?<=\?)", part)[0]
        nodes = tuple(map(_short_form, text.removesuffix("?").strip(":").split(":")))
        header = nodes if text.startswith((":", "*")) else path + nodes
        path = path if text.startswith("*") else header[:-1]
        yield header, text.endswith("?")


def _short_form(node: str) -> str:
    if not (match := re.fullmatch("([A-Za-z]+)([0-9]*)", node)):
        return node.upper()
    word, suffix = match.groups()
    as_in_a_manual = re.fullmatch("([A-Z]{3,4})[a-z]+", word)
    word = as_in_a_manual[1] if as_in_a_manual else _SHORT_FORMS.get(word.upper(), word.upper())
    # No suffix means the first channel. Those of a source all have settings, and of a meter none.
    return word if suffix == "1" or word in ("SOUR", *_MEASURING) else word + suffix


def _without_optional(header: _Header) -> _Header:
    return tuple(node for node in header if node not in _OPTIONAL) or header[-1:]


def _is_of_a_source(header: _Header) -> bool:
    first, *more = _without_optional(header)
    is_sourced = header[0] == "SOUR" and first in _SOURCED
    return not more and (is_sourced or bool(_NAMED_SETPOINT.fullmatch(first)))
