"""What a participant is told."""
