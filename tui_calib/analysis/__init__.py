"""The user's questions: does calibrating help, what is it worth, has it drifted."""
