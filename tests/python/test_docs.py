# SPDX-License-Identifier: GPL-2.0-only
"""The examples and the table of calls in docs/python.md."""

import re
import runpy
import tempfile
from pathlib import Path

from django.core.cache import CacheHandler

from kvcache import Cache
from support import CacheTest, kvctl

PAGE = Path("docs/python.md").read_text()


class Docs(CacheTest):
    def run_example(self, text):
        with tempfile.NamedTemporaryFile("w", suffix=".py") as file:
            file.write(text)
            file.flush()
            settings = runpy.run_path(file.name).get("CACHES")
        if settings:
            cache = CacheHandler(settings)["default"]
            cache.set("k", ["v"])
            with Cache(settings["default"].get("LOCATION")) as device:
                self.assertIn("django::1:k", device)

    def test_the_examples_run(self):
        kvctl(*re.search(r"sudo kvctl (create .*)", PAGE)[1].split())
        examples = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
        self.assertTrue(examples)
        for text in examples:
            with self.subTest(text.splitlines()[0]):
                self.join(self.fork(self.run_example, text))

    def test_the_table_has_every_method(self):
        methods = [name for name in dir(Cache) if name[0] != "_" and callable(getattr(Cache, name))]
        self.assertEqual([name for name in methods if not re.search(rf"\b{name}\(", PAGE)], [])
