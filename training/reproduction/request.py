"""What the user asked of a reproduction."""

from dataclasses import dataclass, field
from pathlib import Path

from radioclf.errors import UsageError


@dataclass(frozen=True)
class Request:
    """Empty `architectures` or `seeds` mean all that the profile has."""

    profile: str
    out: Path
    processes: int = 1
    architectures: list[str] = field(default_factory=list)
    seeds: list[int] = field(default_factory=list)
    imagenet: Path | None = None
    train_only: bool = False
    bfloat16: bool = False

    def choose(self, known: list[str], usual: list[str] | None = None) -> list[str]:
        """Those of `known` that were asked for, in any case of letters. If none, the `usual`."""
        wanted = {name.casefold(): name for name in self.architectures}
        chosen = [name for name in known if wanted.pop(name.casefold(), None)]
        if wanted:
            raise UsageError(
                f"no architecture {', '.join(wanted.values())}: choose from {', '.join(known)}"
            )
        return chosen or usual or known
