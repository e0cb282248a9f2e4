"""Fine-tune Whisper on a results folder, and print its loss and word error rate before and after.

    snakemake -j2
    python examples/finetune_whisper.py results --language en

It needs transformers and accelerate. Rows without a `lang`, the demo's Mandarin ones too, are
taken to be in --language.
"""

import argparse
import tempfile
from pathlib import Path

import torch
from rapidfuzz.distance import Levenshtein
from transformers import Seq2SeqTrainingArguments, WhisperForConditionalGeneration
from transformers.models.whisper.english_normalizer import BasicTextNormalizer

from arkwright.errors import ArkwrightError
from arkwright.loader import WhisperLoader
from arkwright.loader.huggingface import Seq2SeqTrainer


def word_error_rate(predictions, labels, tokenizer):
    """Without case and punctuation."""
    plain = BasicTextNormalizer()
    heard, said = (
        [plain(tokenizer.decode(row)).split() for row in ids] for ids in (predictions, labels)
    )
    return sum(map(Levenshtein.distance, heard, said)) / sum(map(len, said))


def finetune(options, folder):
    def loader(split, processor, **config):
        source = options.results / split / options.list
        config["batch"] = {"size": options.batch_size}
        return WhisperLoader(source, processor, config, language=options.language)

    train = loader("train", options.model)
    dev = loader(options.dev, train.processor, order={"shuffle": False})
    model = WhisperForConditionalGeneration.from_pretrained(options.model)
    if options.freeze_encoder:
        model.freeze_encoder()
    if options.language and model.generation_config.is_multilingual:
        model.generation_config.language = options.language
    arguments = Seq2SeqTrainingArguments(
        folder,
        max_steps=options.steps,
        learning_rate=options.learning_rate,
        logging_steps=max(options.steps // 10, 1),
        predict_with_generate=True,
        generation_max_length=model.config.max_target_positions,
        save_strategy="steps" if options.output else "no",
        dataloader_pin_memory=torch.cuda.is_available(),
        disable_tqdm=True,
    )
    trainer = Seq2SeqTrainer(
        model,
        arguments,
        train_dataset=train,
        processing_class=train.processor,
        compute_metrics=lambda made: {"wer": word_error_rate(*made, dev.tokenizer)},
    )
    before = trainer.predict(dev).metrics
    trainer.train(resume_from_checkpoint=options.resume)
    after = trainer.predict(dev).metrics
    if options.output:
        trainer.save_model()
    if trainer.is_world_process_zero():
        print(f"Loss on {options.dev}: {before['test_loss']:.3f} -> {after['test_loss']:.3f}")
        print(f"Word error rate: {before['test_wer']:.1%} -> {after['test_wer']:.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("results", nargs="?", type=Path, default=Path("results"))
    parser.add_argument("--model", default="openai/whisper-tiny", help="a Hub name or a folder")
    parser.add_argument("--language", help="of the rows that have no `lang`")
    parser.add_argument("--list", default="shards.list", help="or data.list, or feats.scp")
    parser.add_argument("--dev", default="dev", help="the split to score")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--batch-size", type=int, default=4)
    parser.add_argument("--learning-rate", type=float, default=3e-5)
    parser.add_argument("--freeze-encoder", action="store_true", help="faster, on a CPU above all")
    parser.add_argument("--output", help="a folder for checkpoints and the tuned model")
    parser.add_argument("--resume", metavar="CHECKPOINT")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        try:
            finetune(options, options.output or scratch)
        except ArkwrightError as error:
            parser.exit(1, f"Error: {error}\n")


if __name__ == "__main__":
    main()
