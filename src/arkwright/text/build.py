"""Fit a tokenizer to text, and save it."""

import logging
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from arkwright.text import huggingface, saved
from arkwright.text.characters import NOT_SPELLING, by_property
from arkwright.text.options import PIECE_TYPES, VocabOptions
from arkwright.text.pieces import read_model, train_model
from arkwright.text.splitters import CHINESE, SPACE, PieceSplitter, Splitter
from arkwright.text.tokenizer import Tokenizer
from arkwright.text.units import BLANK, SOS_EOS, UNKNOWN, commonest, read_units, write_units

logger = logging.getLogger(__name__)
Texts = Callable[[], Iterable[str]]


def build_tokenizer(options: VocabOptions, texts: Texts, folder: Path, seed: int) -> Tokenizer:
    """Write a tokenizer into `folder`. `texts` gives the normalised text, once per pass."""
    folder.mkdir(parents=True, exist_ok=True)
    settings = options.model_dump(include={"type", "symbols", "split_cjk"})
    if options.name is not None:
        (folder / saved.SETTINGS).write_bytes(saved.encode_settings(settings))
        file = options.huggingface_file()
        tokenizer = huggingface.from_file(file) if file else huggingface.from_hub(options.name)
        (folder / saved.HUGGINGFACE_MODEL).write_bytes(tokenizer.backend.to_str().encode())
        write_units(folder / saved.UNITS, tokenizer.tokens)
        return tokenizer
    marks = {}
    if options.type != "word" and _spells_unknown(texts()):
        marks = dict.fromkeys(saved.UNKNOWN_SPELLINGS, UNKNOWN)
        settings[saved.SPELLS_UNKNOWN] = True
    (folder / saved.SETTINGS).write_bytes(saved.encode_settings(settings))
    if options.type in PIECE_TYPES:
        (folder / saved.PIECE_MODEL).write_bytes(_piece_model(options, marks, texts, seed))
    if options.units is not None:
        units = read_units(options.units)
        if missing := [symbol for symbol in options.symbols if symbol not in units]:
            logger.warning(f"{options.units} lacks the symbols {' '.join(missing)}")
    else:
        splitter = saved.make_splitter(settings, folder)
        splitter.keep_whole(marks)
        units = _fit_units(options, splitter, texts())
        _warn_of_invisible(units)
    write_units(folder / saved.UNITS, units)
    _warn_where_wenet_differs(options, units)
    return saved.load_tokenizer(folder)


def _spells_unknown(texts: Iterable[str]) -> bool:
    return any(mark in text for text in texts if "<" in text for mark in saved.UNKNOWN_SPELLINGS)


def _piece_model(options: VocabOptions, marks: dict[str, str], texts: Texts, seed: int) -> bytes:
    if options.model is not None:
        return read_model(options.model)
    assert options.size is not None
    splitter = Splitter(options.symbols)
    splitter.keep_whole(marks)
    stretches = (stretch for text in texts() for stretch in splitter.stretches(text))
    if options.split_cjk:
        stretches = (part for stretch in stretches for part in re.split(CHINESE, stretch)[::2])
    return train_model(stretches, options.type, options.size, options.sample_characters, seed)


def _fit_units(options: VocabOptions, splitter: Splitter, texts: Iterable[str]) -> list[str]:
    counts, size = splitter.count(texts), options.size
    if isinstance(splitter, PieceSplitter):
        size = None
        # SentencePiece passes on what it does not know as it is; those stretches are not pieces.
        for token in counts.keys() - splitter.pieces():
            if not (options.split_cjk and re.fullmatch(CHINESE, token)):
                del counts[token]
    special = [BLANK, UNKNOWN, SOS_EOS]
    # Speech without transcripts has only the special units.
    chosen = commonest(counts, special + options.symbols, options.min_count, size) if counts else []
    ordinary = sorted({*chosen, *options.symbols}.difference(special))
    if options.sos_eos == "last":
        return [BLANK, UNKNOWN, *ordinary, SOS_EOS]
    return special + ordinary


def _warn_of_invisible(units: list[str]) -> None:
    """Variation selectors and fillers may be meant, so they are not removed."""
    text = "".join(units)
    if not text.isascii() and (found := sorted(set(by_property(NOT_SPELLING).findall(text)))):
        names = ", ".join(f"U+{ord(character):04X}" for character in found[:10])
        logger.warning(
            f"The units hold invisible characters: {names}. If they are not meant, remove them "
            f"with a step of text.normalize, such as {{regex: '{ascii(found[0])[1:-1]}'}}."
        )


def _warn_where_wenet_differs(options: VocabOptions, units: list[str]) -> None:
    pieces = options.type in PIECE_TYPES
    special = {BLANK, UNKNOWN, SOS_EOS, "<sos>", "<eos>", saved.OLD_SPACE} - set(options.symbols)
    lower = [unit for unit in units if unit != unit.upper() and unit not in special]
    if lower and (pieces or options.symbols):
        when = "for pieces" if pieces else "once symbols are listed"
        logger.warning(
            f"{len(lower):,} units hold lower case, such as {' '.join(lower[:3])}. WeNet would "
            f"never use them: it upper-cases text {when}. "
            "For WeNet, add `upper` to text.normalize and write symbols in upper case."
        )
    if options.type == "char" and saved.OLD_SPACE in units and SPACE not in units:
        logger.warning(
            f"The units have {saved.OLD_SPACE} for a space. Current WeNet looks for {SPACE}, "
            "and would make every space unknown."
        )
    if pieces and not options.split_cjk and any(re.search(CHINESE, unit) for unit in units):
        logger.warning(
            "WeNet takes Chinese characters one by one, so its ids would differ from these. "
            "For WeNet, leave vocab.split_cjk on."
        )
