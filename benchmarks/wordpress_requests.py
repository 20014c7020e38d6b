"""Requests that a crawl of real WordPress takes through its API: python -m benchmarks.wordpress_requests."""

import argparse
import tempfile
import time
from pathlib import Path

import rubrika
from benchmarks.measure import report
from tests.sites.posts import invented_posts
from tests.sites.wordpress import WordPress

# WordPress's own functions would take minutes for so many posts.
_FILL = """
global $wpdb;
$term = fn($name, $kind) => wp_insert_term($name, $kind)['term_taxonomy_id'];
$wpdb->query('START TRANSACTION');
$categories = array_map(fn($n) => $term("rubrika $n", 'category'), range(0, 11));
$tags = array_map(fn($n) => $term("heslo $n", 'post_tag'), range(0, intdiv(count($in), 5) - 1));
foreach ($in as $n => [$title, $html, $date]) {
    $wpdb->insert($wpdb->posts, [
        'post_author' => 1, 'post_title' => $title, 'post_name' => "zprava-$n", 'post_content' => $html,
        'post_date' => $date, 'post_date_gmt' => $date, 'post_modified' => $date,
        'post_modified_gmt' => $date, 'post_password' => $n % 100 == 50 ? 'x' : '',
    ]);
    $id = $wpdb->insert_id;
    foreach ([$categories[$n % 12], $tags[$n % count($tags)]] as $own) {
        $wpdb->insert($wpdb->term_relationships, ['object_id' => $id, 'term_taxonomy_id' => $own]);
    }
}
wp_update_term_count_now($categories, 'category');
wp_update_term_count_now($tags, 'post_tag');
$wpdb->query('COMMIT');
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--posts", type=int, default=10_000)
    count = parser.parse_args().posts
    posts = [
        (p.title, p.html, f"{2015 + n * 10 // count}-03-01 12:00:00")
        for n, p in enumerate(invented_posts("cs", count))
    ]
    rows = []
    with WordPress("cs") as site, tempfile.TemporaryDirectory() as folder:

        def crawl(name: str) -> None:
            site.take_requests()
            [run] = rubrika.crawl(site.url, delay=0, db=Path(folder) / "store.db")
            paths = site.take_requests()
            rows.append((name, f"{run.stored:,}", len(paths), sum("wp-json" in path for path in paths)))

        site.php(_FILL, posts)
        crawl("the first run")
        crawl("a night without changes")
        time.sleep(1)
        site.publish(invented_posts("cs", 20, seed=1))
        crawl("a night with 20 new posts")
    report(f"WordPress, {count:,} posts", ["", "articles stored", "requests", "of those, to the API"], rows)


if __name__ == "__main__":
    main()
