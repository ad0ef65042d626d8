"""Reads a ROS 1 bag with one chunk's index at a time. rosbags loads all: 150 bytes a message."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Generator

from rosbags.interfaces import Connection
from rosbags.rosbag1.reader import IndexData, Reader

from cognizer_ros.replay.track import NEVER


class ChunkReader(Reader):
    def open(self) -> None:
        super().open()
        self.connections = [
            each._replace(
                msgcount=sum(c.connection_counts.get(each.id, 0) for c in self.chunk_infos)
            )
            for each in self.connections
        ]

    def read_index_data(self, pos: int, indexes: dict[int, list[IndexData]]) -> None:
        """`open` calls this for each index, and seeks to the next chunk afterwards."""

    def messages(
        self,
        connections: Collection[Connection] = (),
        start: int | None = None,
        stop: int | None = None,
    ) -> Generator[tuple[Connection, int, bytes], None, None]:
        assert self.bio
        wanted = {each.id for each in connections}
        chunks = [each for each in self.chunk_infos if wanted & each.connection_counts.keys()]
        chunks.sort(key=lambda each: each.start_time)
        waiting: dict[int, list[IndexData]] = defaultdict(list)
        for info, later in zip(chunks, [*chunks[1:], None], strict=False):
            self.bio.seek(self.chunks[info.pos].datapos + self.chunks[info.pos].datasize)
            for _ in info.connection_counts:
                super().read_index_data(info.pos, waiting)
            # Chunks may overlap in time, so what is not ahead of the next one waits for it.
            indexes, waiting, until = (
                waiting,
                defaultdict(list),
                later.start_time if later else NEVER,
            )
            for id_ in wanted:
                index = sorted(indexes[id_])
                due = bisect_left(index, until, key=lambda entry: entry.time)
                self.indexes[id_], waiting[id_] = index[:due], index[due:]
            yield from super().messages(connections, start, stop)
