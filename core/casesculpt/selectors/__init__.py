"""Classic instance selectors, the rivals of EnergyCompress."""
