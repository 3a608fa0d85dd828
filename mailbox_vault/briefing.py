"""An agent's spawn block: its memory and a line about its mail."""
