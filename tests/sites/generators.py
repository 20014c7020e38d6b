"""Sites made by static site generators, each with a stock theme, and a server for them."""

import json
import os
import shutil
import subprocess
import threading
from contextlib import contextmanager
from functools import partial
from html import escape
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.sites.posts import SITE_NAMES, TIMEZONES


class StaticSite:
    def __init__(self, folder, url, language, requests):
        self.folder, self.url, self.language, self.requests = folder, url, language, requests
        self.name, self.zone = SITE_NAMES[language], TIMEZONES[language]

    def write(self, path, text):
        (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / path).write_text(text, "utf-8")

    def write_post(self, path, post, **fields):
        """JSON is YAML too, so it serves as front matter."""
        fields = {"title": post.title, "date": f"{post.published:%Y-%m-%d %H:%M:%S}"} | fields
        fields |= {"categories": post.categories, "tags": post.tags}
        body = post.html.replace("{", "&#123;")
        self.write(path, f"---\n{json.dumps(fields, ensure_ascii=False, indent=1)}\n---\n{body}\n")

    def run(self, *command):
        environment = os.environ | {"TZ": self.zone, "LANG": "C.UTF-8"}
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True)
        assert not done.returncode, (done.stdout + done.stderr)[-2000:]


def hugo(site, posts, in_folders=False):
    """With the theme that `hugo new theme` writes, whose posts show their tags and not their categories."""
    site.write("hugo.json", "{}")
    site.run("hugo", "new", "theme", "stock")
    shutil.rmtree(site.folder / "themes" / "stock" / "content")
    settings = {"baseURL": site.url, "title": site.name, "theme": "stock", "timeZone": site.zone}
    settings |= {"defaultContentLanguage": site.language, "enableRobotsTXT": True}
    settings["markup"] = {"goldmark": {"renderer": {"unsafe": True}}}
    site.write("hugo.json", json.dumps(settings))
    for n, post in enumerate(posts):
        section = post.categories[0].replace(" ", "-") if in_folders else "posts"
        site.write_post(f"content/{section}/story-{n}.md", post)
        post.url = f"{site.url}/{section}/story-{n}/"
    site.run("hugo")


def jekyll(site, posts):
    """Minima shows neither categories nor tags, and puts the categories in the address."""
    settings = {"url": site.url, "title": site.name, "lang": site.language, "timezone": site.zone}
    settings |= {"theme": "minima", "plugins": ["jekyll-feed", "jekyll-sitemap", "jekyll-seo-tag"]}
    site.write("_config.yml", json.dumps(settings, ensure_ascii=False))
    site.write("index.md", "---\nlayout: home\n---\n")
    for n, post in enumerate(posts):
        site.write_post(f"_posts/{post.published:%Y-%m-%d}-story-{n}.html", post, layout="post")
        post.url = f"{site.url}/{'/'.join(post.categories)}/{post.published:%Y/%m/%d}/story-{n}.html"
    site.run("jekyll", "build", "--destination", "public")


def hexo(site, posts, theme="landscape"):
    """Its plugins and themes are those installed beside the program."""
    modules = next(p for p in Path(shutil.which("hexo")).resolve().parents if p.name == "node_modules")
    (site.folder / "node_modules").symlink_to(modules)
    plugins = [p.name for kind in ("generator", "renderer") for p in modules.glob(f"hexo-{kind}-*")]
    site.write("package.json", json.dumps({"hexo": {}, "dependencies": dict.fromkeys(plugins, "*")}))
    settings = {"url": site.url, "title": site.name, "language": site.language, "timezone": site.zone}
    site.write("_config.yml", json.dumps(settings | {"theme": theme}, ensure_ascii=False))
    for n, post in enumerate(posts):
        site.write_post(f"source/_posts/story-{n}.html", post)
        post.url = f"{site.url}/{post.published:%Y/%m/%d}/story-{n}/"
    site.run("hexo", "generate", "--bail")


def pelican(site, posts, theme="notmyidea"):
    """It writes no sitemap."""
    settings = {"SITEURL": site.url, "SITENAME": site.name, "DEFAULT_LANG": site.language, "AUTHOR": "Desk"}
    settings |= {"TIMEZONE": site.zone, "THEME": theme, "DEFAULT_PAGINATION": 10, "FEED_MAX_ITEMS": 20}
    site.write("pelicanconf.py", "".join(f"{name} = {value!r}\n" for name, value in settings.items()))
    for n, post in enumerate(posts):
        fields = {"date": post.published, "category": post.categories[0], "slug": f"story-{n}"}
        fields |= {"tags": ";".join(post.tags) + ";"} if post.tags else {}
        head = "".join(f'<meta name="{name}" content="{escape(str(v))}">' for name, v in fields.items())
        head += f"<title>{escape(post.title, quote=False)}</title>"
        site.write(f"content/{n}.html", f"<html><head>{head}</head><body>{post.html}</body></html>")
        post.url = f"{site.url}/story-{n}.html"
    site.run("pelican", "content", "--output", "public")


@contextmanager
def static_site(folder, language):
    """Serves what a generator then writes to `folder`/public."""
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), partial(Handler, directory=folder / "public")) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield StaticSite(folder, f"http://127.0.0.1:{server.server_port}", language, requests)
        finally:
            server.shutdown()
