"""From invocations to the gates that they raise.

Rules are data (`packs/`), matched against parsed invocations by `matching`. A rule names a check,
which is code, only where its meaning needs one.
"""
