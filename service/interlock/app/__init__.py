"""Use cases that join policy and store. Every way in calls these, starting from `service.Interlock`.

Each raises `InterlockError` for anything that its caller should be told.
"""
