"""Power by sample size, from many simulated studies and the analysis's own tests."""
