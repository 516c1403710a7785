"""These screens show recommended items, to be judged, compared, ranked or priced."""
