from tests.disk.facts.conftest import clone, template

__all__ = ["clone", "template"]
