"""`cognizer check`."""

from collections.abc import Sequence
from pathlib import Path

from cognizer_ros.cli.procedure_listing import procedure_lines
from cognizer_ros.core.errors import InputError
from cognizer_ros.core.exit_status import ExitStatus
from cognizer_ros.core.text import count, printable
from cognizer_ros.files.document import Document
from cognizer_ros.files.pattern_file import is_pattern_file
from cognizer_ros.files.request import PatternFile, SolveRequest
from cognizer_ros.files.requesting import pattern_files
from cognizer_ros.files.rig_file import read_rig


def check_files(
    files: Sequence[Path], rig_path: Path | None, params: Sequence[str], patterns: Sequence[Path]
) -> int:
    """Tasks are checked against every rig that is named. A file with `devices` is a rig."""
    rigs = [Document.load(rig_path)] if rig_path else []
    own = dict.fromkeys(pattern_files(patterns))
    tasks: list[Document] = []
    for document in map(Document.load, files):
        if is_pattern_file(document):
            own[PatternFile(document.name, document.text)] = None
        else:
            is_rig = isinstance(document.data, dict) and "devices" in document.data
            (rigs if is_rig else tasks).append(document)
    request = SolveRequest("", params=tuple(params), patterns=tuple(own))
    if request.own_patterns:
        names = ", ".join(file.name for file in own)
        print(f"{names}: valid ({count(len(request.own_patterns), 'pattern')})")
    read = []
    for document in rigs:
        read.append(rig := read_rig(document).rig)
        counts = f"{len(rig.devices)} devices, {len(rig.channels)} quantities"
        print(f"{document.name}: valid ({counts}, {len(rig.controls)} controls)")
    problems = []
    for document in tasks:
        try:
            vetted = [(request.vet(document, rig), rig) for rig in read]
            if not read:
                request.vet(document, None)
        except InputError as error:
            problems.append(str(error))
        else:
            verdict = "valid" if read else "well formed; pass --rig to check names and units too"
            print(f"{document.name}: {verdict}")
            for line in (line for task, rig in vetted for line in procedure_lines(task, rig)):
                print(f"  {printable(line, ' ')}")
    if problems:
        raise InputError("\n".join(problems))
    return ExitStatus.OK
