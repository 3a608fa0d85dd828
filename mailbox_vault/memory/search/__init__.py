"""Search over all mailboxes. The files are the truth; the index can be thrown away."""
