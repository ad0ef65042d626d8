"""`cognizer check`."""

from collections.abc import Sequence
from pathlib import Path

from cognizer_ros.core.errors import InputError
from cognizer_ros.core.exit_status import ExitStatus
from cognizer_ros.files.document import Document
from cognizer_ros.files.rig_file import read_rig
from cognizer_ros.files.task_file import read_task, vet_task


def check_files(files: Sequence[Path], rig_path: Path | None, params: Sequence[str]) -> int:
    """Tasks are checked against every rig that is named. A file with `devices` is a rig."""
    rigs = [Document.load(rig_path)] if rig_path else []
    tasks: list[Document] = []
    for document in map(Document.load, files):
        is_rig = isinstance(document.data, dict) and "devices" in document.data
        (rigs if is_rig else tasks).append(document)

    read = []
    for document in rigs:
        read.append(rig := read_rig(document).rig)
        counts = f"{len(rig.devices)} devices, {len(rig.channels)} quantities"
        print(f"{document.name}: valid ({counts}, {len(rig.controls)} controls)")
    problems = []
    for document in tasks:
        try:
            for rig in read:
                read_task(document, rig, params)
            if not read:
                vet_task(document, params)
        except InputError as error:
            problems.append(str(error))
        else:
            verdict = "valid" if read else "well formed; pass --rig to check names and units too"
            print(f"{document.name}: {verdict}")
    if problems:
        raise InputError("\n".join(problems))
    return ExitStatus.OK
