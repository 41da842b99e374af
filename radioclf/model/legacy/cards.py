"""What the cards of earlier releases left unsaid."""

from typing import Any


def upgraded(stored: dict[str, Any]) -> dict[str, Any]:
    """Fill in a stored card's fields, so that it names the steps that its own release took."""
    # Of the models from before cards named their centring, only one kind was centred on the source.
    is_on_source = stored["preprocessing"] == "posed-views-2"
    unsaid = {
        "point_like": ["Compact"],
        "resampling": "first-beam-1",
        "finder": "islands-1",
        "centring": "centroid-1" if is_on_source else "position-1",
        "shape": "shape-1",
    }
    card = unsaid | stored
    if card["shape"] == "shape-1":
        if not card.get("head"):
            # Only a head reads the shape. So one that is fitted now can take the table's.
            del card["shape"]
        elif card["finder"] == "islands-1":
            card["shape"] = "shape-0"
    return card
