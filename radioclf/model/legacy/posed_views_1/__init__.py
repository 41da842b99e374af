"""``posed-views-1``, which stored model folders name. It must not change."""
