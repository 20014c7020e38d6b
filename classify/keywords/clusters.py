"""Groups rare keywords with related ones, into topics that have enough articles to be learnt."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from rubrika.classify.features import incidence
from rubrika.classify.keywords.similarity import KeywordSpace, Numbers
from rubrika.classify.keywords.variants import merge_variants, with_variants

MIN_ARTICLES = 10

# Set by reading the groups of a training corpus: below this closeness, more than a few are odd.
_CLOSE = 0.36
# A person or a place is mostly written about in passing, so it needs more to stand for a subject.
_CLOSE_FOR_A_NAME = 0.5
_NAME_OVERLAP_BONUS = 0.25
# Of two heads that are about as close, the larger is the more general, and reads better as a name.
_SIZE_EXPONENT = 0.12
_MOST_NEW_HEADS = 3000


def cluster_keywords(
    texts: Iterable[bytes | str],
    keywords: Sequence[Sequence[str]],
    *,
    language: str | None,
    fixed: Mapping[str, str] | None = None,
    min_articles: int = MIN_ARTICLES,
) -> dict[str, str]:
    """Each keyword's topic, which is named after its commonest keyword; "" where there is no good one.

    What `fixed` says is kept, and its topics can take in rare keywords too.
    """
    used = Counter(keyword for of_article in keywords for keyword in of_article)
    own_topics = {topic: topic for topic in (fixed or {}).values() if topic}
    fixed = with_variants(own_topics, list(used)) | with_variants(fixed or {}, list(used))
    spelt = merge_variants({k: n for k, n in used.items() if k not in fixed}) | fixed
    merged = [list(dict.fromkeys(filter(None, map(spelt.get, of_article)))) for of_article in keywords]
    counts = Counter(name for of_article in merged for name in of_article)
    if not counts:
        return spelt
    names = sorted(counts, key=lambda name: (-counts[name], name))
    carriers = incidence(merged, names).T.tocsr()
    space = KeywordSpace(names, carriers, texts, language)
    sizes = np.array([counts[name] for name in names])
    pinned = np.isin(names, list(fixed.values()))

    # A keyword on most articles, such as the country's name, says nothing about a rare one.
    is_everywhere = (sizes > len(keywords) / 2) & any(len(of_article) > 1 for of_article in merged)
    head = np.where((sizes >= min_articles) | pinned, np.arange(len(names)), -1)
    _merge_inflections(space, head, pinned)
    heads, rare = np.flatnonzero((head == np.arange(len(names))) & ~is_everywhere), np.flatnonzero(head < 0)
    head[rare] = _nearest(space, rare, heads, sizes, min_articles)
    for group in _new_groups(space, np.flatnonzero(head < 0), sizes, min_articles):
        if len(np.unique(carriers[group].indices)) >= min_articles:
            head[group] = group[0]
    topics = {name: names[number] if number >= 0 else "" for name, number in zip(names, head, strict=True)}
    return {keyword: topics.get(name, name) for keyword, name in spelt.items()}


def _merge_inflections(space: KeywordSpace, head: Numbers, pinned: NDArray[np.bool_]) -> None:
    """Common keywords with the same stems, such as a singular and its plural, if their articles agree."""
    first: dict[frozenset[str], int] = {}
    for keyword in np.flatnonzero(head >= 0):
        other = first.setdefault(space.stems[keyword], int(keyword))
        if (
            space.stems[keyword]
            and not pinned[keyword]
            and space.carried[keyword] @ space.carried[other] >= _CLOSE
        ):
            head[keyword] = other


def _nearest(
    space: KeywordSpace, keywords: Numbers, heads: Numbers, sizes: Numbers, min_articles: int
) -> Numbers:
    """Each keyword's head, or -1."""
    nearest = np.full(len(keywords), -1)
    for start in range(0, len(keywords) if len(heads) else 0, 1000):
        block = slice(start, start + 1000)
        fit = _fit(space, keywords[block], heads, sizes, min_articles) * sizes[heads] ** _SIZE_EXPONENT
        nearest[block] = np.where(fit.any(axis=1), heads[fit.argmax(axis=1)], -1)
    return nearest


def _new_groups(space: KeywordSpace, keywords: Numbers, sizes: Numbers, min_articles: int) -> list[Numbers]:
    """Among the keywords that found no head, the commonest that is still free heads those that fit it."""
    keywords = keywords[:_MOST_NEW_HEADS]
    if not len(keywords):
        return []
    fits = _fit(space, keywords, keywords, sizes, min_articles) >= _CLOSE_FOR_A_NAME
    free = np.ones(len(keywords), bool)
    groups = []
    for leader in range(len(keywords)):
        if free[leader]:
            members = free & fits[:, leader]
            members[leader] = True
            free &= ~members
            groups.append(keywords[members])
    return groups


def _fit(
    space: KeywordSpace, keywords: Numbers, heads: Numbers, sizes: Numbers, min_articles: int
) -> NDArray[np.float64]:
    """The closeness where a keyword may join a head, else 0.

    Sharing articles does not make a subject part of a person or a place. So a head that is a proper name
    takes only forms of that name or, if it is a large one of one word (a city, a region), other proper names.
    """
    overlap = space.name_overlap(keywords, heads)
    closeness = space.closeness(keywords, heads) + _NAME_OVERLAP_BONUS * overlap
    is_name, head_words = space.proper_words[keywords, None] > 0, space.proper_words[heads]
    # "Prague 7" is not "Prague 8", nor the elections of one year those of another.
    is_general = np.array([not space.figures[head] for head in heads])
    has_figures = np.array([bool(space.figures[keyword]) for keyword in keywords])[:, None]
    is_subject = head_words == 0
    is_large_name = (head_words == 1) & (sizes[heads] >= 4 * min_articles) & is_general
    allowed = overlap | is_subject & (is_general | ~has_figures) | is_name & is_large_name
    needed = np.where(is_name & is_subject & ~overlap, _CLOSE_FOR_A_NAME, _CLOSE)
    return np.where(allowed & (closeness >= needed), closeness, 0.0)
