"""``radioclf cache``"""

from typing import Annotated

from rich.filesize import decimal
from typer import Option

from radioclf.cli import terminal
from radioclf.cli.options import value
from radioclf.settings import cache_dir

EXAMPLES = """
radioclf cache
radioclf cache --limit 2GB
"""


def cache(
    limit: Annotated[str | None, value("SIZE", "Cap the cache from now on, as in 2GB.")] = None,
    clear: Annotated[bool, Option("--clear", help="Delete every cached cutout.")] = False,
) -> None:
    """Show, cap or clear the cache of downloaded cutouts."""
    from radioclf.images.cache import Cache

    store = Cache(cache_dir())
    if limit is not None:
        store.set_limit(limit)
    if clear:
        store.shrink(0)
    count, size = store.usage()
    line = f"{store.root}: {count:,} cutouts, {decimal(size)} of at most {decimal(store.limit)}"
    terminal.out.print(terminal.plain(line), soft_wrap=True)
