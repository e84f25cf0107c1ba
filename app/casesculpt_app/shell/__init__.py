"""The window round the modes: menus, files, dialogs and start-up."""
