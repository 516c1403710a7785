"""These screens learn a participant's taste, from choices or from ratings."""
