"""What in the memory needs a person's look. Nothing here changes a finding."""
