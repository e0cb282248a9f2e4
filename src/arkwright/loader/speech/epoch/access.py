"""Whether an epoch is shuffled for random or for sequential reading."""

from arkwright.loader.speech.options import OrderOptions


class Access:
    def __init__(self, order: OrderOptions, is_local: bool) -> None:
        self._is_auto = order.access == "auto"
        self._usual = order.shuffle and (is_local if self._is_auto else order.access == "random")
        self._resumed: dict[int, bool] = {}

    def is_random(self, epoch: int) -> bool:
        return self._resumed.get(epoch, self._usual)

    def follow(self, epoch: int, is_random: bool) -> None:
        """A saved epoch must end as it began. The later ones go on so unless the user chose."""
        if self._is_auto:
            self._usual = is_random
        else:
            self._resumed = {epoch: is_random}
