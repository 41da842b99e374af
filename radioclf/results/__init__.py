"""Tables of results: reading, upgrading, stacking, deriving and writing them.

    file -> `reading` -> `ResultTable` -> `Facts` -> a command adds its own -> `derive` -> `Results`

A table holds facts: the user's columns, what each step measured, and what reviewers decided. All
else is worked out from those before every write, so the order of commands makes no difference.
"""
