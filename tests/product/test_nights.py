"""Many nights on two sites and an imported file, in an order drawn from a seed.

Articles are published, tagged, edited, paywalled and withdrawn; sites fail and recover; the user imports,
corrects, retrains, removes and exports; commands are killed. After each step nothing good has vanished, and
all ways of asking for an article's topics agree.

For a long run: `RUBRIKA_NIGHTS=600 RUBRIKA_SEED=7 pytest tests/product/test_nights.py`.
"""

import json
import os
import random
import signal
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import turbohtml
from sqlalchemy import update

import rubrika
from rubrika.storage.tables.crawl import pages
from rubrika.web import create_app
from tests.newspaper import MAINTENANCE, OFFER, SECTIONS, Newspaper

STEPS = int(os.environ.get("RUBRIKA_NIGHTS", "30"))
SEED = int(os.environ.get("RUBRIKA_SEED", "1"))
KEYWORDS = ["derby", "rekord", "rozhovor", "Praha", "analýza"]
# A page that has failed on so many nights in a row may have been given up.
PATIENCE = 4

# Runs a command, and kills it without warning at its nth statement that writes.
KILLED = """
import itertools, os, sys
from sqlalchemy import Engine, event
from rubrika.cli import main
countdown = itertools.count(int(sys.argv[1]), -1)

@event.listens_for(Engine, "after_cursor_execute")
def die(connection, cursor, statement, *_):
    if statement.startswith(("INSERT", "UPDATE", "DELETE", "VACUUM")) and not next(countdown):
        os.kill(os.getpid(), 9)

main(sys.argv[2:])
"""


def is_good(article):
    return MAINTENANCE not in article.text and OFFER not in article.text


def names(article, origin):
    return [label.topic for label in article.labels if label.origin == origin]


def is_labelled(story):
    """Some of the file's articles have no section, and so get a model's topics."""
    return not (story.path.startswith("/soubor/") and story.path.endswith(("3", "7")))


def published(story):
    """What the store should have of a story."""
    return story.text, sorted({story.section, *story.keywords} if is_labelled(story) else story.keywords)


class Nights:
    def __init__(self, store, folder, papers):
        self.store, self.folder, self.papers = store, folder, papers
        self.random, self.page = random.Random(SEED), create_app(store).test_client()
        self.db = store.url.render_as_string(hide_password=False)
        self.filed = Newspaper("archiv", folder, SEED)
        self.stored, self.highest_id = {}, 0
        self.removed, self.pinned, self.misses = set(), {}, Counter()
        self.corrections, self.choices, self.taken_down = {}, {}, set()
        # What the step under way may do, and must do, to each article.
        self.may_become, self.must_become, self.may_go, self.relabelled = {}, {}, set(), False

    def some(self, things, most):
        return self.random.sample(list(things), min(len(things), self.random.randint(1, most)))

    def stories(self, most):
        return self.some(self.random.choice([*self.papers, self.filed]).stories.values(), most)

    # What publishers do.

    def publish(self, paper=None, count=None):
        paper = paper or self.random.choice([*self.papers, self.filed])
        for _ in range(count or self.random.randint(1, 5)):
            keywords = self.some(KEYWORDS, 2) if paper is self.papers[1] else ()
            paper.publish(keywords=keywords, folder="soubor" if paper is self.filed else "zpravy")

    def syndicate(self):
        for story in self.stories(2):
            copy = self.random.choice(self.papers).publish(story.section)
            copy.title, copy.paragraphs = story.title, list(story.paragraphs)

    def tag(self):
        for story in self.stories(2):
            story.keywords = self.some(KEYWORDS, 2)

    def edit(self):
        for story in self.stories(3):
            paragraph = self.filed.paragraph(story.section)
            match self.random.choice(["add", "replace", "shorten"]):
                case "shorten" if len(story.paragraphs) > 5:
                    story.paragraphs.pop()
                case "replace":
                    story.paragraphs[self.random.randrange(1, len(story.paragraphs))] = paragraph
                case _:
                    story.paragraphs.append(paragraph)

    def hide(self):
        shown = self.random.choice(["teaser", "teaser", "maintenance", "gone", "error"])
        for story in self.some(self.random.choice(self.papers).stories.values(), 4):
            story.shown = shown

    def fail(self):
        paper = self.random.choice(self.papers)
        paper.outage = self.random.choice(["maintenance", "teaser", "error"])
        self.publish(paper)
        self.crawl(paper)
        paper.outage = None

    def recover(self):
        for story in self.random.choice(self.papers).stories.values():
            story.shown = "whole" if story.shown != "gone" else "gone"

    # What the user does.

    def expect_crawl(self, paper):
        """A day passes. Returns what a crawl that finishes leaves in the store."""
        with self.store.write() as connection:
            connection.execute(update(pages).values(fetched_at=datetime.now(UTC) - timedelta(hours=25)))
        whole = not paper.outage and sum(story.shown == "error" for story in paper.stories.values()) < 10
        certain = {}
        for story in paper.stories.values():
            key = (paper.name, story.path)
            if (paper.outage or story.shown) != "whole":
                self.misses[key] += 1 if story.shown != "gone" else PATIENCE
            elif key not in self.removed and story.text not in self.pinned.get(key, ()):
                self.may_become[key] = published(story)
                # Several edits at once may leave too little of the stored text to be taken for one.
                old = self.stored.get(key)
                similar = not (old and is_good(old)) or len({*old.text.split("\n")} - {*story.paragraphs}) < 3
                if whole and similar and story.title not in self.taken_down and self.misses[key] < PATIENCE:
                    certain[key], self.misses[key] = published(story), 0
                else:
                    self.misses[key] += 1
        return certain

    def crawl(self, paper=None):
        paper = paper or self.random.choice(self.papers)
        self.must_become = self.expect_crawl(paper)
        [run] = rubrika.crawl(paper.profile(), delay=0, db=self.store)
        assert run.status != "done" or not paper.outage or paper.outage == "teaser", run

    def run(self):
        paper = self.random.choice(self.papers)
        self.must_become = self.expect_crawl(paper)
        rubrika.run(paper.profile(), out=self.folder / paper.name, delay=0, db=self.store)

    def expect_import(self):
        rows = [
            {
                "id": s.path,
                "title": s.title,
                "text": s.text,
                "section": s.section * is_labelled(s),
                "labels": s.keywords,
            }
            for s in self.filed.stories.values()
        ]
        (self.folder / "archiv.jsonl").write_text("\n".join(map(json.dumps, rows)), encoding="utf-8")
        keys = {("archiv", story.path): story for story in self.filed.stories.values()}
        self.may_become = {key: published(story) for key, story in keys.items() if key not in self.removed}
        return self.may_become

    def import_file(self):
        self.must_become = self.expect_import()
        rubrika.import_files(self.folder / "archiv.jsonl", language="cs", update_text=True, db=self.store)

    def reextract(self):
        if known := [paper for paper in self.papers if any(key[0] == paper.name for key in self.stored)]:
            rubrika.reextract(self.random.choice(known).profile(), db=self.store)

    def correct(self):
        for article in self.some([each for each in self.stored.values() if is_good(each)], 2):
            topics = self.some([*SECTIONS, "ostatní"], 2) if self.random.random() < 0.8 else []
            rubrika.correct(article.id, topics, db=self.store)
            group = article.duplicate_of or article.id
            copies = [a.id for a in self.stored.values() if group == (a.duplicate_of or a.id)]
            for id_ in copies:
                self.corrections.pop(id_, None)
            if topics:
                self.corrections[article.id] = sorted(topics)
                for copy in rubrika.articles(ids=copies, db=self.store):
                    assert sorted(label.topic for label in copy.topics) == sorted(topics)

    def train(self):
        source, _ = self.random.choice(list(self.stored))
        # A source may have too few articles, or too few with a keyword.
        with suppress(rubrika.RubrikaError):
            rubrika.train(source, method=self.random.choice(["nb", "linear"]), db=self.store)

    def label(self):
        if rubrika.models(db=self.store):
            rubrika.label(db=self.store)

    def choose_labels(self):
        source, _ = self.random.choice(list(self.stored))
        self.choices[source] = self.random.choice(["both", "both", "sections", "keywords"])
        rubrika.choose_labels(source, self.choices[source], db=self.store)

    def revert(self):
        for key, article in self.some(self.stored.items(), 8):
            earlier = [v for v in rubrika.versions(article.id, db=self.store) if v.status == "earlier"]
            if is_good(article) and earlier and is_good(earlier[-1]) and earlier[-1].text != article.text:
                rubrika.revert(article.id, db=self.store)
                [now] = rubrika.articles(ids=article.id, db=self.store)
                self.pinned.setdefault(key, set()).add(article.text)
                self.may_become[key] = self.must_become[key] = earlier[-1].text, sorted(names(now, "editor"))

    def expect_removal(self):
        """A takedown is for every copy of the text."""
        article = self.random.choice([each for each in self.stored.values() if is_good(each)])
        self.taken_down.add(article.title)
        self.may_go = {key for key, each in self.stored.items() if each.title == article.title}
        return [self.stored[key].id for key in self.may_go]

    def remove(self):
        assert rubrika.remove(self.expect_removal(), db=self.store).articles == len(self.may_go)

    def remove_source(self):
        if any(source == "archiv" for source, _ in self.stored):
            self.may_go = {key for key in self.stored if key[0] == "archiv"}
            rubrika.remove(source="archiv", db=self.store)
            self.check()
            self.removed = {key for key in self.removed if key[0] != "archiv"}
            self.choices.pop("archiv", None)
            self.import_file()

    def kill(self):
        paper = self.random.choice(self.papers)
        self.publish(paper)
        self.edit()
        match command := self.random.choice(["crawl", "run", "import", "remove", "train", "label"]):
            case "crawl" | "run":
                self.expect_crawl(paper)
                arguments = [
                    paper.profile(),
                    "--delay",
                    0,
                    *["--out", self.folder / paper.name] * (command == "run"),
                ]
            case "import":
                self.expect_import()
                arguments = [self.folder / "archiv.jsonl", "--lang", "cs", "--update-text"]
            case "remove":
                arguments = [*self.expect_removal(), "--yes"]
            case _:
                arguments = []
        line = [sys.executable, "-c", KILLED, self.random.randrange(30), "--db", self.db, command, *arguments]
        done = subprocess.run(list(map(str, line)), capture_output=True, text=True, timeout=600)
        assert done.returncode in (0, 1, -signal.SIGKILL), done.stderr
        assert "Traceback" not in done.stderr, done.stderr

    # What must hold.

    def check(self):
        now = {(a.source, a.external_id): a for a in rubrika.articles(limit=None, db=self.store)}
        self.check_texts(now)
        self.check_labels(now)
        self.check_agreement({article.id: article for article in now.values()})
        self.stored, self.may_become, self.must_become, self.may_go = now, {}, {}, set()

    def check_texts(self, now):
        content = {key: (article.text, sorted(names(article, "editor"))) for key, article in now.items()}
        for key, old in self.stored.items():
            if key not in now and key in self.may_go:
                self.removed.add(key)
                self.corrections.pop(old.id, None)
            elif is_good(old):
                assert content.get(key) in (
                    (old.text, sorted(names(old, "editor"))),
                    self.may_become.get(key),
                ), key
                assert now[key].id == old.id
                if now[key].text != old.text:
                    assert old.text in [version.text for version in rubrika.versions(old.id, db=self.store)]
        assert {key: content.get(key) for key in self.must_become} == self.must_become
        assert not self.removed & now.keys()
        assert all(now[key].id > self.highest_id for key in now.keys() - self.stored.keys())
        self.highest_id = max([self.highest_id, *(article.id for article in now.values())])
        assert max(Counter(key[0] for key, a in now.items() if MAINTENANCE in a.text).values(), default=0) < 3

    def check_labels(self, now):
        groups = {}
        for key, article in now.items():
            if article.id in self.corrections:
                assert sorted(names(article, "user")) == self.corrections[article.id]
            choice = self.choices.get(article.source, "both")
            if article.section and choice != "keywords" and not article.correction:
                assert article.section in [label.topic for label in article.topics], key
            # A model's topics count until the next model has replaced them.
            if (old := self.stored.get(key)) and old.text == article.text and not self.relabelled:
                given = {(label.topic, label.origin) for label in article.labels}
                assert {
                    (t.topic, t.origin) for t in old.topics if t.origin not in ("user", "editor")
                } <= given
            group = article.duplicate_of or article.id
            assert groups.setdefault(article.text, group) == group, key
        assert set(groups.values()) <= {article.id for article in now.values() if not article.duplicate_of}

    def check_agreement(self, stored):
        db, current = self.store, {}
        for id_, topic in rubrika.sql("SELECT article_id, topic FROM current_topics ORDER BY rank", db=db):
            current.setdefault(id_, []).append(topic)
        assert {a.id: [label.topic for label in a.topics] for a in stored.values() if a.topics} == current
        sizes = Counter(topic for topics in current.values() for topic in topics)
        assert sum((Counter({t.topic: t.articles}) for t in rubrika.topics(db=db).topics), Counter()) == sizes

        found = {hit.id for hit in rubrika.search("včera", limit=9999, db=db)}
        assert found == {a.id for a in stored.values() if "Včera" in a.text}
        topic = self.random.choice(sorted(sizes))
        own = {id_ for id_, topics in current.items() if topic in topics}
        assert {hit.id for hit in rubrika.search("včera", topics=topic, limit=9999, db=db)} == own & found

        id_ = self.random.choice(sorted(stored))
        ticked = turbohtml.parse(self.page.get(f"/articles/{id_}").text).select("input[name=topic][checked]")
        assert sorted(box.attr("value") for box in ticked) == sorted(current.get(id_, []))
        links = turbohtml.parse(self.page.get("/search", query_string={"topic": topic}).text).select("h2 a")
        assert links
        assert {int(link.attr("href").partition("?")[0].rpartition("/")[2]) for link in links} <= own

        rubrika.export(self.folder / "all", format="jsonl", keep_low_quality=True, skip_unchanged=True, db=db)
        ids = {(a.source, a.external_id): a.id for a in stored.values()}
        lines = (
            line
            for path in self.folder.glob("all/**/*.jsonl")
            for line in path.read_text("utf-8").splitlines()
        )
        exported = {ids[row["source"], row["id"]]: row["topics"] for row in map(json.loads, lines)}
        assert exported == {id_: current.get(id_, []) for id_ in exported}
        groups = {id_: article.duplicate_of or id_ for id_, article in stored.items()}
        wanted = {groups[id_] for id_ in current if is_good(stored[id_])}
        assert wanted <= {groups[id_] for id_ in exported}


PUBLISHERS = {"publish": 5, "syndicate": 2, "tag": 3, "edit": 4, "hide": 3, "recover": 2}
USERS = {
    "crawl": 6,
    "fail": 3,
    "run": 2,
    "import_file": 2,
    "reextract": 1,
    "correct": 3,
    "train": 2,
    "label": 2,
}
USERS |= {"choose_labels": 1, "revert": 1, "remove": 2, "remove_source": 1, "kill": 2}


def test_many_nights(store, tmp_path, monkeypatch):
    monkeypatch.setattr("rubrika.crawler.middlewares.retry.BACKOFF_SECONDS", 0.01)
    with Newspaper("noviny", tmp_path, SEED) as one, Newspaper("denik", tmp_path, SEED) as other:
        nights = Nights(store, tmp_path, [one, other])
        with nights.filed:
            for paper in (one, other, nights.filed):
                nights.publish(paper, 24)
            # Each kind of step comes at least once in so many.
            deck, steps = list(Counter(USERS).elements()), []
            while len(steps) < STEPS:
                steps += nights.random.sample(deck, len(deck))
            for number, step in enumerate(["import_file", "crawl", "run", *steps[:STEPS]]):
                events = nights.random.choices(list(PUBLISHERS), list(PUBLISHERS.values()), k=2)
                print(number, *events, step)
                for name in (*events, step):
                    getattr(nights, name)()
                nights.relabelled = step in ("label", "run", "kill")
                nights.check()
