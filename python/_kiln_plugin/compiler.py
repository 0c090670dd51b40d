from triton.backends.compiler import BaseBackend


class InactiveBackend(BaseBackend):  # type: ignore[misc]
    @staticmethod
    def supports_target(target: object) -> bool:
        return False


# Triton wants a concrete class, and never makes one. Its abstract methods differ by release.
InactiveBackend.__abstractmethods__ = frozenset()
