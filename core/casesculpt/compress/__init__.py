"""EnergyCompress: the deletion loop, recipes, stop rules and the trace."""
