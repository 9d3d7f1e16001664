"""The composition root: settings, listeners, TLS, logs and shutdown."""
