"""What every other layer stands on: finding the vault, names, text, files and guards."""
