"""From predictions to a calibrator: the steps, the methods and their registry."""
