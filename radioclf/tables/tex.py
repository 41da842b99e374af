"""Any text as ASCII that pdflatex sets with no package loaded."""

import re
import unicodedata

from anyascii import anyascii

_SPECIAL = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    # At the start of a row, these would belong to the \\ that ends the one before.
    "[": "{[}",
    "*": "{*}",
}
_SYMBOLS = {
    "−": "$-$",
    "–": "--",
    "—": "---",
    "±": r"$\pm$",
    "×": r"$\times$",
    "≤": r"$\leq$",
    "≥": r"$\geq$",
    "≈": r"$\approx$",
    "°": r"$^\circ$",
    "′": "$'$",
    "″": "$''$",
    "µ": r"$\mu$",
    "ς": r"$\varsigma$",
    "ß": r"\ss{}",
    "æ": r"\ae{}",
    "Æ": r"\AE{}",
    "œ": r"\oe{}",
    "Œ": r"\OE{}",
    "ø": r"\o{}",
    "Ø": r"\O{}",
    "ł": r"\l{}",
    "Ł": r"\L{}",
    "ı": r"\i{}",
}
# TeX has no command for the Greek letters that look like Latin ones.
_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_GREEK = {
    letter: f"$\\{name}$"
    for letter, name in zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", _GREEK_NAMES.split(), strict=True)
}
_ACCENTS = {
    "\N{COMBINING GRAVE ACCENT}": "`",
    "\N{COMBINING ACUTE ACCENT}": "'",
    "\N{COMBINING CIRCUMFLEX ACCENT}": "^",
    "\N{COMBINING TILDE}": "~",
    "\N{COMBINING MACRON}": "=",
    "\N{COMBINING BREVE}": "u",
    "\N{COMBINING DOT ABOVE}": ".",
    "\N{COMBINING DIAERESIS}": '"',
    "\N{COMBINING RING ABOVE}": "r",
    "\N{COMBINING DOUBLE ACUTE ACCENT}": "H",
    "\N{COMBINING CARON}": "v",
    "\N{COMBINING CEDILLA}": "c",
}
_KNOWN = _SPECIAL | _SYMBOLS | _GREEK
_NOT_PLAIN = re.compile(rf"[^ -~]|[{re.escape(''.join(_SPECIAL))}]")


def as_tex(text: str) -> str:
    """Set Greek and accented Latin as they are, and spell other scripts in Latin letters."""
    return _NOT_PLAIN.sub(lambda found: _character(found[0]), unicodedata.normalize("NFC", text))


def _character(character: str) -> str:
    if character in _KNOWN:
        return _KNOWN[character]
    if character.isspace() or character.isascii():
        return " "
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter in _GREEK:
        return _GREEK[letter]
    if letter.isascii() and letter.isalpha() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return as_tex(anyascii(character) or f"(U+{ord(character):04X})")
