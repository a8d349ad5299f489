"""A run's metrics as TensorBoard's event file."""

import time

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from lowgate.files.atomic import blaming
from lowgate.training.history import Row
from lowgate.training.run import EVENT_FILES, Run


class EventLog:
    """Writes in the caller's thread, where a full disk raises instead of hanging a queue."""

    def __init__(self, run: Run, rows: list[Row]) -> None:
        run.remove(EVENT_FILES)
        self._folder, name = run.folder, EVENT_FILES.replace("*", str(int(time.time())))
        with blaming(self._folder):
            self._writer = RecordWriter((run.folder / name).open("wb"))
        self._add(Event(wall_time=time.time(), file_version="brain.Event:2"))
        for row in rows:
            self.write(row)

    def write(self, row: Row) -> None:
        values = [Summary.Value(tag=tag, simple_value=row[tag]) for tag in row if "/" in tag]
        self._add(
            Event(wall_time=time.time(), step=int(row["step"]), summary=Summary(value=values))
        )

    def _add(self, event: Event) -> None:
        with blaming(self._folder):
            self._writer.write(event.SerializeToString())
            self._writer.flush()

    def close(self) -> None:
        with blaming(self._folder):
            self._writer.close()
