"""Web pages: scenes worked out here, and played by the scripts among the assets."""
