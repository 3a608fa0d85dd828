"""What is wrong with a vault, and the repairs that lose nothing."""
