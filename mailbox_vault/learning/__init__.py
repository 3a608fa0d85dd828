"""Having the user's own model turn finished sessions into lessons (docs/reference/lessons.md)."""
