import asyncio
import gzip
import ssl
import time
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from hypothesis import example, given
from hypothesis import strategies as st

from rubrika.crawler.extract import MAX_PAGE_BYTES
from rubrika.crawler.fetch.download import GuardedResolver
from rubrika.crawler.fetch.errors import FetchError
from rubrika.crawler.hosts import is_public
from rubrika.crawler.profile import Profile
from rubrika.crawler.settings import MAX_REDIRECTS
from rubrika.crawler.site import Site


def test_no_sitemap_feed_or_redirect_leads_to_another_host_or_a_file(paper, new_paper, crawl, tmp_path):
    other = new_paper()
    [elsewhere] = [other.url + path for path in other.publish()]
    secret = tmp_path / "secret.html"
    secret.write_text(paper.article("secret"))
    paper.publish()
    paper.listed += [elsewhere, secret.as_uri(), "/away", "/to-file"]
    paper.pages |= {"/away": paper.redirect(elsewhere), "/to-file": paper.redirect(secret.as_uri())}
    paper.robots(f"Sitemap: {other.url}/sitemap.xml\nSitemap: {paper.url}/index.xml")
    paper.pages["/index.xml"] = paper.sitemap([f"{other.url}/sitemap.xml"], "sitemap")
    paper.pages["/"] = f"<link rel=alternate type=application/rss+xml href={other.url}/feed>"
    run = crawl(paper.url)
    assert (run.stored, run.rejected["leads off the site"], other.log) == (1, 2, [])


def test_no_link_leads_to_another_host(paper, new_paper, crawl):
    other = new_paper()
    away = [other.url + path for path in other.publish(2)]
    del paper.pages["/sitemap.xml"]
    paper.pages["/"] = paper.links([*away, *paper.publish(extra=paper.links(away))])
    assert (crawl(paper.url).stored, other.log) == (1, [])


def test_robots_txt_that_redirects_elsewhere_names_the_host(paper, new_paper, crawl):
    other = new_paper()
    paper.pages["/robots.txt"] = paper.redirect(f"{other.url}/robots.txt")
    assert other.url.removeprefix("http://") in crawl(paper.url, fails=True).error
    assert not other.log


def test_a_host_that_the_profile_names_is_crawled_under_its_own_robots_txt(paper, new_paper, crawl, rows):
    other = new_paper()
    other.robots("User-agent: *\nDisallow: /news/2")
    other.publish(2)
    other.pages["/news/1"] = other.article("of the other host")
    paper.publish()
    paper.listed += [other.url + path for path in other.listed]
    crawl(paper.profile(f'hosts = ["{other.url.removeprefix("http://")}"]'))
    assert sorted(rows("SELECT title FROM articles")) == ["Story 1", "Story of the other host"]


@pytest.mark.parametrize("folder", ["", "/copy"])
def test_a_mirror_is_all_that_is_contacted(paper, new_paper, crawl, folder):
    mirror = new_paper()
    mirror.publish(3)
    mirror.pages["/robots.txt"] = f"Sitemap: {paper.url}/sitemap.xml"
    mirror.pages["/sitemap.xml"] = mirror.sitemap(
        [f"{paper.url}/news/1", f"{folder}/news/2", f"{folder}/old"]
    )
    mirror.pages["/old"] = mirror.redirect(f"{paper.url}/news/3")
    mirror.pages |= {folder + path: page for path, page in mirror.pages.items()}
    assert (crawl(paper.profile(), base_url=mirror.url + folder).stored, paper.log) == (3, [])


@pytest.mark.parametrize(
    ("url", "belongs"),
    [
        ("https://news.example/a", True),
        ("http://WWW.News.Example.:80/a", True),
        ("https://old.news.example/a", True),
        ("https://news.example:8443/a", False),
        ("https://shop.news.example/a", False),
        ("https://news.example.other.example/a", False),
        ("https://news.example@other.example/a", False),
        ("https://other.example\\@news.example/a", False),
        ("ftp://news.example/a", False),
        ("https://[news.example/a", False),
    ],
)
def test_which_addresses_belong_to_a_site(url, belongs):
    site = Site(Profile(url="https://news.example/", hosts=("old.news.example",)))
    assert bool(site.own(url)) == site.may_contact(url) == belongs


@given(
    st.sampled_from(["", "https://news.example", "http://www.news.example/", "https://"]),
    st.text(max_size=30),
)
@example("https://news.example", "/\0\ud800")
def test_an_own_address_is_plain_and_on_the_site(start, rest):
    site = Site(Profile(url="https://news.example/"))
    if own := site.own(start + rest):
        assert site.may_contact(own) and own.isascii() and own.isprintable() and site.key(own).startswith("/")


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.1.2.3",
        "169.254.0.1",
        "100.64.0.1",
        "0.0.0.0",
        "224.0.0.1",
        "::1",
        "fe80::1%eth0",
        "fd00::1",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "2002:a00:1::",
    ],
)
def test_private_addresses(address):
    assert not is_public(address)


def test_only_a_name_that_the_user_gave_and_that_never_was_public_may_be_private():
    public, private = {"host": "93.184.216.34"}, {"host": "10.0.0.1"}

    async def judge():
        resolver = GuardedResolver(["intranet", "news.example"])
        assert resolver.allowed("intranet", [private]) == [private]
        assert resolver.allowed("www.news.example", [private, public]) == [public]
        assert resolver.allowed("news.example", [public]) == [public]
        with pytest.raises(FetchError, match="private"):
            resolver.allowed("news.example", [private])

    asyncio.run(judge())


def test_a_name_that_the_user_did_not_give_is_not_connected_to_on_loopback(paper, crawl, monkeypatch):
    paper.publish()
    url = paper.url.replace("127.0.0.1", "localhost")
    profile = paper.profile()
    profile.write_text(profile.read_text().replace(paper.url, url))
    monkeypatch.setattr("rubrika.crawler.profile.BUILT_IN", profile.parent)
    assert "private address" in crawl("post", fails=True).error
    assert not paper.log
    assert crawl("post", base_url=paper.url).stored == 1


def test_certificates_are_checked(new_paper, cli, tmp_path, monkeypatch):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=post")
    now, pem = datetime.now(UTC), serialization.Encoding.PEM
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
        .sign(key, hashes.SHA256())
    )
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (tmp_path / "post.pem").write_bytes(certificate.public_bytes(pem) + private)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "post.pem")
    paper = new_paper(tls=tls)
    paper.publish()
    assert "certificate" in cli("crawl", paper.url, "--delay", 0, status=1).stderr
    assert not paper.log
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "post.pem"))
    assert "stored 1 " in cli("crawl", paper.url, "--delay", 0).stdout


def test_size_inflated_size_redirects_and_time_are_capped(paper, crawl, monkeypatch):
    def drip():
        for _ in range(200):
            yield b" "
            time.sleep(0.05)

    monkeypatch.setattr("rubrika.crawler.fetch.download.PAGE_SECONDS", 2)
    monkeypatch.setattr("rubrika.crawler.middlewares.retry.TRIES", 1)
    paper.publish()
    paper.pages |= {
        "/declared": paper.Answer("x", headers={"Content-Length": MAX_PAGE_BYTES + 1}),
        "/endless": lambda _: paper.Answer(b" " * 2**20 for _ in range(100)),
        "/bomb": paper.Answer(
            gzip.compress(b" " * 4 * MAX_PAGE_BYTES, 1), headers={"Content-Encoding": "gzip"}
        ),
        "/loop": paper.redirect("/loop"),
        "/slow": lambda _: paper.Answer(drip()),
    }
    paper.listed += ["/declared", "/endless", "/bomb", "/loop", "/slow"]
    run = crawl(paper.profile())
    assert (run.stored, run.rejected) == (1, {"larger than 16 MB": 3})
    assert run.failed == {"too many redirects": 1, "took too long": 1}
    assert len(paper.asked("/loop")) == MAX_REDIRECTS + 1


def test_odd_headers_cost_no_page(paper, crawl):
    [path] = paper.publish()
    odd = {"ETag": "\xff\xfe", "Content-Security-Policy": "a" * 20_000}
    paper.pages[path] = paper.Answer(paper.pages[path], headers=odd)
    paper.pages["/bad"] = paper.redirect("http://[")
    paper.pages["/garbled"] = paper.Answer("not gzip", headers={"Content-Encoding": "gzip"})
    paper.listed += ["/bad", "/garbled"]
    run = crawl(paper.profile())
    assert (run.stored, (run.rejected + run.failed).total()) == (1, 2)
