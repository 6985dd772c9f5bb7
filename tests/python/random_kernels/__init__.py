"""Seeded, well-typed Triton kernels, whose results are compared with NumPy's. `soak.py` is the command.

program     a kernel as a tree, and its text
builder     variables, arguments and scopes
windows     addresses and masks
expressions, statements, products and generator build on those in turn
tiles       the values of the reference, which know where they are undefined
reference   runs a kernel's text on NumPy, and finds races
running     runs it through Prong, between guard bytes, and compares
shrinking   makes a failing kernel smaller
"""
