"""Gender de-biasing: the analyses of Krause, Göritz and Gratz (2025)."""
