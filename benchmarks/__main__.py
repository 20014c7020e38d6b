"""Runs the named benchmarks, else all of them, one at a time. That takes over an hour on two cores."""

import subprocess
import sys

from benchmarks.measure import CORPORA

ALL = (
    *("label_quality", "label_speed", "label_memory", "doubt", "schemes"),
    *("clusters", "papers_nb", "papers_tr"),
    *("extraction", "site_software", "crawl_speed", "many_sites", "wordpress_requests", "warc_speed"),
    *("duplicates", "personal_data", "export_speed", "perplexity", "language_models", "queries", "scale"),
)

if __name__ == "__main__":
    if not CORPORA.is_dir():
        sys.exit(f"The corpora are not at {CORPORA}; set RUBRIKA_SHARED (see docs/benchmarks.md).")
    names = sys.argv[1:] or ALL
    failed = [name for name in names if subprocess.call([sys.executable, "-m", f"benchmarks.{name}"])]
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
