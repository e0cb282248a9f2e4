"""Training programs for one of two ranks. Each trains once unbroken, then from its checkpoints.

A run is told as the keys of each step, the weights at the end, and the loader's warnings.
"""

import logging
import re
from pathlib import Path

import lightning
import pytest
import torch
import torch.distributed as dist
from accelerate import Accelerator
from lightning.pytorch.callbacks import ModelCheckpoint
from loader.corpus import Characters
from transformers import TrainingArguments
from workflow_support import ROOT

from arkwright.errors import ConfigError
from arkwright.loader import SpeechLoader
from arkwright.loader.huggingface import Trainer
from arkwright.loader.torch import TorchLoader

EPOCHS = 3
QUIET = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}


class Warnings(logging.Handler):
    def __init__(self):
        super().__init__(logging.WARNING)
        self.messages = []
        logging.getLogger("arkwright.loader").handlers = [self]

    def emit(self, record):
        self.messages.append(record.getMessage())


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.layer = torch.nn.Linear(80, 1)
        self.steps, self.evaluated, self.warnings = [], [], Warnings()

    def forward(self, feats, keys=None, target=None, return_loss=True):
        (self.steps if self.training else self.evaluated).append(keys)
        scores = self.layer(feats / 100).mean(1)
        return {"loss": scores.square().mean(), "logits": scores}

    def told(self):
        return {
            "steps": self.steps,
            "evaluated": self.evaluated,
            "weights": self.layer.weight.tolist(),
            "warnings": self.warnings.messages,
        }


class Module(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.model = Model()

    def training_step(self, batch):
        return self.model(batch["feats"], batch["keys"])["loss"]

    validation_step = training_step

    def predict_step(self, batch):
        return batch["keys"]

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters())


def speech(source, config):
    return SpeechLoader(source, Characters(), config)


def in_order(config):
    return config | {"order": {"shuffle": False}, "speed": None}


def around_an_epochs_end(length):
    return [length - 1, length, length + 2]


def with_lightning(source, config, workers):
    def run(checkpoint, *callbacks):
        module = Module()
        train = TorchLoader(speech(source, config), num_workers=0 if checkpoint else workers)
        dev = TorchLoader(speech(source, in_order(config)))
        trainer = lightning.Trainer(
            **QUIET,
            max_epochs=EPOCHS,
            devices=2,
            strategy="ddp",
            callbacks=list(callbacks),
            enable_checkpointing=bool(callbacks),
            limit_val_batches=1.0 if callbacks else 0,
        )
        trainer.fit(module, train, dev, ckpt_path=checkpoint)
        predicted = trainer.predict(module, dev) if callbacks else None
        return module.model.told() | {"predicted": predicted}

    whole = run(
        None,
        ModelCheckpoint(".", "{step}", save_top_k=-1, every_n_train_steps=1),
        ModelCheckpoint(".", "{epoch}", save_top_k=-1, save_on_train_epoch_end=True),
    )
    length = len(whole["steps"]) // EPOCHS
    points = [(step, f"step={step}.ckpt") for step in around_an_epochs_end(length)]
    return whole, [(step, run(name)) for step, name in [*points, (length, "epoch=0.ckpt")]]


def with_accelerate(source, config, workers):
    def run(done=0, skip=False):
        accelerator, model = Accelerator(), Model()
        batches = TorchLoader(speech(source, config), num_workers=workers)
        shared, optimizer, batches = accelerator.prepare(
            model, torch.optim.Adam(model.parameters()), batches
        )
        if done:
            accelerator.load_state(f"step{done}")
        first, within = divmod(done, len(batches))
        ends = []
        for epoch in range(first, EPOCHS):
            skips = skip and epoch == first
            for batch in accelerator.skip_first_batches(batches, within) if skips else batches:
                accelerator.backward(shared(batch["feats"], batch["keys"])["loss"])
                optimizer.step()
                optimizer.zero_grad()
                ends.append(accelerator.gradient_state.end_of_dataloader)
                if not done and len(ends) in around_an_epochs_end(len(batches)):
                    accelerator.save_state(f"step{len(ends)}")
        dist.barrier()
        assert sum(ends) == EPOCHS - first and ends[-1]
        return model.told()

    whole = run()
    points = around_an_epochs_end(len(whole["steps"]) // EPOCHS)
    return whole, [(step, run(step, skip)) for step in points for skip in (False, True)]


def with_trainer(source, config, workers, accumulated=2):
    def run(checkpoint=None):
        model, dev = Model(), speech(source, in_order(config))
        arguments = TrainingArguments(
            ".",
            use_cpu=True,
            disable_tqdm=True,
            num_train_epochs=EPOCHS,
            save_steps=1,
            save_strategy="no" if checkpoint else "steps",
            gradient_accumulation_steps=accumulated,
            dataloader_num_workers=workers,
        )
        trainer = Trainer(model, arguments, train_dataset=speech(source, config))
        trainer.train(resume_from_checkpoint=checkpoint)
        rows = None if checkpoint else len(trainer.predict(dev).predictions)
        return model.told() | {"rows": rows}

    whole = run()
    length = len(whole["steps"]) // EPOCHS
    updates = -(-length // accumulated)
    return whole, [
        (update // updates * length + update % updates * accumulated, run(f"checkpoint-{update}"))
        for update in around_an_epochs_end(updates)
    ]


def with_the_manual(source, config, heading, checkpoints):
    section = (ROOT / "docs/training.md").read_text().partition(f"\n## {heading}\n")[2]
    code = re.search(r"```python\n(.*?)```", section, re.DOTALL)[1]

    def run(checkpoint):
        module = Module()
        model = module if heading == "Lightning" else module.model
        names = {"train": speech(source, config), "dev": speech(source, in_order(config))}
        names |= {"model": model, "optimizer": module.configure_optimizers()}
        exec(code, names | {"checkpoint": checkpoint})
        dist.barrier()
        return module.model.told() | {"world_size": names["train"].world_size}

    return run(None), run(str(min(Path().glob(checkpoints))))


def with_extras(source, config):
    accelerator, model = Accelerator(), Model()
    optimizer, batches = accelerator.prepare(
        torch.optim.SGD(model.parameters(), 1), TorchLoader(speech(source, config))
    )
    steps = len(batches) * 2 * accelerator.num_processes
    scheduler = accelerator.prepare(torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, steps))
    gathered, updates = {}, []
    for batch in batches:
        optimizer.step()
        scheduler.step()
        pairs = [(key, accelerator.process_index) for key in batch["keys"]]
        gathered |= dict(accelerator.gather_for_metrics(pairs, use_gather_object=True))
    accelerator.gradient_accumulation_steps = 4
    for _ in batches:
        with accelerator.accumulate(model):
            updates.append(accelerator.sync_gradients)
    return len(batches), updates, scheduler.get_last_lr()[0], gathered


def with_mistakes(source, config):
    accelerator, module = Accelerator(), Module()
    next(iter(speech(source, config)))
    batches = TorchLoader(speech(source, config))
    len(batches)
    accelerator.prepare(batches)
    with pytest.raises(ConfigError, match="use limit_train_batches"):
        trainer = lightning.Trainer(**QUIET, devices=2, strategy="ddp", overfit_batches=1)
        trainer.fit(module, batches)
    return module.model.warnings.messages
