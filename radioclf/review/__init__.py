"""After a run: the page to review it on, scores against labels, and class fractions."""
