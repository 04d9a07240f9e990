"""From a calibrator to a file, one module per format."""
