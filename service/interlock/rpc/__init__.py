"""The gRPC way in: check the credential, convert, call a use case, and map its errors."""
