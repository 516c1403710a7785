"""Self-contained reports, figures and progress, shared by the commands."""
