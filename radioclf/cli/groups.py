"""Options that go together, which a command takes as the one value that they make."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple


class Group(NamedTuple):
    """Annotates a command's parameter with the function whose own parameters are its options."""

    make: Callable[..., Any]


class AllBut(NamedTuple):
    """Annotates a parameter that gets all the others, as keywords for the Python API.

    It lacks the `names` that only the command uses, and any that is None, for which the API's own
    default holds.
    """

    names: tuple[str, ...]


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer each group's options in the place of the group."""
    groups: dict[str, Group] = {}
    wholes: dict[str, AllBut] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        kind, *_ = getattr(parameter.annotation, "__metadata__", [None])
        if isinstance(kind, Group):
            groups[name] = kind
            parameters += inspect.signature(kind.make).parameters.values()
        elif isinstance(kind, AllBut):
            wholes[name] = kind
        else:
            parameters.append(parameter)

    @wraps(command)
    def run(**given: Any) -> None:
        for name, (make,) in groups.items():
            own = inspect.signature(make).parameters
            given[name] = make(**{option: given.pop(option) for option in own})
        for name, (kept_back,) in wholes.items():
            stated = {key: value for key, value in given.items() if value is not None}
            given[name] = {key: value for key, value in stated.items() if key not in kept_back}
        command(**given)

    by_name = [one.replace(kind=one.KEYWORD_ONLY) for one in parameters]
    run.__signature__ = inspect.Signature(by_name)  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in by_name}
    return run
