"""The front ends of CaseSculpt: the window and the command line."""
