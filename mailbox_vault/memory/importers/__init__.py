"""Bringing in other tools' memory and past sessions, with an `Importer` for each source."""
