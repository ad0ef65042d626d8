"""Tells what is left of a banner. A line is seldom clean while its instrument starts."""

import re
from difflib import SequenceMatcher

_NOISE = re.compile(rb"[^\x20-\x7e\s\x1b]")
_SHARE = 0.6
_LONGEST = 256


def may_be(banner: bytes, piece: bytes) -> bool:
    """Whether `piece` is its start, or holds most of it, where noise may stand for any byte."""
    if not (banner and piece):
        return False
    matcher = SequenceMatcher(None, banner, piece[-_LONGEST:], autojunk=False)
    # Single letters are found in any text.
    left = sum(block.size for block in matcher.get_matching_blocks() if block.size > 1)
    return banner.startswith(piece) or left + len(_NOISE.findall(piece)) >= _SHARE * len(banner)
