"""The rows of a run that are done, kept on disk so that a rerun goes on from there."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from radioclf import identity
from radioclf.errors import RadioclfError
from radioclf.pipeline import Block
from radioclf.source_table import SourceTable
from radioclf.system.files import is_stream
from radioclf.system.threads import batched
from radioclf.tables.arrow import from_columns, to_matrix

_BLOCKS_JOINED = 64


class Journal:
    """Results by task, which is a row of a catalogue or a subimage. See `open_journal`.

    They are kept in blocks, of which a later one overrules an earlier one's results for its tasks.
    """

    def __init__(self, database: sqlite3.Connection, schema: pa.Schema) -> None:
        self._database, self._schema = database, schema

    def pending(self, tasks: int) -> NDArray[np.intp]:
        """The tasks that are not done, or that a rerun may mend."""
        is_pending = np.ones(tasks, bool)
        for (done,) in self._database.execute("SELECT tasks FROM blocks"):
            is_pending[np.frombuffer(done, np.int64)] = False
        is_pending[[task for (task,) in self._database.execute("SELECT task FROM unfinished")]] = (
            True
        )
        return np.flatnonzero(is_pending)

    def record(self, block: Block) -> None:
        tasks = np.array(block.tasks, np.int64)
        rows = SourceTable(block.rows, target=tasks[block.rows.target])
        unfinished = zip(
            *(rows[n][~rows.is_final].tolist() for n in ("target", "message")), strict=True
        )
        stored = memoryview(from_columns(rows, self._schema).serialize())
        with self._database as database:
            database.execute("INSERT INTO blocks VALUES (?, ?)", (tasks, stored))
            if database.execute("SELECT 1 FROM unfinished").fetchone():
                database.executemany("DELETE FROM unfinished WHERE task = ?", zip(block.tasks))
            database.executemany("INSERT INTO unfinished VALUES (?, ?)", unfinished)

    def failures(self) -> list[str]:
        """The cause for each task that a rerun may mend."""
        query = "SELECT cause FROM unfinished ORDER BY task"
        return [cause for (cause,) in self._database.execute(query)]

    def results(self, names: list[str]) -> pa.Table:
        """Read some columns, with the rows in the order of their tasks."""
        return pa.table(self._columns(names), schema=pa.schema(map(self._schema.field, names)))

    def best_detections(self) -> tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.float64]]:
        """Return the rows that have a source, the row that shows each best, and that row's view."""
        views, peaks, images = self._columns(["view", "peaks", "image_source"])
        rows = np.flatnonzero(np.isfinite((views := to_matrix(views))[:, 0]))
        peaks = to_matrix(peaks)[rows].reshape(-1, identity.MOST_PEAKS, 2)
        best = rows[
            identity.best_detections(
                views[rows], peaks, images.dictionary_encode().indices.to_numpy()[rows]
            )
        ]
        return rows, best, views[best]

    @property
    def written(self) -> str | None:
        """The stamp of the unfinished output that this work last wrote."""
        return self._database.execute("SELECT written FROM work").fetchone()[0]

    def note_written(self, stamp: str) -> None:
        with self._database:
            self._database.execute("UPDATE work SET written = ?", (stamp,))

    def _columns(self, names: list[str]) -> list[pa.Array]:
        """One at a time is put in order, so that the table is never held twice."""
        parts: dict[str, list[pa.Array]] = {name: [] for name in ("target", *names)}
        tasks, counts = [np.empty(0, np.int64)], [0]
        stored = self._database.execute("SELECT tasks, rows FROM blocks ORDER BY rowid")
        for some in batched(stored, _BLOCKS_JOINED):
            blocks = [pa.ipc.read_record_batch(pa.py_buffer(b), self._schema) for _, b in some]
            tasks += [np.frombuffer(own, np.int64) for own, _ in some]
            counts += map(len, blocks)
            for name, arrays in parts.items():
                arrays.append(pa.concat_arrays([block[name] for block in blocks]))

        def whole(name: str) -> pa.Array:
            pa.default_memory_pool().release_unused()
            return pa.chunked_array(parts.pop(name), self._schema.field(name).type).combine_chunks()

        task, numbers = whole("target").to_numpy(), np.arange(len(counts))
        latest = np.zeros(max(map(np.max, tasks[1:]), default=-1) + 1, np.intp)
        np.maximum.at(latest, np.concatenate(tasks), numbers.repeat(list(map(len, tasks))))
        current = np.flatnonzero(latest[task] == numbers.repeat(counts))
        order = current[task[current].argsort(kind="stable")]
        return [whole(name).take(order) for name in names]


def journal_path(output: Path | None) -> Path | None:
    """None if there is no file to keep it beside."""
    if not output or is_stream(output):
        return None
    return output.with_name(f".{output.name}.progress")


@contextmanager
def open_journal(path: Path | None, fingerprint: str, schema: pa.Schema) -> Iterator[Journal]:
    """Continue the journal at `path` if it is for the same work, else start it afresh.

    With no path, the journal is a temporary file.
    """
    try:
        with closing(_connect(path, fingerprint)) as database:
            yield Journal(database, schema)
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise RadioclfError("another run is writing the same output") from error
        raise RadioclfError(
            f"cannot keep progress in {path or 'a temporary file'}: {error}. "
            "Free some space and run the same command again."
        ) from error


def _connect(path: Path | None, fingerprint: str) -> sqlite3.Connection:
    database = sqlite3.connect(path or "", timeout=0)
    try:
        database.executescript(
            "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL;"
            "PRAGMA synchronous = NORMAL; BEGIN EXCLUSIVE;"
            "CREATE TABLE IF NOT EXISTS work (fingerprint, written);"
        )
        if database.execute("SELECT fingerprint FROM work").fetchall() != [(fingerprint,)]:
            for table, layout in {
                "work": "(fingerprint, written)",
                "blocks": "(tasks, rows)",
                "unfinished": "(task INTEGER PRIMARY KEY, cause)",
            }.items():
                database.execute(f"DROP TABLE IF EXISTS {table}")
                database.execute(f"CREATE TABLE {table} {layout}")
            database.execute("INSERT INTO work VALUES (?, NULL)", (fingerprint,))
        database.commit()
    except sqlite3.DatabaseError as error:
        database.close()
        if not path or error.sqlite_errorcode not in (
            sqlite3.SQLITE_NOTADB,
            sqlite3.SQLITE_CORRUPT,
        ):
            raise
        path.unlink()
        return _connect(path, fingerprint)
    return database
