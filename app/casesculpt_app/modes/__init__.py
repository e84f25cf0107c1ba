"""Each mode's page, with its views, actions and exports."""
