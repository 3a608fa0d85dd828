"""The vault's files: reading what stands, and the one writer that changes them."""
