"""The colours of the classes, which are the same on the page and in every figure."""

# Those of Okabe and Ito, which colour-blind readers can tell apart, as far as they go.
CLASS_COLOURS = ("#0072b2", "#009e73", "#d55e00", "#b3539a", "#e69f00", "#56b4e9", "#555555")
