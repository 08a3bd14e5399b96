"""One module for each command. Heavy imports wait inside it, which keeps `--help` quick."""
