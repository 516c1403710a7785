"""The work behind the commands: training, rehearsing, recruiting, paying and sharing."""
