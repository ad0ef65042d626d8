"""Which of a rig's channels a recording has, and what they are worth there."""

from collections.abc import Iterable
from dataclasses import replace

from cognizer_ros.core.devices import Channel
from cognizer_ros.core.rig import Rig
from cognizer_ros.core.standing import Standing
from cognizer_ros.core.task import Task
from cognizer_ros.drivers.base import RefusedError
from cognizer_ros.drivers.ros.driver import RosDriver
from cognizer_ros.files.rig_file import RigFile
from cognizer_ros.replay.feeds import Feeds
from cognizer_ros.replay.sources import track_of
from cognizer_ros.replay.track import Track


def tracks_for(task: Task, file: RigFile, feeds: Feeds, cap: Standing) -> dict[str, Track]:
    """By quantity, for those that the task speaks of."""
    checks = [check for unit in task.units() for check in unit.expressions]
    checks += [formula.expression for formula in task.record]
    names = {name: None for check in checks for name in check.quantities}
    return {
        name: _track(
            [replace(c, standing=min(c.standing, cap)) for c in channels], task, file, feeds
        )
        for name in (*names, *(name for name in task.needs if name not in names))
        if (channels := file.rig.channels.get(name))
    }


def as_recorded(rig: Rig, tracks: Iterable[Track], identity: str, cap: Standing) -> Rig:
    """A quantity keeps the channel that is followed. No control is known to have been safe."""
    followed = {track.channel.quantity: track.channel.device for track in tracks}
    return Rig(
        replace(
            device,
            identity=identity,
            channels=tuple(
                replace(channel, standing=min(channel.standing, cap))
                for channel in device.channels
                if followed.get(channel.quantity, device.name) == device.name
            ),
            controls=tuple(replace(control, safe=None) for control in device.controls),
        )
        for device in rig.devices.values()
    )


def _track(channels: list[Channel], task: Task, file: RigFile, feeds: Feeds) -> Track:
    """On the most accurate channel that counts and was recorded."""
    channels.sort(key=lambda channel: (not channel.counts(task.standing), channel.coarseness()))
    reasons = {}
    for channel in channels:
        if isinstance(driver := file.drivers[channel.device], RosDriver):
            timeout_s = file.rig.devices[channel.device].timeout_s
            try:
                return track_of(channel, driver.observe[channel.quantity], timeout_s, feeds)
            except RefusedError as error:
                reasons[channel] = str(error)
    channel, reason = next(iter(reasons.items()), (channels[0], "it is not read from a topic"))
    track = Track(channel, 0.0, feeds.bag.start)
    track.give_up(reason)
    return track
