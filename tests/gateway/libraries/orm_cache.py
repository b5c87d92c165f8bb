# SPDX-License-Identifier: GPL-2.0-only
"""Usage: orm_cache.py URL

django-cacheops, over a database in memory. Each job gives the queries that its reads took.
"""
import sys

import django
from django.conf import settings
from django.db import connection, models

from worker import serve

settings.configure(
    DEBUG=True, INSTALLED_APPS=["cacheops", __name__],
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}},
    CACHEOPS_REDIS=sys.argv[1], CACHEOPS={"*.*": {"ops": "all", "timeout": 86400}})
django.setup()


class Row(models.Model):
    id = models.IntegerField(primary_key=True)
    price = models.IntegerField()


with connection.schema_editor() as editor:
    editor.create_model(Row)
connection.cursor().executemany(f"INSERT INTO {Row._meta.db_table} VALUES (%s, 1)",
                                [[i] for i in range(200)])


def queries_of(rows, expected_id):
    before = len(connection.queries_log)
    assert [row.id for row in rows] == [expected_id]
    return len(connection.queries_log) - before


serve(look_up=lambda count: [queries_of(Row.objects.filter(id=i), i) for i in range(count)],
      list_pages=lambda count: [queries_of(Row.objects.order_by("id")[i:i + 1], i)
                                for i in range(count)],
      save=lambda i: Row(id=i, price=2).save())
