"""Pictures of sources, for plots, figures and the review page."""
