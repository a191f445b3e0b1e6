import os.path as p, sys
from . import (
    items,
)

try:
    from fast import dumps
except ImportError:
    dumps = None

LIMIT: int = 10
low, high = 1, 2


@dataclass(frozen=True)
class Cart(Base):
    """A cart.

def not_a_symbol():
    """

    items = []

    @property
    def total(
        self, tax=0,
    ) -> int:
        BODY(f"{tax!r:#>4} {{")
        def inner(): pass
        return tax

    class Meta: name = "cart"


async def load(path): return path
