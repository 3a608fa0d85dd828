"""Bringing back from the safety copies what git has taken. Nothing here speaks to a remote."""
