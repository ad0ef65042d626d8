"""What the devices' answers to a release say about the bench, and about the run."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from cognizer_ros.core.entries import Acted, Phase
from cognizer_ros.core.rig import Rig
from cognizer_ros.runtime.requests import LeaseAnswer, Unconfirmed


@dataclass(frozen=True)
class Release:
    unsafe: tuple[str, ...]
    safing: tuple[Acted, ...]
    doubt: str | None
    """Why the commanded state may not have lasted to the end, in which case no reading counts."""


def assess(
    answers: Mapping[str, LeaseAnswer], exposed: Iterable[str], touched: set[str], rig: Rig
) -> Release:
    """`exposed` are the controls that the run left away from safe, in the order of making safe."""
    unsafe = {each.control: each for answer in answers.values() for each in answer.unconfirmed}
    safing = []
    for setting in rig.safe(exposed):
        name = setting.control
        if (device := rig.controls[name].device) not in answers:
            unsafe[name] = Unconfirmed(name, f"the node of {device} did not answer")
        why = str(unsafe.get(name, ""))
        safing.append(Acted(setting, Phase.NOT_CONFIRMED_SAFE if why else Phase.MADE_SAFE, why))

    # An instrument whose control an interlock holds back has not failed.
    kept = {
        device
        for device, answer in answers.items()
        if answer.held and all(each.held_back for each in answer.unconfirmed)
    }
    lost = ", ".join(sorted(touched - kept))
    doubt = f"control of {lost} was lost, so the settings cannot be vouched for" if lost else None
    return Release(tuple(map(str, unsafe.values())), tuple(safing), doubt)
