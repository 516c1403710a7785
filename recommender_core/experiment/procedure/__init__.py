"""What a participant goes through, free of any web framework or database.

The server, the simulator and the preview all drive the same Procedure.
"""
