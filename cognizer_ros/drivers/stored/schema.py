"""The keys of `driver: store` in a rig file."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter

from pydantic import Field

from cognizer_ros.core.devices import Description
from cognizer_ros.core.errors import InputError, suggest
from cognizer_ros.core.standing import Standing
from cognizer_ros.drivers.base import Driver
from cognizer_ros.drivers.live.gauge import Gauge
from cognizer_ros.drivers.stored.driver import REFERENCE, Lookup, StoreDriver
from cognizer_ros.drivers.stored.numerals import DecimalSign
from cognizer_ros.drivers.stored.tables import SUFFIXES, Source
from cognizer_ros.files.device_schema import DeviceSection, Identifier, TextualObserve
from cognizer_ros.files.schema import FilePath, Label


class _Observe(TextualObserve):
    column: Label | None = None
    """By default, the quantity's name."""
    file: FilePath | None = None
    """In place of the store's."""
    table: Label | None = None
    """In place of the store's."""
    where: dict[Label, Label] | None = None
    """In place of the store's."""


class StoreSection(DeviceSection):
    file: FilePath
    """A CSV, TSV, YAML or SQLite file, relative to the rig."""
    table: Label | None = None
    """Of a database that has several. In YAML, the top-level key."""
    where: dict[Label, Label] = Field(default_factory=dict)
    """By column, the text that the row must have. $name is a quantity of this store."""
    decimal: DecimalSign | None = None
    """Its decimal sign, for a number such as 1,500 that could be either."""
    observe: Mapping[Identifier, _Observe] = Field(default_factory=dict)

    def best_standing(self) -> Standing:
        return Standing.ATTESTED

    def make_driver(self, description: Description) -> Driver:
        if self.act:
            raise InputError("a store has no controls. Remove 'act'.")
        lookups = {name: self._lookup(name, keys) for name, keys in self.observe.items()}
        keys = {name: lookup.keys for name, lookup in lookups.items()}
        for key in {key for each in keys.values() for key in each} - {*lookups}:
            hint = suggest(key, lookups)
            raise InputError(f"'{REFERENCE}{key}' is no quantity of this store. {hint}")
        try:
            order = [*TopologicalSorter(keys).static_order()]
        except CycleError as error:
            name = error.args[1][0]
            raise InputError(f"'{name}' is looked up by itself. Give it its own 'where'.") from None
        return StoreDriver({name: lookups[name] for name in order})

    def _lookup(self, name: str, keys: _Observe) -> Lookup:
        path = keys.file or self.file
        if path.suffix.lower() not in SUFFIXES:
            raise InputError(f"the kind of {path.name} is not known. {suggest('', SUFFIXES)}")
        source = Source(path, keys.table or (None if keys.file else self.table))
        where = self.where if keys.where is None else keys.where
        gauge = Gauge(keys.unit, keys.choices)
        return Lookup(source, where, keys.column or name, gauge, self.decimal)
