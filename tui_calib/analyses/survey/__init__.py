"""A look, unasked, at the file's other columns: is some segment or period wrong?"""
