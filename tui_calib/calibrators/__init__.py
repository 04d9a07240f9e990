"""A calibrator, its steps and its saved form, and the fitting of one."""
