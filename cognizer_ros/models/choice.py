"""Which language model to use. Its key stays in the environment."""

import argparse
from dataclasses import dataclass
from urllib.parse import urlsplit

from cognizer_ros.core.errors import InputError
from cognizer_ros.drivers.base import Complete

ANTHROPIC = "anthropic:"


@dataclass(frozen=True)
class Model:
    name: str
    url: str | None

    @classmethod
    def of(cls, name: str | None, url: str | None) -> "Model | None":
        if not name:
            if url:
                raise InputError("the model's URL is given, but not its name. Add --model.")
            return None
        if not url and not name.startswith(ANTHROPIC):
            raise InputError("nothing is sent to a server that is not named. Add --model-url.")
        if url and not _is_sound(url):
            raise InputError(
                "the model's URL should be like http://127.0.0.1:11434/v1, with no key in it."
            )
        return cls(name, url or None)

    @property
    def arguments(self) -> list[str]:
        return [f"--model={self.name}", *([f"--model-url={self.url}"] if self.url else [])]

    def connect(self) -> Complete:
        """Loads its SDK now, which would otherwise spend a run's budget. Nothing is sent yet."""
        from cognizer_ros.models.client import connect

        name = self.name.removeprefix(ANTHROPIC)
        return connect("openai" if name == self.name else "anthropic", name, self.url)


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model")
    parser.add_argument("--model-url")


def _is_sound(url: str) -> bool:
    try:
        parts = urlsplit(url)
        is_whole = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return is_whole and "@" not in parts.netloc and not parts.query
