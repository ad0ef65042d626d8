"""Ask a robot or a test bench whether something is true."""

import pkgutil
from typing import TYPE_CHECKING, Any

from cognizer_ros.core.errors import CognizerError, DeviceError, InputError, StoreError

# In an editable install the generated msg, srv and action modules live apart from the sources.
__path__ = pkgutil.extend_path(__path__, __name__)
__all__ = ["CognizerError", "DeviceError", "InputError", "Session", "StoreError", "solve"]

if TYPE_CHECKING:
    from cognizer_ros.api import Session, solve
else:

    def __getattr__(name: str) -> Any:
        # Imported on demand, so that a node or a user of the messages does not pay for it.
        if name not in ("Session", "solve"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from cognizer_ros.prerequisites import explaining_imports

        with explaining_imports():
            from cognizer_ros import api

        return getattr(api, name)
