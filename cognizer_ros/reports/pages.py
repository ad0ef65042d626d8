"""Fills a template in. Whatever goes into it is escaped, and so stays text."""

import base64
import hashlib
from typing import Any, BinaryIO

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from cognizer_ros.core.settings import show_settings
from cognizer_ros.core.text import count, legible
from cognizer_ros.reports.wording import MARKS, origin, seconds

_PIECES_PER_WRITE = 2000


def write_page(template: str, file: BinaryIO, **values: Any) -> None:
    loader = PackageLoader("cognizer_ros.reports")
    environment = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: legible(value) if type(value) is str else value,
    )
    environment.filters |= {
        "settings": show_settings,
        "seconds": seconds,
        "counted": count,
        "origin": origin,
    }
    style, script = (loader.get_source(environment, name)[0] for name in ("page.css", "page.js"))
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    environment.globals |= {"marks": MARKS, "style": Markup(style), "script": Markup(script)}
    stream = environment.get_template(template).stream(script_digest=digest, **values)
    stream.enable_buffering(_PIECES_PER_WRITE)
    stream.dump(file, "utf-8")
