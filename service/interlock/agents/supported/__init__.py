"""One module for each agent. A module's name is the agent's, and its `AGENT` says all that is known of it."""
