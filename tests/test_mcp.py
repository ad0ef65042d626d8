"""`cognizer mcp`, driven by the official client."""

import json
import os
import signal
import subprocess
from contextlib import asynccontextmanager

import anyio
import pytest
from conftest import COGNIZER, TASK, eventually
from mcp import Client, StdioServerParameters


@asynccontextmanager
async def connected(lab, *options):
    arguments = ["mcp", "--rig", str(lab.bench.rig), "--store", str(lab.store), *options]
    async with Client(
        StdioServerParameters(command=COGNIZER, args=arguments, env=dict(os.environ))
    ) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            return result.content[0].text if result.is_error else result.structured_content

        call.client = client
        yield call


def test_without_permission_it_describes_observes_and_solves_but_sets_nothing(lab):
    async def session():
        async with connected(lab) as call:
            tools = (await call.client.list_tools()).tools
            assert {tool.name for tool in tools} == {
                "describe_rig",
                "observe",
                "solve",
                "fetch_run",
            }
            assert all(tool.annotations.read_only_hint for tool in tools)
            rig = await call("describe_rig")
            assert (rig["controls"], rig["out_of_reach"], rig["quantities"]["vout"]) == (
                {},
                ["vin"],
                "V",
            )
            seen = await call("observe", quantities=["vout", "supply_mode"])
            assert [(r["name"], r["standing"]) for r in seen["readings"]] == [
                ("vout", "simulated"),
                ("supply_mode", "simulated"),
            ]
            assert (await call("fetch_run", run=seen["run"]))["evidence"][0]["commanded"] == {}
            assert (await call("solve", task="check: vout < 1 V"))["verdict"] == "inconclusive"
            assert (await call("solve", task="check: vin < 1 V"))["claims"][0][
                "status"
            ] == "not_run"
            for task, refusal in (
                (TASK.read_text(), "may not set"),
                ("permit: {supply_output: any}\ncheck: vout > 1 V", "may not set"),
                ("check: vout < load_current * 1 ohm", "may not set"),
                ("standing: simulated\ncheck: vout < 1 V", "counts only attested"),
                ("claims: {a: {standing: proposed, check: vout < 1 V}}", "counts only attested"),
                ("claims: {a: {check: vout > 1 V, remedy: {ask: Touch it.}}}", "nothing of people"),
                ("check: [", "not valid YAML"),
            ):
                assert refusal in await call("solve", task=task, repair=True)
            assert "Did you mean 'vout'" in await call("observe", quantities=["vuot"])
            assert "holds no run" in await call("fetch_run", run="' OR 1 --")

    anyio.run(session)
    assert lab.commands == []


def test_with_permission_it_finds_a_cause_and_a_cancelled_call_ends_safe(lab):
    lab.fit("lossy-lead")

    async def session():
        async with connected(
            lab, "--act", "all", "--accept", "simulated", "--budget", "30s"
        ) as call:
            result = await call("solve", task=TASK.read_text())
            assert (result["verdict"], result["causes"][0]["claim"], result["safe"]) == (
                "refuted",
                "enough headroom",
                True,
            )
            async with anyio.create_task_group() as group:
                group.start_soon(lambda: call("solve", task=SOAK))
                await anyio.to_thread.run_sync(eventually, lambda: lab.bench.output)
                group.cancel_scope.cancel()
            await anyio.to_thread.run_sync(eventually, lab.is_safe, 10)
            assert (await call("solve", task="budget: 1 h\ncheck: iin < 1 A"))["budget_s"] == 30

    anyio.run(session)


SOAK = "given: {supply_voltage: 9 V, supply_output: on}\nclaims: {soak: {hold: 25 s, check: vout > 1 V}}"


@pytest.mark.parametrize("ending", ["the client leaves", "SIGTERM"])
def test_the_end_of_the_server_in_mid_run_is_safe(lab, ending):
    command = [
        COGNIZER,
        "mcp",
        "--rig",
        lab.bench.rig,
        "--act",
        "supply_voltage",
        "--act",
        "supply_output",
    ]
    server = lab.spawn(command, stdin=subprocess.PIPE)
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    for message in (
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "solve", "arguments": {"task": SOAK}}},
    ):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
    eventually(lambda: lab.bench.output)
    server.send_signal(signal.SIGTERM) if ending == "SIGTERM" else server.stdin.close()
    eventually(lab.is_safe, 10)
    assert server.wait(30) == 0
