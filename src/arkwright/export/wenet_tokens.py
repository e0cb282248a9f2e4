"""The settings with which WeNet's tokenizers give our ids, and the check that they do."""

from pathlib import Path
from typing import Any

from arkwright.errors import ArkwrightError
from arkwright.speech.gather.rows import read_originals
from arkwright.text import saved
from arkwright.text.options import PIECE_TYPES
from arkwright.text.pieces import read_model
from arkwright.text.splitters import SPACE, ModelSplitter, Splitter
from arkwright.text.tokenizer import ListTokenizer
from arkwright.text.units import BLANK, MODEL_BLANK, SOS_EOS, UNKNOWN


class WenetTokens:
    def __init__(self, vocab: Path) -> None:
        self._vocab, self._ours = vocab, saved.load_tokenizer(vocab)
        self._settings = saved.read_settings(vocab / saved.SETTINGS, "vocab")
        self._has_model_ids = saved.MODEL_IDS in self._settings
        self._is_pieces = self._settings["type"] in PIECE_TYPES
        self.units = self._units()
        self.symbols: list[str] = sorted(self._settings.get("symbols", []))
        # WeNet looks for symbols in the upper-cased text, and makes one that it lacks unknown.
        if saved.SPELLS_UNKNOWN in self._settings and UNKNOWN.upper() not in self.symbols:
            has_lower_case = any(len(it) == 1 and it != it.upper() for it in self.units)
            if self._upper_cases or not has_lower_case:
                self.symbols.append(UNKNOWN.upper())

    def config(self, units: str, symbols: str, model: str) -> dict[str, Any]:
        """The sections of the configuration, given where WeNet finds these files."""
        special = self._special_tokens()
        name, conf = "char", dict[str, Any](symbol_table_path=units)
        conf["non_lang_syms_path"] = symbols if self.symbols else None
        if self._has_model_ids:
            name, conf = "sentencepiece", {"model_path": model}
        elif self._is_pieces:
            name, conf["bpe_path"] = "bpe", model
        elif self._settings["type"] == "word":
            conf |= {"split_with_space": True, "connect_symbol": " "}
        return {
            "tokenizer": name,
            "tokenizer_conf": conf | {"special_tokens": special},
            "ctc_conf": {"ctc_blank_id": special[BLANK]},
        }

    def check(self, manifest: Path) -> None:
        """Refuse a training split whose transcripts WeNet would give other ids than ours."""
        splitter: Splitter
        if self._has_model_ids:
            splitter, cuts_alike = ModelSplitter(read_model(self._vocab / saved.PIECE_MODEL)), True
        else:
            as_wenet = self._settings | {"symbols": self.symbols, "split_cjk": True}
            splitter = saved.make_splitter(as_wenet, self._vocab)
            cuts_alike = as_wenet == self._settings
        theirs = ListTokenizer(splitter, self.units, UNKNOWN, ())
        count, example = 0, ""
        for key, text in read_originals(manifest, "original_key", "text"):
            seen = text and (text.upper() if self._upper_cases else text)
            if not text or (cuts_alike and seen == text and "<" not in text):
                continue
            if (ids := theirs.encode(seen)) != self._ours.encode(text):
                count += 1
                example = example or f"{key}, as {' '.join(self.units[it] for it in ids)!r:.100}"
        if count:
            raise ArkwrightError(
                f"In split {manifest.parent.name}, WeNet would give {count:,} transcripts other "
                f"ids than ours, such as {example}. It upper-cases text for pieces and symbols, "
                "takes Chinese characters one by one, and lets text spell <blank>. Add `upper` to "
                "text.normalize, list every tag in vocab.symbols, in upper case, and leave "
                "vocab.split_cjk on; or, for pieces, set `vocab.ids: sentencepiece`."
            )

    @property
    def _upper_cases(self) -> bool:
        return not self._has_model_ids and (self._is_pieces or bool(self.symbols))

    def _units(self) -> list[str]:
        """Given units may spell these two as WeNet no longer does."""
        units = list(self._ours.tokens)
        if self._ours.unknown_id is not None:
            units[self._ours.unknown_id] = UNKNOWN
        if self._settings["type"] == "char" and saved.OLD_SPACE in units and SPACE not in units:
            units[units.index(saved.OLD_SPACE)] = SPACE
        return units

    def _special_tokens(self) -> dict[str, int]:
        spellings = {
            BLANK: (BLANK, MODEL_BLANK),
            UNKNOWN: (UNKNOWN,),
            "<sos>": ("<sos>", SOS_EOS),
            "<eos>": ("<eos>", SOS_EOS),
        }
        special = {}
        for name, choices in spellings.items():
            if found := [it for it in choices if it in self.units]:
                special[name] = self.units.index(found[0])
            elif name != UNKNOWN:
                raise ArkwrightError(
                    f"WeNet needs {' or '.join(choices)} among the tokens, and the units or the "
                    "model that `vocab` names has neither."
                )
        return special
