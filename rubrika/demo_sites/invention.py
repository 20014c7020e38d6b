"""Invented articles, put together from the sentence patterns in `stories/`."""

import random
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Story:
    topic: str
    headline: str
    paragraphs: list[str]


class Newsroom:
    """Writes the same stories in the same order every time."""

    def __init__(self, language: str) -> None:
        path = Path(__file__).parent / "stories" / f"{language}.toml"
        self._patterns = tomllib.loads(path.read_text(encoding="utf-8"))
        self._random = random.Random(language)
        self.topics = self._patterns["topics"]

    def write(self, topic: str) -> Story:
        own = self.topics[topic]
        lead, *others = own["sentences"]
        body = self._random.sample(others, 4) + self._random.sample(self._patterns["general"], 1)
        sentences = [self._fill(pattern, topic) for pattern in (lead, *body)]
        sentences[0] = self._fill(self._patterns["opening"], topic) + sentences[0]
        paragraphs = [" ".join(sentences[start : start + 2]) for start in range(0, len(sentences), 2)]
        return Story(topic, self._fill(self._random.choice(own["headlines"]), topic), paragraphs)

    def _fill(self, pattern: str, topic: str) -> str:
        slots = self._patterns["slots"] | self.topics[topic]["slots"] | {"n": range(11, 90)}
        text = re.sub(r"\{(\w+)\}", lambda slot: str(self._random.choice(slots[slot[1]])), pattern)
        return text[:1].upper() + text[1:]
