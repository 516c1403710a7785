"""What participants go through: the plan, its screens, and the way from page to page."""
