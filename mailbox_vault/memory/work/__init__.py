"""What runs did: the files that they edited and the commands that failed. It stays here."""
