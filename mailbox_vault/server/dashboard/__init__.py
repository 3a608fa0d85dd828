"""The dashboard: what the team knows and what it is waiting for."""
