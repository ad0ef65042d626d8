"""The `cognizer` fixture. Every pytest run loads this file, so it loads nothing until asked."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from cognizer_ros.testing import Verdicts


@pytest.fixture
def cognizer(record_property: Callable[[str, object], None]) -> "Verdicts":
    """Runs a task and asserts its verdict: `cognizer.assert_verified(task, rig)`."""
    from cognizer_ros.testing import Verdicts

    return Verdicts(lambda run: record_property("cognizer_run", run))
