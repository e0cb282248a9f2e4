"""Whisper, decoded greedily, with word times.

`generate` of transformers is not used: its token times depend on the other rows of the batch, and
it goes on to the last token once the model is caught in a loop.
"""

import math
from typing import Any

import numpy as np
import torch
import transformers
from transformers.models.whisper.tokenization_whisper import TO_LANGUAGE_CODE

from arkwright.errors import ArkwrightError
from arkwright.recognition.models.options import RecogniserOptions
from arkwright.recognition.models.pretrained import PretrainedRecogniser
from arkwright.recognition.models.spelling import Token, words_of
from arkwright.recognition.models.token_times import FRAME, token_times, without_pauses
from arkwright.recognition.words import Word

# Decoding stops once this many tokens in a row repeat those just before them.
_LOOP_TOKENS = 32


class WhisperRecogniser(PretrainedRecogniser):
    overlap = 6.0
    padding_step = 30.0
    slack = 0.16

    def __init__(self, options: RecogniserOptions, commit: str | None) -> None:
        super().__init__(options, commit)
        self._model = self.load_weights(transformers.WhisperForConditionalGeneration)
        config, generation = self._model.config, self._model.generation_config
        self._ids = self.tokenizer.get_vocab()
        self._end = self._ids["<|endoftext|>"]
        self._spellings = self.spellings(self._end)
        self._never = [at for at in generation.suppress_tokens or () if at < self._end]
        # Checkpoints that name no heads get those of the upper layers, as in OpenAI's own code.
        self._heads = getattr(generation, "alignment_heads", None) or [
            (layer, head)
            for layer in range(config.decoder_layers // 2, config.decoder_layers)
            for head in range(config.decoder_attention_heads)
        ]
        self._heads = [head for head in self._heads if head[0] < config.decoder_layers]
        self._multilingual = getattr(generation, "is_multilingual", config.vocab_size >= 51865)
        self._languages = self._allowed_languages()
        if not self._multilingual:
            self.alphabet = frozenset("abcdefghijklmnopqrstuvwxyz0123456789'")

    def _allowed_languages(self) -> list[int]:
        codes = set(TO_LANGUAGE_CODE.values()) if self._multilingual else {"en"}
        known = {code: self._ids[f"<|{code}|>"] for code in codes if f"<|{code}|>" in self._ids}
        if (language := self.options.language) is None:
            return sorted(known.values())
        if (code := TO_LANGUAGE_CODE.get(language.lower(), language.lower())) not in known:
            raise ArkwrightError(
                f"recogniser.language: {self.options.model} does not know {language!r}. "
                f"It knows {', '.join(sorted(known))}."
            )
        return [known[code]]

    def run(self, samples: np.ndarray, seconds: list[float]) -> list[list[Word]]:
        audio = self._model.model.encoder(self.inputs(samples).input_features).last_hidden_state
        prompts = self._prompts(audio)
        return [
            without_pauses(
                self._words(audio[row : row + 1], prompts[row], ids, seconds[row]), samples[row]
            )
            for row, ids in enumerate(self._decode(audio, prompts))
        ]

    def _step(self, audio: Any, ids: list[list[int]], cache: Any = None) -> tuple[Any, Any]:
        """The logits of the token after each row of `ids`, and the cache for the next step."""
        state = self._model.model.decoder(
            input_ids=torch.tensor(ids, device=self.device),
            encoder_hidden_states=audio,
            cache=cache,
            use_cache=True,
        )
        return self._model.proj_out(state.last_hidden_state[:, -1]), state.past_key_values

    def _prompts(self, audio: Any) -> list[list[int]]:
        start, untimed = self._ids["<|startoftranscript|>"], self._ids["<|notimestamps|>"]
        if not self._multilingual:
            return [[start, untimed]] * len(audio)
        chosen = [0] * len(audio)
        if len(self._languages) > 1:
            logits, _ = self._step(audio, [[start]] * len(audio))
            chosen = logits[:, self._languages].argmax(-1).tolist()
        return [[start, self._languages[at], self._ids["<|transcribe|>"], untimed] for at in chosen]

    def _decode(self, audio: Any, prompts: list[list[int]]) -> list[list[int]]:
        written: list[list[int]] = [[] for _ in prompts]
        going = set(range(len(prompts)))
        latest, cache = prompts, None
        for _ in range(self._model.config.max_target_positions - len(prompts[0])):
            logits, cache = self._step(audio, latest, cache)
            logits[:, self._never] = -math.inf
            latest = logits[:, : self._end + 1].argmax(-1, keepdim=True).tolist()
            for row in list(going):
                if latest[row] != [self._end]:
                    written[row] += latest[row]
                if latest[row] == [self._end] or _loops(written[row]):
                    going.remove(row)
            if not going:
                break
        return written

    def _words(self, audio: Any, prompt: list[int], ids: list[int], seconds: float) -> list[Word]:
        """One more pass over the finished text gives each token's likelihood and attention."""
        if not ids:
            return []
        decoder = self._model.model.decoder
        queries: dict[Any, Any] = {}
        hooks = [
            layer.encoder_attn.q_proj.register_forward_hook(
                lambda module, _, output: queries.update({module: output[0]})
            )
            for layer in decoder.layers
        ]
        try:
            text = torch.tensor([prompt + ids], device=self.device)
            state = decoder(input_ids=text, encoder_hidden_states=audio, use_cache=False)
        finally:
            for hook in hooks:
                hook.remove()

        # A position attends to the sound of the token after it.
        before = slice(len(prompt) - 1, None)
        sound = audio[0, : math.ceil(seconds / FRAME)]
        attention = []
        for layer, head in self._heads:
            block = decoder.layers[layer].encoder_attn
            own = slice(head * block.head_dim, (head + 1) * block.head_dim)
            keys = sound @ block.k_proj.weight[own].T
            attention.append(
                (queries[block.q_proj][before, own] @ keys.T * block.scaling).softmax(-1)
            )
        spellings = [self._spellings[token] for token in ids]
        times = token_times(torch.stack(attention).cpu().numpy(), spellings)

        hidden = state.last_hidden_state[0]
        likely = self._model.proj_out(hidden[before][:-1])[:, : self._end + 1].softmax(-1)
        scores = likely[range(len(ids)), ids].tolist()
        return words_of(map(Token, spellings, *zip(*times, strict=True), scores))


def _loops(ids: list[int]) -> bool:
    for period in range(1, len(ids) // 3 + 1):
        repeated = max(_LOOP_TOKENS, 2 * period)
        if ids[-repeated:] == ids[-repeated - period : -period] and len(ids) >= repeated + period:
            return True
    return False
