"""Where a value lies in a Modbus device, and how it is encoded there."""

import ctypes
import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from cognizer_ros.core.errors import InputError
from cognizer_ros.drivers.base import RefusedError

Table = Literal["holding", "input", "coil", "discrete"]
Kind = Literal["u16", "i16", "u32", "i32", "f32", "sign_and_u16"]
_PACKING = {"u16": ">H", "i16": ">h", "u32": ">I", "i32": ">i", "f32": ">f", "sign_and_u16": ">HH"}


@dataclass(frozen=True)
class Place:
    register: int
    table: Table = "holding"
    kind: Kind = "u16"
    low_word_first: bool = False

    @property
    def is_bit(self) -> bool:
        return self.table in ("coil", "discrete")

    @property
    def words(self) -> int:
        return struct.calcsize(_PACKING[self.kind]) // 2

    @property
    def bits(self) -> int:
        """How many can be read singly."""
        return 1 if self.is_bit else 0 if self.kind in ("f32", "sign_and_u16") else 16 * self.words

    def decode(self, words: Sequence[int]) -> Decimal:
        packed = struct.pack(f">{self.words}H", *words[:: -1 if self.low_word_first else 1])
        *sign, number = struct.unpack(_PACKING[self.kind], packed)
        if not math.isfinite(number) or sign not in ([], [0], [1]):
            raise RefusedError(f"registers {[*words]} hold no number")
        value = Decimal(self._shortest(number) if self.kind == "f32" else number)
        return -value if sign == [1] else value

    @staticmethod
    def _shortest(number: float) -> str:
        """The fewest digits that are this f32 and no other: 0.1, and not 0.10000000149."""
        texts = (f"{number:.{digits}g}" for digits in range(6, 10))
        return next(text for text in texts if ctypes.c_float(float(text)).value == number)

    def encode(self, value: Decimal) -> list[int]:
        try:
            if (self.kind != "f32" and value % 1) or (self.is_bit and value not in (0, 1)):
                raise OverflowError
            packed = struct.pack(_PACKING[self.kind], (float if self.kind == "f32" else int)(value))
        except (struct.error, ArithmeticError):
            holder = self.table if self.is_bit else self.kind
            raise InputError(f"{value.normalize():f} does not fit its {holder}.") from None
        return [*struct.unpack(f">{self.words}H", packed)][:: -1 if self.low_word_first else 1]
