"""One module for each command. Each imports the engine only when it runs."""
