"""Hugging Face's trainers, taking our loaders as `train_dataset` and `eval_dataset`.

The originals would batch, shuffle and share out rows themselves, and tell no dataset the epoch.
"""

from typing import Any

import transformers

from arkwright.loader.base import PlannedLoader
from arkwright.loader.torch import TorchLoader

__all__ = ["Seq2SeqTrainer", "Trainer"]

_OURS = (TorchLoader, PlannedLoader)


class Trainer(transformers.Trainer):
    """Any other kind of dataset is treated as usual."""

    def get_train_dataloader(self) -> Any:
        if not isinstance(self.train_dataset, _OURS):
            return super().get_train_dataloader()
        loader = self._with_workers(self.train_dataset)
        loader._feed.accelerated = loader._feed.even_epochs = True
        return self.accelerator.prepare(loader)

    def get_eval_dataloader(self, eval_dataset: Any = None) -> Any:
        own: Any = self.eval_dataset
        data = own if eval_dataset is None else eval_dataset
        data = own[data] if isinstance(data, str) else data
        if not isinstance(data, _OURS):
            return super().get_eval_dataloader(eval_dataset)
        return self._whole(data)

    def get_test_dataloader(self, test_dataset: Any) -> Any:
        if not isinstance(test_dataset, _OURS):
            return super().get_test_dataloader(test_dataset)
        return self._whole(test_dataset)

    def evaluation_loop(self, dataloader: Any, *arguments: Any, **options: Any) -> Any:
        if isinstance(dataloader, TorchLoader):
            # Each rank has it all. Gathering would need batches of one size, and count repeats.
            self.gather_function = lambda values: values
        return super().evaluation_loop(dataloader, *arguments, **options)

    def _prepare_inputs(self, inputs: Any) -> Any:
        # The original removes what the model does not take as it collates, which we skip.
        if self.args.remove_unused_columns and not {"keys", "index"}.isdisjoint(inputs):
            self._set_signature_columns_if_needed()
            taken = self._signature_columns or ()
            inputs = {name: inputs[name] for name in inputs if name in taken}
        return super()._prepare_inputs(inputs)

    def _whole(self, data: TorchLoader | PlannedLoader) -> TorchLoader:
        """All of the current epoch, on every rank."""
        given = self._with_workers(data)
        whole = TorchLoader(given.loader._twin(0, 1), **given._feed.options)
        whole._feed.accelerated = True
        return whole

    def _with_workers(self, loader: TorchLoader | PlannedLoader) -> TorchLoader:
        if isinstance(loader, TorchLoader):
            return loader
        return TorchLoader(
            loader,
            num_workers=self.args.dataloader_num_workers,
            pin_memory=self.args.dataloader_pin_memory,
            persistent_workers=self.args.dataloader_persistent_workers,
            prefetch_factor=self.args.dataloader_prefetch_factor,
            multiprocessing_context=getattr(self.args, "dataloader_multiprocessing_context", None),
        )


class Seq2SeqTrainer(Trainer, transformers.Seq2SeqTrainer):
    pass
