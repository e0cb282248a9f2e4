"""What the rules for speaker examples need that depends on their plan."""

from typing import Any

from arkwright.egs.plan_files import INFO, read_archives
from arkwright.wiring.flow import Flow


class Egs:
    def __init__(self, flow: Flow, computed: str) -> None:
        self._flow, config, options = flow, flow.config, flow.config.egs
        self.splits = sorted(options.splits) if options else []
        self.info = [f"info/{name}" for name in INFO]
        vad = options and options.vad and options.vad.model_dump()
        vad = vad and vad | {"column": -1 if config.features.htk_compat else 0}
        # These settings name stored results, and must stay as they are.
        self.count = flow.chunk_step("count_voiced", "egs", "egs.vad", vad=vad, computed=computed)
        self.write = flow.chunk_step(
            "write_egs",
            "egs",
            "egs",
            window=options and options.sliding_mean_frames,
            vad=vad,
            compress=options and options.compress,
        )
        self.voiced = self.count.pattern("{audio}") if vad else None
        self.written = self.write.pattern("{ranges}")

    def options(self, wildcards: Any) -> dict[str, Any]:
        assert self._flow.config.egs is not None
        return self._flow.config.egs.model_dump() | {"splits": [wildcards.split]}

    def archive(self, wildcards: Any) -> list[str]:
        planned = read_archives(self._flow.finished("plan_egs", split=wildcards.split))
        return [self.write.record(it.ranges) for it in planned if it.name == wildcards.stem]

    def archives(self, wildcards: Any) -> list[str]:
        """In the store, and under their names."""
        planned = read_archives(self._flow.finished("plan_egs", split=wildcards.split))
        named = (
            f"{wildcards.split}/egs/{it.name}.{kind}" for it in planned for kind in ("ark", "scp")
        )
        return [*(self.write.record(it.ranges) for it in planned), *self._flow.paths(*named)]
