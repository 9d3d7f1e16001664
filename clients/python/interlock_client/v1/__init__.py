"""Generated from proto/interlock/v1. Do not edit."""
