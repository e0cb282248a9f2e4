"""Whether an epoch is shuffled for random or for sequential reading."""

from typing import NamedTuple

from arkwright.loader.speech.options import OrderOptions


class Access(NamedTuple):
    is_usually_random: bool
    is_chosen: bool
    """Whether the user named a kind."""
    odd_epoch: int | None = None
    """One that was begun in the other way."""

    @classmethod
    def of(cls, order: OrderOptions, is_local: bool) -> "Access":
        is_chosen = order.access != "auto"
        is_random = order.access == "random" if is_chosen else is_local
        return cls(order.shuffle and is_random, is_chosen)

    def is_random(self, epoch: int) -> bool:
        return self.is_usually_random != (epoch == self.odd_epoch)

    def following(self, epoch: int, is_random: bool) -> "Access":
        """A saved epoch must end as it began. The later ones go on so, unless the user chose."""
        if not self.is_chosen:
            return self._replace(is_usually_random=is_random)
        return self._replace(odd_epoch=None if is_random == self.is_usually_random else epoch)
