"""Taking memory away on purpose, so that no copy and no other clone brings it back."""
