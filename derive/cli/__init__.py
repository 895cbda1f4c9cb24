"""The command line: arguments, files, progress and exit status."""
