"""Tables in; rows and workspaces out. Nothing here knows what a column means."""
