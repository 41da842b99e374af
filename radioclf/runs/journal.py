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
from radioclf.status import Status
from radioclf.system.files import is_stream
from radioclf.system.threads import batched
from radioclf.tables.arrow import from_columns, to_matrix

Rows = NDArray[np.intp]

_BLOCKS_JOINED = 64
_TABLES = {
    "work": "(fingerprint, written)",
    "blocks": "(tasks, rows)",
    "unfinished": "(task INTEGER PRIMARY KEY, cause)",
}
_DAMAGED = (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT)


class Journal:
    """Results by task, which is a row of a catalogue or a subimage. See `open_journal`.

    They are kept in blocks, of which a later one overrules an earlier one's results for its tasks.
    """

    def __init__(self, database: sqlite3.Connection, schema: pa.Schema) -> None:
        self._database = database
        self._schema = schema

    def pending(self, tasks: int) -> NDArray[np.intp]:
        """The tasks that are not done, or that a rerun may mend."""
        is_pending = np.ones(tasks, bool)
        for (done,) in self._database.execute("SELECT tasks FROM blocks"):
            is_pending[np.frombuffer(done, np.int64)] = False
        unfinished = [task for (task,) in self._database.execute("SELECT task FROM unfinished")]
        is_pending[unfinished] = True
        return np.flatnonzero(is_pending)

    def record(self, block: Block) -> None:
        tasks = np.array(block.tasks, np.int64)
        rows = SourceTable(block.rows, target=tasks[block.rows.target])
        may_mend = ~rows.is_final
        # A row that lacks only NVSS is tried again too, but is no failure, so it has no cause.
        causes = np.where(may_mend, rows.message, "")
        if "compared_flags" in rows:
            may_mend |= rows["compared_flags"] == Status.FETCH_FAILED
        unfinished = zip(rows.target[may_mend].tolist(), causes[may_mend].tolist(), strict=True)
        stored = memoryview(from_columns(rows, self._schema).serialize())
        with self._database as database:
            database.execute("INSERT INTO blocks VALUES (?, ?)", (tasks, stored))
            if database.execute("SELECT 1 FROM unfinished").fetchone():
                database.executemany("DELETE FROM unfinished WHERE task = ?", zip(block.tasks))
            database.executemany("INSERT INTO unfinished VALUES (?, ?)", unfinished)

    def failures(self) -> list[str]:
        """The cause for each task that a rerun may mend."""
        query = "SELECT cause FROM unfinished WHERE cause != '' ORDER BY task"
        return [cause for (cause,) in self._database.execute(query)]

    def results(self, names: list[str]) -> pa.Table:
        """Read some columns, with the rows in the order of their tasks."""
        return pa.table(self._columns(names), schema=pa.schema(map(self._schema.field, names)))

    def best_detections(self) -> tuple[Rows, Rows, identity.Views]:
        """Return the rows that have a source, the row that shows each best, and that row's view."""
        stored_views, stored_peaks, files = self._columns(["view", "peaks", "image_source"])
        views = to_matrix(stored_views)
        rows = np.flatnonzero(np.isfinite(identity.Views(*views.T).ra))
        peaks = to_matrix(stored_peaks)[rows].reshape(-1, identity.MOST_PEAKS, 2)
        images = files.dictionary_encode().indices.to_numpy()[rows]
        best = rows[identity.best_detections(views[rows], peaks, images)]
        return rows, best, identity.Views(*views[best].T)

    def best_of_each_source(self) -> Rows:
        """List the rows that a survey keeps, in order of RA."""
        rows, best, views = self.best_detections()
        is_best = best == rows
        return rows[is_best][views.ra[is_best].argsort(kind="stable")]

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
        tasks_by_block: list[NDArray[np.int64]] = []
        rows_by_block: list[int] = []
        stored = self._database.execute("SELECT tasks, rows FROM blocks ORDER BY rowid")
        for some in batched(stored, _BLOCKS_JOINED):
            blocks = [pa.ipc.read_record_batch(pa.py_buffer(b), self._schema) for _, b in some]
            tasks_by_block += [np.frombuffer(tasks, np.int64) for tasks, _ in some]
            rows_by_block += map(len, blocks)
            for name, arrays in parts.items():
                arrays.append(pa.concat_arrays([block[name] for block in blocks]))

        def whole(name: str) -> pa.Array:
            pa.default_memory_pool().release_unused()
            return pa.chunked_array(parts.pop(name), self._schema.field(name).type).combine_chunks()

        targets = whole("target")
        order = _standing_rows(targets.to_numpy(), tasks_by_block, rows_by_block)
        return [(targets if name == "target" else whole(name)).take(order) for name in names]


def _standing_rows(
    task_of_row: NDArray[np.int64], tasks_by_block: list[NDArray[np.int64]], counts: list[int]
) -> Rows:
    """List the rows that no later block overrules, in the order of their tasks."""
    last_task = max((tasks.max() for tasks in tasks_by_block), default=-1)
    latest_block = np.zeros(last_task + 1, np.intp)
    for block, tasks in enumerate(tasks_by_block):
        latest_block[tasks] = block
    block_of_row = np.arange(len(counts)).repeat(np.array(counts, np.intp))
    rows = np.flatnonzero(latest_block[task_of_row] == block_of_row)
    return rows[task_of_row[rows].argsort(kind="stable")]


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
            for table, layout in _TABLES.items():
                database.execute(f"DROP TABLE IF EXISTS {table}")
                database.execute(f"CREATE TABLE {table} {layout}")
            database.execute("INSERT INTO work VALUES (?, NULL)", (fingerprint,))
        database.commit()
    except sqlite3.DatabaseError as error:
        database.close()
        if not path or error.sqlite_errorcode not in _DAMAGED:
            raise
        path.unlink()
        return _connect(path, fingerprint)
    return database
