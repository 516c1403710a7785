"""These tests use Chromium. They form a package, so that they can share one browser."""
