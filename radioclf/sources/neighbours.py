"""Which places in a batch of images lie near which, at a cost that grows as their number does."""

from radioclf.sources.ragged import Complex, Indices, Ragged

# Wider than any image, in arcseconds, so that those of a batch can be laid side by side.
_BETWEEN_IMAGES = 2**20
_BETWEEN_BANDS = 2**30


def side_by_side(xy: Complex, image: Indices) -> Complex:
    return xy + image * _BETWEEN_IMAGES


def within(places: Complex, others: Complex, reach: float) -> tuple[Indices, Indices]:
    """List every pair of a place and another within `reach` of it, place by place.

    The others are sorted along bands as high as the reach, of which each place searches three.
    """
    keys = others.imag // reach * _BETWEEN_BANDS + others.real
    order = keys.argsort(kind="stable")
    middles = (places.imag[:, None] // reach + (-1, 0, 1)) * _BETWEEN_BANDS + places.real[:, None]
    first, last = (keys[order].searchsorted(middles.ravel() + step) for step in (-reach, reach))
    runs = Ragged(last - first)
    place = runs.owner // 3
    other = order[runs.ranges(first)]
    is_near = abs(places[place] - others[other]) < reach
    return place[is_near], other[is_near]
