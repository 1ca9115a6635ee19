"""How a checker objects."""


class Complaint(Exception):
    pass


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Complaint(otherwise)
