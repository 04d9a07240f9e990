"""One model through the job: split, fit, measure, and record how."""
