"""Whether a finding still speaks of the code that its reader has."""
