"""Scrapy downloader middlewares. Every request passes them, and so does every redirect and retry.

They read these keys of `Request.meta`:

- `page`: the queue's page that the request is for;
- `not_front_page`: a redirect to the front page means that the address does not exist;
- `html_listing`: it is for an HTML page of links, whose scripts a browser runs as it does those of a `page`;
- `for_browser`: a page in the browser has asked for it;
- `index_query`: it asks a web archive's index, which has a slower pace;
- `dont_obey_robotstxt`, `dont_retry`, `download_maxsize`, `download_timeout` and
  `handle_httpstatus_all`: as in Scrapy.
"""
