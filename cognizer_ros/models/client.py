"""Calls a language model through its maker's SDK, once, and hangs up at the deadline."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from typing import Any

from cognizer_ros.core.consultation import Completion, Prompt
from cognizer_ros.core.errors import InputError
from cognizer_ros.core.text import encodable, printable
from cognizer_ros.drivers.base import POLL_S, Complete, Deadline, RefusedError

_LONGEST_REPLY, _LONGEST_PROBLEM, _MOST_TOKENS = 100_000, 300, 10**7
_CHARACTERS_PER_TOKEN = 4
_SHORTEST_KEY = 8
"""A shorter one is a local server's placeholder, and would be found in ordinary text."""
_REFUSED = "the model refused"
_MAKERS_HOSTS = (".api.openai.com", ".openai.azure.com")
_REASONING_TOKENS = 4000
"""Both makers count unseen reasoning against the limit, which could leave none for the reply."""

_Call = Callable[[Prompt], Awaitable[Completion]]


def connect(maker: str, name: str, url: str | None) -> Complete:
    key = os.environ.get(variable := f"{maker.upper()}_API_KEY", "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} should be one line of ASCII.")
    if not (key or url):
        raise InputError(f"that model needs a key. Set {variable}.")
    try:
        call = (_anthropic if maker == "anthropic" else _openai)(name, url, key or "none")
    except ImportError:
        raise InputError(f"that model needs the Python package '{maker}'. Install it.") from None
    return partial(_complete, call, key)


def _complete(call: _Call, key: str, prompt: Prompt, deadline: Deadline) -> Completion:
    def cleaned(text: str, longest: int) -> str:
        """A server may quote the key, and all this goes into the ledger."""
        text = text.replace(key, "[key]") if len(key) >= _SHORTEST_KEY else text
        return encodable(text[:longest].replace("\0", " "))

    try:
        # `asyncio.run` would wait for a name look-up that hangs, however late that is.
        with closing(asyncio.new_event_loop()) as loop:
            try:
                completion = loop.run_until_complete(_within(call, prompt, deadline))
            finally:
                loop.run_until_complete(loop.shutdown_asyncgens())
    except RefusedError:
        return Completion(problem="the model did not answer in the time allowed")
    except Exception as error:  # whatever a server sends, the run goes on without it
        said = printable(cleaned(str(error), _LONGEST_PROBLEM))
        said = said or type(error).__name__
        status = f" with status {error.status_code}" if hasattr(error, "status_code") else ""
        return Completion(problem=f"the model's server failed{status}: {said}")
    exchanged = len(prompt.instructions) + len(prompt.data) + len(completion.text)
    tokens = completion.tokens if completion.tokens > 0 else exchanged // _CHARACTERS_PER_TOKEN
    return replace(
        completion, text=cleaned(completion.text, _LONGEST_REPLY), tokens=min(tokens, _MOST_TOKENS)
    )


async def _within(call: _Call, prompt: Prompt, deadline: Deadline) -> Completion:
    calling = asyncio.ensure_future(call(prompt))
    try:
        while not calling.done():
            deadline.check()
            await asyncio.wait([calling], timeout=POLL_S)
        return calling.result()
    finally:
        calling.cancel()  # which closes its connection, so the server stops generating
        with suppress(Exception, asyncio.CancelledError):
            await calling


def token_limit(host: str, most_tokens: int) -> dict[str, Any]:
    """Ollama heeds only the old name. OpenAI's reasoning models refuse that, and a temperature."""
    if f".{host}".endswith(_MAKERS_HOSTS):
        return {"max_completion_tokens": most_tokens + _REASONING_TOKENS}
    return {"max_tokens": most_tokens, "temperature": 0}


def _client_options(sdk: Any, url: str | None, key: str) -> dict[str, Any]:
    """A redirect would take the prompt, and Anthropic's key, to a server that nobody named."""
    transport = sdk.DefaultAsyncHttpxClient(follow_redirects=False)
    return {"base_url": url, "api_key": key, "max_retries": 0, "http_client": transport}


def _openai(name: str, url: str | None, key: str) -> _Call:
    import openai
    import openai.resources.chat

    async def call(prompt: Prompt) -> Completion:
        form: Any = {"name": prompt.purpose, "schema": prompt.schema, "strict": True}
        async with openai.AsyncOpenAI(**_client_options(openai, url, key)) as client:
            reply = await client.chat.completions.create(
                model=name,
                messages=[
                    {"role": "system", "content": prompt.instructions},
                    {"role": "user", "content": prompt.data},
                ],
                response_format={"type": "json_schema", "json_schema": form},
                **token_limit(client.base_url.host, prompt.most_tokens),
            )
        message, ending = reply.choices[0].message, reply.choices[0].finish_reason
        return Completion(
            str(message.content or ""),
            int(reply.usage.total_tokens or 0) if reply.usage else 0,
            _REFUSED * bool(message.refusal or ending == "content_filter"),
            is_cut_off=ending == "length",
        )

    return call


def _anthropic(name: str, url: str | None, key: str) -> _Call:
    import anthropic

    async def call(prompt: Prompt) -> Completion:
        schema = anthropic.transform_schema(dict(prompt.schema))
        async with anthropic.AsyncAnthropic(**_client_options(anthropic, url, key)) as client:
            reply = await client.messages.create(
                model=name,
                system=prompt.instructions,
                messages=[{"role": "user", "content": prompt.data}],
                max_tokens=prompt.most_tokens + _REASONING_TOKENS,
                output_config={"format": {"type": "json_schema", "schema": schema}},
            )
        text = "".join(block.text for block in reply.content if block.type == "text")
        tokens = int(reply.usage.input_tokens + reply.usage.output_tokens)
        is_cut_off = reply.stop_reason in ("max_tokens", "model_context_window_exceeded")
        return Completion(text, tokens, _REFUSED * (reply.stop_reason == "refusal"), is_cut_off)

    return call
