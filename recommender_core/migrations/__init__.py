"""Turning what earlier releases stored into today's shape. No other code knows old formats."""
