"""Debian's WordPress on loopback, with a throwaway MariaDB and PHP's own web server."""

import getpass
import json
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from html import escape
from pathlib import Path

from tests.sites.posts import SITE_NAMES, TIMEZONES

INSTALLED = Path("/usr/share/wordpress")
CONTENT = Path("/var/lib/wordpress/wp-content")
THEMES = ("twentytwentyone", "twentytwentytwo", "twentytwentythree")

# Block themes link to further pages only where the break is a block.
_PAGE_BREAK = "<!-- wp:nextpage --><!--nextpage--><!-- /wp:nextpage -->"
_CONFIG = """<?php
$site = json_decode(file_get_contents(__DIR__ . '/../site.json'));
foreach ([
    'DB_NAME' => 'site', 'DB_USER' => 'site', 'DB_PASSWORD' => '', 'DB_CHARSET' => 'utf8mb4',
    'DB_HOST' => "localhost:$site->socket", 'WP_HOME' => $site->url, 'WP_SITEURL' => $site->url,
    'WP_HTTP_BLOCK_EXTERNAL' => true, 'DISABLE_WP_CRON' => true,
] as $name => $value) define($name, $value);
$table_prefix = 'wp_';
require ABSPATH . 'wp-settings.php';
"""
_PLUGIN = """<?php
add_filter('pre_http_request', fn() => new WP_Error('offline', 'This site makes no requests.'));
add_filter('pre_wp_mail', '__return_false');
add_filter('wp_sitemaps_enabled', fn() => (bool) get_option('with_sitemap'));
add_filter(
    'rest_authentication_errors',
    fn($error) => get_option('with_api') ? $error : new WP_Error('closed', 'Closed.', ['status' => 401])
);
"""
# What a web server's rewrite rules would do.
_ROUTER = """<?php
file_put_contents(__DIR__ . '/requests.log', $_SERVER['REQUEST_URI'] . "\\n", FILE_APPEND);
if (is_file(__DIR__ . '/www' . urldecode(strtok($_SERVER['REQUEST_URI'], '?')))) return false;
unset($_SERVER['PATH_INFO']);
$_SERVER['PHP_SELF'] = $_SERVER['SCRIPT_NAME'] = '/index.php';
require __DIR__ . '/www/index.php';
"""
_INSTALL = """
wp_install($in['name'], 'desk', 'desk@news.example', true, '', wp_generate_password(), $in['locale']);
update_option('WPLANG', $in['locale']);
update_option('timezone_string', $in['zone']);
wp_delete_post(1, true);
"""
_CONFIGURE = """
switch_theme($in['theme']);
$wp_rewrite->set_permalink_structure($in['permalinks']);
delete_option('rewrite_rules');
update_option('with_sitemap', (int) $in['sitemap']);
update_option('with_api', (int) $in['api']);
"""
_PUBLISH = """
wp_set_current_user(1);
foreach ($in as $post) {
    $post['post_category'] = array_map('wp_create_category', $post['categories']);
    if ($post['caption']) {
        $image = wp_insert_attachment([
            'post_title' => 'photo', 'post_excerpt' => $post['caption'], 'post_mime_type' => 'image/png',
        ], 'photo.png');
        $link = get_attachment_link($image);
        $post['post_content'] = "<figure class='wp-block-image'><a href='$link'><img src='/photo.png'></a>"
            . "<figcaption>{$post['caption']}</figcaption></figure>\\n\\n{$post['post_content']}";
    }
    $out[] = $id = ($post['ID'] ? 'wp_update_post' : 'wp_insert_post')(wp_slash($post));
    foreach ($post['ID'] ? [] : $post['comments'] as $text) {
        wp_insert_comment(['comment_post_ID' => $id, 'comment_author' => 'Ann', 'comment_content' => $text]);
    }
}
"""


def is_installed():
    programs = map(shutil.which, ("php", "mariadbd"))
    return all(programs) and all((CONTENT / "themes" / theme).is_dir() for theme in THEMES)


class WordPress:
    """A context manager. The site starts without posts, and as `configure` sets it by default."""

    def __init__(self, language):
        self.language, self.posts = language, []
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._address = free.getsockname()
        self.url = f"http://127.0.0.1:{self._address[1]}"

    def __enter__(self):
        with ExitStack() as self._stack:
            self.folder = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="rubrika-wp-")))
            self._copy_files()
            self._start_database()
            locale, zone = {"cs": "cs_CZ"}.get(self.language, self.language), TIMEZONES[self.language]
            site = {"name": SITE_NAMES[self.language], "locale": locale, "zone": zone}
            self.php(_INSTALL, site, before="define('WP_INSTALLING', true);")
            self.configure()
            host = self.url.removeprefix("http://")
            self._start("php", "-d", "display_errors=0", "-S", host, "-t", "www", "router.php")
            _wait_for(socket.AF_INET, self._address)
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def configure(self, theme=THEMES[0], permalinks="/%year%/%monthnum%/%postname%/", sitemap=True, api=True):
        """Empty `permalinks` give addresses such as /?p=12."""
        self.php(_CONFIGURE, {"theme": theme, "permalinks": permalinks, "sitemap": sitemap, "api": api})
        self._locate_posts()

    def publish(self, posts):
        """Adds the posts and sets their `id` and `url`. One that has an id is edited."""
        self.posts += [post for post in posts if not post.id]
        for post, id_ in zip(posts, self.php(_PUBLISH, list(map(_fields, posts))), strict=True):
            post.id = id_
        self._locate_posts()

    def take_requests(self):
        """The paths that were asked for since the last call."""
        log = self.folder / "requests.log"
        paths = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return paths

    def php(self, code, given=None, before=""):
        """Runs code inside WordPress, with `given` as `$in`, and returns its `$out`."""
        script = (
            f"{before} $_SERVER['HTTP_HOST'] = '127.0.0.1'; require 'www/wp-load.php';"
            "require_once 'www/wp-admin/includes/upgrade.php';"
            f"$in = json_decode(stream_get_contents(STDIN), true); $out = []; {code}; echo json_encode($out);"
        )
        command = ["php", "-d", "display_errors=stderr", "-r", script]
        done = subprocess.run(command, input=json.dumps(given).encode(), cwd=self.folder, capture_output=True)
        assert not done.returncode, done.stderr.decode()[-2000:]
        return json.loads(done.stdout)

    def _locate_posts(self):
        urls = self.php("$out = array_map('get_permalink', $in)", [post.id for post in self.posts])
        for post, url in zip(self.posts, urls, strict=True):
            post.url = url

    def _copy_files(self):
        www = self.folder / "www"
        (www / "wp-content" / "mu-plugins").mkdir(parents=True)
        # PHP finds a file's neighbours by its real path, so the links that Debian uses are followed.
        unused = shutil.ignore_patterns("wp-config.php", ".htaccess", "js", "*.po", "plugins")
        for source, target in (INSTALLED, www), (CONTENT, www / "wp-content"):
            shutil.copytree(source, target, ignore=unused, dirs_exist_ok=True)
        site = {"url": self.url, "socket": str(self.folder / "db.sock")}
        (self.folder / "site.json").write_text(json.dumps(site))
        (self.folder / "router.php").write_text(_ROUTER)
        (www / "wp-config.php").write_text(_CONFIG)
        (www / "wp-content" / "mu-plugins" / "test-site.php").write_text(_PLUGIN)

    def _start_database(self):
        data, address = self.folder / "db", str(self.folder / "db.sock")
        (data / "site").mkdir(parents=True)
        self._start(
            *("mariadbd", "--no-defaults", f"--datadir={data}", f"--socket={address}"),
            *(f"--user={getpass.getuser()}", "--skip-networking", "--skip-grant-tables"),
            *("--character-set-server=utf8mb4", "--innodb-flush-log-at-trx-commit=0"),
        )
        _wait_for(socket.AF_UNIX, address)

    def _start(self, *command):
        quiet = subprocess.DEVNULL
        process = subprocess.Popen(command, cwd=self.folder, stdin=quiet, stdout=quiet, stderr=quiet)
        self._stack.callback(process.wait)
        self._stack.callback(process.terminate)


def _fields(post):
    blocks = [f"<p>{escape(paragraph, quote=False)}</p>" for paragraph in post.paragraphs]
    for page in range(post.pages - 1, 0, -1):
        blocks.insert(len(post.paragraphs) * page // post.pages, _PAGE_BREAK)
    return {
        "ID": post.id,
        "post_title": post.title,
        "post_content": "\n\n".join(blocks),
        "post_status": "publish",
        "post_date": f"{post.published:%Y-%m-%d %H:%M:%S}",
        "post_password": post.password,
        "tags_input": post.tags,
        "categories": post.categories,
        "comments": post.comments,
        "caption": post.caption,
    }


def _wait_for(family, address):
    for _ in range(600):
        with socket.socket(family) as probe:
            if not probe.connect_ex(address):
                return
        time.sleep(0.1)
    raise TimeoutError(f"nothing listens at {address}")
