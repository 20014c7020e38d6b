"""Pages that need JavaScript, in a real Chromium."""

import json
import os
import shutil
import socket
import subprocess
import sys
from importlib.util import find_spec

import pytest

SCRIPT = """
fetch("/api" + location.pathname).then(answer => answer.json()).then(story => {
  document.body.innerHTML = `<article><h1>${story.title}</h1><div class=body>${story.text}</div></article>`;
});
"""


@pytest.fixture
def browser():
    if not (
        find_spec("scrapy_playwright") and (shutil.which("chromium") or shutil.which("chromium-browser"))
    ):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("it needs scrapy-playwright and chromium")


@pytest.mark.usefixtures("browser")
def test_a_page_that_needs_javascript_is_read_and_its_requests_stay_on_the_site(
    paper, new_paper, crawl, rows
):
    other = new_paper()
    datagrams = socket.socket(type=socket.SOCK_DGRAM)
    datagrams.bind(("127.0.0.1", 0))
    datagrams.setblocking(False)
    stun = f"stun:127.0.0.1:{datagrams.getsockname()[1]}"
    elsewhere = f"""<script src={other.url}/script.js></script><iframe src={other.url}/frame></iframe>
        <link rel=prefetch href={other.url}/prefetch><img src=/picture.png><script>
        fetch("{other.url}/fetch"); fetch("/away"); fetch("/private/1"); window.open("{other.url}/pop-up");
        new WebSocket("{other.url.replace("http", "ws")}/socket"); navigator.sendBeacon("{other.url}/beacon");
        const call = new RTCPeerConnection({{iceServers: [{{urls: "{stun}"}}]}});
        call.createDataChannel(""); call.createOffer().then(offer => call.setLocalDescription(offer));
        </script>"""
    paper.robots("User-agent: *\nDisallow: /private/")
    paper.pages["/away"] = paper.redirect(f"{other.url}/redirect")
    paper.pages["/app.js"] = paper.Answer(SCRIPT, headers={"Content-Type": "text/javascript"})
    for number, path in enumerate(paper.publish(3)):
        paper.pages[path] = f"<html><body>{elsewhere}<script src=/app.js></script></body></html>"
        story = {"title": f"Žluťoučký {number}", "text": f"<p>{paper.prose(number)[0]}</p>"}
        paper.pages[f"/api{path}"] = json.dumps(story)
    paper.pages["/api/news/3"] = paper.Answer("", 500)

    run = crawl(paper.profile("browser = true"), delay=0.1)
    assert sorted(rows("SELECT title, text FROM articles")) == [
        (f"Žluťoučký {n}", paper.prose(n)[0]) for n in (0, 1)
    ]
    assert (run.stored, run.failed) == (2, {"a part of it failed (HTTP 500)": 1})
    assert not other.log and not paper.asked("/private") and not paper.asked("/picture")
    assert min(paper.gaps()) >= 0.1 and len(paper.asked("/app.js")) <= 2 and len(paper.asked()) == 3
    assert all(asked.headers["User-Agent"].startswith("Rubrika/") for asked in paper.log)
    with datagrams, pytest.raises(BlockingIOError):
        datagrams.recv(1)


def test_a_program_that_has_installed_twisteds_reactor_can_crawl(paper, tmp_path):
    paper.publish(2)
    script = (
        f"import rubrika, twisted.internet.reactor; print(rubrika.crawl({paper.url!r}, delay=0)[0].stored)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, timeout=300
    )
    assert (done.stdout, done.stderr) == ("2\n", "")
