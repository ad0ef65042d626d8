"""What the launch files share. Only this module and they need the `launch` package."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown

from cognizer_ros.prerequisites import explaining_imports

with explaining_imports():
    from cognizer_ros.core.errors import CognizerError, InputError
    from cognizer_ros.core.exit_status import ExitStatus
    from cognizer_ros.core.rig import Rig
    from cognizer_ros.files.document import Document
    from cognizer_ros.files.requesting import make_request
    from cognizer_ros.files.rig_file import read_rig
    from cognizer_ros.models.choice import Model
    from cognizer_ros.nodes.network import is_networked, join_network
    from cognizer_ros.nodes.topology import command, processes
    from cognizer_ros.runtime.interlocks import interlocked_settling_s

Given = Mapping[str, str]
_KILL_AFTER_S = 5.0
"""The launch's own default, from its SIGTERM to its SIGKILL."""
_OPTIONAL = {
    "task": "path of a task file; the launch then ends with its verdict",
    "budget": "such as 20s; replaces the task's own",
    "accept": "the weakest evidence that counts, such as simulated",
    "set": "the task's params, as NAME=VALUE;NAME=VALUE",
    "patterns": "a file or folder of your own patterns",
    "subject": "the unit under test, for the record",
    "meta": "more for the record, as NAME=VALUE;NAME=VALUE",
}
_OF_THE_NODES = {
    "store": "folder of the ledger",
    "model": "the name of a language model, which may then propose",
    "model_url": "its OpenAI-compatible server",
}


def path_of(given: Given, name: str) -> Path | None:
    return Path(given[name]).expanduser() if given[name] else None


def describe_launch(
    *own_arguments: Any,
    prepare: Callable[[Given], Path | None] = lambda given: path_of(given, "rig"),
    sim_time: bool = False,
) -> Any:
    """The nodes of the rig that `prepare` gives, once it has started what that rig needs."""

    def start(context: Any) -> list[Any]:
        given = context.launch_configurations
        simulated, networked, with_solver = (
            given[name].lower() == "true" for name in ("use_sim_time", "network", "solver")
        )
        if networked:
            join_network()
        if (rig := prepare(given)) is None and not (is_networked() and with_solver):
            raise InputError(
                "no rig was given. Add rig:=FILE, or network:=true for a solver alone."
            )
        written = read_rig(Document.load(rig)).rig if rig else None
        run = _run_command(given, written)  # a bad rig or task fails the launch itself
        # The launch must not kill what is still waiting for an interlock in order to make safe.
        settling_s = interlocked_settling_s(written) if written else 0.0
        patience = str(float(given.get("sigkill_timeout", _KILL_AFTER_S)) + settling_s)
        model, store = Model.of(given["model"], given["model_url"]), path_of(given, "store")
        commands = processes(rig, given["namespace"], store, sim_time=simulated, model=model)
        parts = (
            ("devices", commands.devices, Shutdown()),
            ("solver", commands.solver if with_solver else None, Shutdown()),
            ("task", run, _end),
        )
        return [
            ExecuteProcess(
                cmd=cmd, name=name, output="screen", on_exit=on_exit, sigkill_timeout=patience
            )
            for name, cmd, on_exit in parts
            if cmd
        ]

    truths = ["true", "false", "True", "False"]
    return LaunchDescription(
        [
            *own_arguments,
            DeclareLaunchArgument("namespace", default_value="/", description="ROS namespace"),
            *(
                DeclareLaunchArgument(
                    name, default_value=str(default).lower(), choices=truths, description=text
                )
                for name, default, text in (
                    ("use_sim_time", sim_time, "time motions and rates by /clock"),
                    ("network", False, "work with nodes on other machines, and be open to all"),
                    ("solver", True, "false: only the devices, for a solver elsewhere"),
                )
            ),
            *(
                DeclareLaunchArgument(name, default_value="", description=text)
                for name, text in (_OPTIONAL | _OF_THE_NODES).items()
            ),
            OpaqueFunction(function=start),
        ]
    )


def _run_command(given: Given, written: Rig | None) -> list[str] | None:
    if (task := path_of(given, "task")) is None:
        if spare := [name for name in _OPTIONAL if given[name]]:
            raise InputError(f"'{spare[0]}' is about a task. Add task:=FILE.")
        return None
    budget, accept = given["budget"] or None, given["accept"] or None
    params, meta = ([*filter(str.strip, given[name].split(";"))] for name in ("set", "meta"))
    patterns = [path] if (path := path_of(given, "patterns")) else []
    request = make_request(
        task,
        budget,
        accept,
        repair=False,
        settle_all=False,
        store=None,
        params=params,
        patterns=patterns,
        subject=given["subject"],
        meta=meta,
    )
    # On a network, the task may also speak of other machines' devices.
    if written and not is_networked():
        request.bind(written)
    else:
        request.vet(request.document(), None)
    options = [
        f"--{name}={given[name]}"
        for name in ("namespace", "budget", "accept", "subject")
        if given[name]
    ]
    options += [f"--patterns={path}" for path in patterns] + [f"--meta={text}" for text in meta]
    return command(
        "cli.main", "run", *options, *(f"--set={text}" for text in params), "--", str(task)
    )


def _end(event: Any, context: Any) -> Any:
    """A launch has no status of its own to set. It exits with 1 only after an exception."""
    if event.returncode == ExitStatus.OK or context.is_shutdown:
        return Shutdown(reason="the verdict is in")
    raise CognizerError(f"the task was not verified: cognizer run exited with {event.returncode}")
