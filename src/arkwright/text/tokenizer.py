"""The two-way interface of every tokenizer, and the tokenizer that a list of tokens defines."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from itertools import repeat

from arkwright.errors import ArkwrightError
from arkwright.text.splitters import Splitter


class Tokenizer(ABC):
    tokens: list[str]
    """Every token, in the order of the ids."""
    unknown_id: int | None
    """None if the vocabulary has no token for what it does not know."""

    @abstractmethod
    def tokenize(self, text: str) -> list[str]: ...

    @abstractmethod
    def detokenize(self, tokens: Sequence[str]) -> str: ...

    @abstractmethod
    def encode(self, text: str) -> list[int]:
        """The ids of `tokenize(text)`, without start or end marks."""

    def tokens_and_ids(self, text: str) -> tuple[list[str], list[int]]:
        """Both, for the work of one."""
        ids = self.encode(text)
        return [self.tokens[token_id] for token_id in ids], ids

    def cut_tags(self, text: str) -> list[str]:
        """The tags, such as `<noise>`, that are cut up because `vocab.symbols` lacks them."""
        return []

    def decode(self, ids: Iterable[int]) -> str:
        return self.detokenize([self._token(int(token_id)) for token_id in ids])

    def __len__(self) -> int:
        return len(self.tokens)

    def _token(self, token_id: int) -> str:
        if not 0 <= token_id < len(self.tokens):
            raise ArkwrightError(f"token id {token_id} is not between 0 and {len(self) - 1}")
        return self.tokens[token_id]


class ListTokenizer(Tokenizer):
    def __init__(
        self, splitter: Splitter, tokens: list[str], unknown: str, reserved: Iterable[str]
    ) -> None:
        """Text that spells a `reserved` token is unknown, so that it cannot pose as a mark."""
        self.splitter, self.tokens = splitter, tokens
        self._ids = {token: token_id for token_id, token in enumerate(tokens)}
        self.unknown_id = self._ids.get(unknown)
        for token in reserved:
            self._ids.pop(token, None)

    def known_id(self, token: str) -> int | None:
        return self._ids.get(token)

    def tokenize(self, text: str) -> list[str]:
        return self.splitter.split(text)

    def cut_tags(self, text: str) -> list[str]:
        return self.splitter.cut_tags(text)

    def detokenize(self, tokens: Sequence[str]) -> str:
        return self.splitter.join(tokens)

    def encode(self, text: str) -> list[int]:
        return self.tokens_and_ids(text)[1]

    def tokens_and_ids(self, text: str) -> tuple[list[str], list[int]]:
        tokens = self.splitter.split(text)
        if self.unknown_id is not None:
            return tokens, list(map(self._ids.get, tokens, repeat(self.unknown_id)))
        try:
            return tokens, [self._ids[token] for token in tokens]
        except KeyError as error:
            raise ArkwrightError(
                f"the token {error} of {text!r:.80} is not among the units, and neither is <unk>; "
                "add one of them"
            ) from None
