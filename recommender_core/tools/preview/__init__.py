"""Every screen of a study as one document, for an ethics board or a preregistration."""
