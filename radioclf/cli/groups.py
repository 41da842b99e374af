"""Options that go together, which a command takes as the one value that they make."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, NamedTuple


class Group(NamedTuple):
    """Annotates a command's parameter with the function whose own parameters are its options."""

    make: Callable[..., Any]


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show typer each group's options in the place of the group."""
    groups, parameters = {}, list[inspect.Parameter]()
    for name, parameter in inspect.signature(command).parameters.items():
        if isinstance(group := getattr(parameter.annotation, "__metadata__", [None])[0], Group):
            groups[name] = group.make, inspect.signature(group.make).parameters
        parameters += groups[name][1].values() if name in groups else [parameter]

    @wraps(command)
    def run(**given: Any) -> None:
        for name, (make, own) in groups.items():
            given[name] = make(**{option: given.pop(option) for option in own})
        command(**given)

    by_name = [one.replace(kind=one.KEYWORD_ONLY) for one in parameters]
    run.__signature__ = inspect.Signature(by_name)  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in by_name}
    return run
