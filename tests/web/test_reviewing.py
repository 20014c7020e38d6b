"""Correcting labels in a real browser, with all that gets in between."""

import os
import re
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import rubrika

TOKEN = "open sesame"
NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {{}}
http {{
    access_log off;
    client_body_temp_path body; proxy_temp_path proxy;
    fastcgi_temp_path fastcgi; uwsgi_temp_path uwsgi; scgi_temp_path scgi;
    server {{
        listen 127.0.0.1:{port} ssl;
        ssl_certificate cert.pem; ssl_certificate_key key.pem;
        location / {{ proxy_pass {upstream}; proxy_set_header Host $host; }}
    }}
}}
"""
# Starts the element's animation again, and holds it at 300 ms.
REWIND = """element => {
  element.style.animation = "none", element.offsetWidth, element.style.animation = "";
  element.getAnimations().forEach(each => { each.pause(); each.currentTime = 300; });
}"""


@pytest.fixture
def page(browser):
    with browser.new_context(ignore_https_errors=True) as context:
        yield context.new_page()


@pytest.fixture
def url(serving, own_file):
    with serving(db=own_file) as address:
        yield address


@pytest.fixture
def corrected(own_file):
    return lambda: {each.article_id: each.topics for each in rubrika.corrections(db=own_file)}


@pytest.fixture
def waiting(own_file):
    return [each.article_id for each in rubrika.least_certain("news-cs", db=own_file)]


def sign_in(page, token=TOKEN):
    page.get_by_label("The token").fill(token)
    page.keyboard.press("Enter")


def start_review(page, url):
    page.goto(url + "review?source=news-cs")
    page.get_by_role("link", name="Start reviewing").click()


def shows(page, article_id):
    expect(page).to_have_url(re.compile(rf"/articles/{article_id}\?.*review="))


def test_a_review_by_keyboard_alone(page, url, corrected, waiting):
    start_review(page, url)
    expect(page.locator(".story p")).to_have_text("hokej déšť")
    expect(page.get_by_role("checkbox").first).to_be_focused()
    for box in page.get_by_role("checkbox").all():
        if box.is_checked() != (box.get_attribute("value") == "počasí"):
            page.keyboard.press("Space")
        page.keyboard.press("Tab")
    page.keyboard.type("zima\n")
    expect(page.get_by_role("status")).to_have_text("Saved the topics of article 81.")
    assert corrected() == {81: ["počasí", "zima"]}
    expect(page.get_by_role("checkbox", name="zima")).not_to_be_checked()
    # Playwright's own Alt+N carries no character, and an access key needs one.
    alt_n = {"type": "keyDown", "modifiers": 1, "text": "n", "unmodifiedText": "n"}
    page.context.new_cdp_session(page).send("Input.dispatchKeyEvent", alt_n)
    shows(page, waiting[2])

    page.get_by_role("link", name="Corrections").click()
    expect(page.locator(".results .chip")).to_have_text(["počasí", "zima"])


def test_a_double_click_saves_one_article(page, url, corrected, waiting):
    start_review(page, url)
    page.get_by_role("link", name="Skip", exact=True).click()
    page.get_by_role("button", name="Save and go on").click()
    shows(page, waiting[2])
    expect(page.locator(".actions")).to_have_class(re.compile("settling"))
    # The second click, with the clock held at 300 ms.
    page.locator(".actions").evaluate(REWIND)
    box = page.get_by_role("button", name="Save and go on").bounding_box()
    page.mouse.click(box["x"] + 9, box["y"] + 9)
    page.get_by_role("link", name="Corrections").click()
    assert list(corrected()) == [waiting[1]]


def test_going_back_skipping_and_withdrawing_jump_no_article(page, url, corrected, waiting):
    start_review(page, url)
    page.get_by_role("checkbox", name="počasí").check()
    page.get_by_role("button", name="Save and go on").click()
    shows(page, waiting[1])
    page.go_back()
    page.get_by_role("button", name="Withdraw").click()
    shows(page, waiting[0])
    assert corrected() == {}
    page.get_by_role("link", name="Skip", exact=True).click()
    shows(page, waiting[1])


def test_an_older_form_does_not_overwrite_a_newer_correction(page, url, corrected, own_file):
    page.goto(url + "articles/1")
    rubrika.correct(1, "hokej", db=own_file)
    page.get_by_role("checkbox", name="počasí").check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("now has the topics hokej")
    assert corrected() == {1: ["hokej"]}
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("status")).to_contain_text("Saved")
    assert corrected() == {1: ["sport", "počasí"]}


@pytest.mark.parametrize("token", [TOKEN, "a new token"])
def test_a_correction_outlasts_a_restart(page, serving, own_file, corrected, token):
    with serving(token=TOKEN, db=own_file) as url:
        page.goto(url + "articles/1")
        sign_in(page)
        page.get_by_label("Another topic").fill("hokej")
    with serving("--port", str(urlsplit(url).port), token=token, db=own_file):
        page.keyboard.press("Enter")
        if token != TOKEN:
            sign_in(page, "a slip")
            expect(page.get_by_role("alert")).to_be_visible()
            sign_in(page, token)
        expect(page.get_by_role("status")).to_contain_text("Saved")
    assert corrected() == {1: ["sport", "hokej"]}


def test_two_servers_on_one_host_keep_their_visitors(page, serving):
    with serving(token=TOKEN) as one, serving(token="another") as other:
        for url, token in ((one, TOKEN), (other, "another")):
            page.goto(url + "login")
            sign_in(page, token)
            expect(page.locator("h1")).to_have_text("Topics")
        for url in (one + "login", other):
            page.goto(url)
            expect(page.locator("h1")).to_have_text("Topics")


@contextmanager
def tls_proxy(upstream, folder):
    if not (nginx := shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("nginx is not installed")
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=localhost"
    subprocess.run(certify.split(), cwd=folder, check=True, capture_output=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (folder / "nginx.conf").write_text(NGINX.format(port=port, upstream=upstream))
    with subprocess.Popen([nginx, "-p", folder, "-c", folder / "nginx.conf"]) as proxy:
        try:
            while proxy.poll() is None and not (folder / "nginx.pid").exists():
                time.sleep(0.05)
            yield f"https://127.0.0.1:{port}/"
        finally:
            proxy.terminate()


def test_signing_in_searching_and_correcting_behind_a_tls_proxy(page, serving, own_file, corrected, tmp_path):
    with serving(token=TOKEN, db=own_file) as upstream, tls_proxy(upstream, tmp_path) as url:
        page.goto(url + "search?q=المباراة")
        sign_in(page)
        expect(page.locator("mark").first).to_have_text("مباراة")
        page.locator(".results h2 a").first.click()
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_role("status")).to_contain_text("Saved")
        assert page.url.startswith(url) and list(corrected().values()) == [["رياضة"]]
        assert [cookie["secure"] for cookie in page.context.cookies()] == [True]
