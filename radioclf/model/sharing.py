"""One process holds a network, as a GPU needs, and runs the inputs of all the others together."""

import multiprocessing
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from multiprocessing.connection import Client, Connection, Listener, wait
from threading import Event, Thread
from typing import Any

import numpy as np
from numpy.typing import NDArray

from radioclf.errors import RadioclfError
from radioclf.model.cnn import Cnn, Outputs

# How soon a worker that has just connected is first heard.
_PATIENCE_S = 0.05


class SharedCnn(Cnn):
    """A worker's way to the network of the process that started it. It can be pickled."""

    def __init__(self, address: Any, provider: str) -> None:
        self._address = address
        self.provider = provider

    def once(self, inputs: NDArray[np.float32]) -> Outputs:
        self._connection.send(inputs)
        if isinstance(answer := self._connection.recv(), RadioclfError):
            raise answer
        return answer

    @cached_property
    def _connection(self) -> Connection:
        return _connected(self._address)


@contextmanager
def shared(cnn: Cnn) -> Iterator[SharedCnn]:
    """Serve a network to this process's children while the block lasts."""
    connections: list[Any] = []
    is_over = Event()
    with Listener(authkey=multiprocessing.current_process().authkey, backlog=256) as listener:
        threads = [
            Thread(target=_accept, args=(listener, connections, is_over), daemon=True),
            Thread(target=_serve, args=(cnn, connections, is_over), daemon=True),
        ]
        for thread in threads:
            thread.start()
        try:
            yield SharedCnn(listener.address, cnn.provider)
        finally:
            is_over.set()
            # Only a connection wakes the thread that waits for one.
            Client(listener.address).close()
            for thread in threads:
                thread.join()


def _connected(address: Any) -> Any:
    return Client(address, authkey=multiprocessing.current_process().authkey)


def _accept(listener: Listener, connections: list[Any], is_over: Event) -> None:
    while True:
        with suppress(EOFError, OSError, multiprocessing.AuthenticationError):
            connections.append(listener.accept())
        if is_over.is_set():
            return


def _serve(cnn: Cnn, connections: list[Any], is_over: Event) -> None:
    while not is_over.is_set():
        asked = {}
        ready: list[Any] = wait(list(connections), _PATIENCE_S)
        for connection in ready:
            try:
                asked[connection] = connection.recv()
            except (EOFError, OSError):
                connections.remove(connection)
        for connection, answer in zip(asked, _answers(cnn, list(asked.values())), strict=True):
            with suppress(OSError):
                connection.send(answer)


def _answers(cnn: Cnn, inputs: list[NDArray[np.float32]]) -> list[Outputs | RadioclfError]:
    if not inputs:
        return []
    try:
        outputs = cnn.once(np.concatenate(inputs))
    except Exception as error:  # Or the workers would wait for ever.
        return [RadioclfError(f"the network failed on {cnn.provider}: {error}")] * len(inputs)
    cuts = np.cumsum(list(map(len, inputs)))[:-1]
    parts = zip(*(np.split(values, cuts) for values in outputs.values()), strict=True)
    return [dict(zip(outputs, own, strict=True)) for own in parts]
