"""What a panel needs to set a study up. Nothing here calls a panel or moves money."""
