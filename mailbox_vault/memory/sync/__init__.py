"""Exchanging memory with the team's git remote."""
