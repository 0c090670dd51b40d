from triton.backends.driver import DriverBase


class InactiveDriver(DriverBase):  # type: ignore[misc]
    @classmethod
    def is_active(cls) -> bool:
        return False


InactiveDriver.__abstractmethods__ = frozenset()  # As for InactiveBackend.
