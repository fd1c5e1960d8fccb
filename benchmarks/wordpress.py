"""A real WordPress blog is edited between crawls, and the alerts are counted against what was done to it.

It needs Debian's wordpress, php-cli and mariadb-server, and serves the blog on loopback.
"""

import argparse
import json
import random
import shutil
import socket
import subprocess
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks.changes import labelled_sentences, report
from benchmarks.crawls import Installation
from benchmarks.workspace import workspace

_CONFIG = """<?php
define('DB_NAME', 'blog'); define('DB_USER', 'root'); define('DB_PASSWORD', '');
define('DB_HOST', 'localhost:%(socket)s'); define('DB_CHARSET', 'utf8mb4'); $table_prefix = 'wp_';
define('WP_HOME', '%(url)s'); define('WP_SITEURL', '%(url)s');
define('DISABLE_WP_CRON', true); define('WP_HTTP_BLOCK_EXTERNAL', true); error_reporting(E_ERROR);
function wp_mail() {}
require_once ABSPATH . 'wp-settings.php';
"""
# The blocks of WordPress's default sidebar. The plugin adds a clock, a counter and a notice.
_SIDEBAR = """<!-- wp:heading --><h2>Recent Posts</h2><!-- /wp:heading --><!-- wp:latest-posts /-->
<!-- wp:heading --><h2>Recent Comments</h2><!-- /wp:heading --><!-- wp:latest-comments /-->
<!-- wp:heading --><h2>Archives</h2><!-- /wp:heading --><!-- wp:archives {"showPostCounts":true} /-->"""
_PLUGIN = """<?php add_action('wp_footer', function () {
  echo '<div>' . get_option('blog_notice') . '</div><p>' . date('Y-m-d H:i:s') . '</p>';
  if ($views = is_singular() ? time() - 1e9 : 0) echo '<p>' . number_format($views) . ' views</p>';
});"""


class Blog:
    def __init__(self, folder: Path, url: str) -> None:
        self.folder, self.url = folder, url

    def php(self, code: str, *values: object, installing: bool = False) -> str:
        """The values are in `$v`."""
        start = (
            "define('WP_INSTALLING', true);" * installing
            + "require 'wp-load.php'; $v = json_decode($argv[1]);"
        )
        command = ["php", "-r", start + code, json.dumps(values)]
        return subprocess.run(command, cwd=self.folder, check=True, capture_output=True, text=True).stdout

    def post(self, *posts: tuple[str, str]) -> list[int]:
        each = (
            "['post_title' => $p[0], 'post_content' => $p[1], 'post_status' => 'publish', 'post_author' => 1"
        )
        each += ", 'post_date' => date('Y-m-d H:i:s', time() - 3600 * (count($v) - $n - 1))]"
        return [
            *map(int, self.php(f"foreach ($v as $n => $p) echo wp_insert_post({each}), ' ';", *posts).split())
        ]


@contextmanager
def running_blog(wordpress: Path, scratch: Path) -> Iterator[Blog]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    blog, database = Blog(scratch / "blog", f"http://{address}"), scratch / "mariadb.socket"
    shutil.copytree(
        wordpress, blog.folder, ignore=shutil.ignore_patterns("languages"), ignore_dangling_symlinks=True
    )
    (blog.folder / "wp-config.php").write_text(_CONFIG % {"socket": database, "url": blog.url})
    (blog.folder / "wp-content/mu-plugins").mkdir()
    (blog.folder / "wp-content/mu-plugins/extras.php").write_text(_PLUGIN)
    footer = blog.folder / "wp-content/themes/twentytwentythree/parts/footer.html"
    footer.write_text(_SIDEBAR + footer.read_text())
    own = ["--no-defaults", f"--datadir={scratch / 'mariadb'}", "--user=root"]
    subprocess.run(["mariadb-install-db", *own], check=True, capture_output=True)
    with ExitStack() as stack:
        for command in (
            ["mariadbd", *own, f"--socket={database}", "--skip-networking", "--skip-grant-tables"],
            ["php", "-d", "opcache.enable_cli=1", "-S", address, "-t", blog.folder],
        ):
            server = stack.enter_context(subprocess.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(server.terminate)
        create = ["mariadb", f"--socket={database}", "-e", "create database blog"]
        while subprocess.run(create, capture_output=True, check=False).returncode:
            time.sleep(0.5)
        install = (
            "require 'wp-admin/includes/upgrade.php'; wp_install('Blog', 'ann', 'ann@example.org', true);"
        )
        blog.php(install, installing=True)
        blog.php("$wp_rewrite->set_permalink_structure('/%postname%/'); flush_rewrite_rules();")
        yield blog


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--wordpress", type=Path, default=Path("/usr/share/wordpress"))
    parser.add_argument("--posts", type=int, default=45)
    parser.add_argument("--verbose", action="store_true")
    arguments = parser.parse_args()
    chance, counts = random.Random(1), Counter()
    sentences = [one for one in labelled_sentences("odd") if one.isascii() and "layoff" not in one.lower()]

    def post(news: str = "") -> tuple[str, str]:
        title, *body = chance.sample(sentences, 7)
        return title[:50], "".join(f"<p>{one}</p>" for one in (news, *body) if one)

    with workspace() as options, running_blog(arguments.wordpress, options.data_dir) as blog:
        ids, ours = blog.post(*(post() for _ in range(arguments.posts))), Installation(options)
        append = "wp_update_post(['ID' => $v[0], 'post_content' => get_post($v[0])->post_content . $v[1]]);"
        events = {
            "the first crawl": None,
            "nothing": None,
            "new post, layoffs": lambda: blog.post(
                ("Layoffs at the mill", post("The layoffs begin in May.")[1])
            ),
            "an edit": lambda: blog.php(append, ids[5], "<p>Correction: the fee is 25 euros.</p>"),
            "a notice on every page": lambda: blog.php(
                "update_option('blog_notice', 'We are moving house');"
            ),
        }
        ours.write(
            "blog",
            f"kind: site\nstart_urls: {blog.url}/\ndelay: 0\ndeny: ['[?]', feed, wp-(json|login|admin)]",
        )
        ours.write("keyword", "kind: watch\nsources: blog\nmatch: layoffs")
        ours.write("anything", "kind: watch\nsources: blog")
        known, texts = set(), {}
        for event, act in events.items():
            if act:
                act()
            ours.crawl("blog")
            alerts = list(ours.db.alerts.find({"same_as": None, "_id": {"$nin": list(known)}}))
            known |= {one["_id"] for one in alerts}
            before, texts = texts, {one["url"]: one["compared_text"] for one in ours.db.pages.find()}
            told, differ = (
                Counter(one["watch"] for one in alerts),
                sum(before.get(u) != t for u, t in texts.items()),
            )
            assert len(texts) > arguments.posts, "the crawl did not find the posts"
            if not before:
                continue
            print(f"{event}: alerts {dict(told)}; {differ} pages differ")
            counts.update(visits=len(texts), changes=bool(act), missed=bool(act) and not told["anything"])
            counts.update(
                {"false": max(0, told["anything"] - bool(act)), "plainly false": differ - bool(act)}
            )
            counts.update(
                missed=told["keyword"] < ("layoffs" in event),
                false=max(0, told["keyword"] - ("layoffs" in event)),
            )
            for one in alerts if arguments.verbose else ():
                print("   ", one["watch"], one["url"], repr(one["news"])[:300])
        report(counts | Counter(pages=len(texts)))


if __name__ == "__main__":
    main()
