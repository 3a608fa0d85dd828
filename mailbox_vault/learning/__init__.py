"""Having the user's own model turn finished sessions into lessons. docs/lessons.md describes it."""
