# SPDX-License-Identifier: GPL-2.0-only
# The guests get two Pythons: Debian's with Debian's frameworks, and conda-forge's with recent ones.

PYTHON_DEBIAN := $(B)/tests/python/debian
PYTHON_RECENT := $(B)/tests/python/recent
PYTHON_RECENT_PACKAGE := $(B)/tests/python/recent-package
CONDA_PYTHON := $(KVCACHE_CACHE)/python-libraries/bin/python3
PYTHON_FRAMEWORKS := asgiref blinker cachelib click deprecated django flask flask_caching \
	itsdangerous jinja2 limits markupsafe packaging sqlparse typing_extensions werkzeug wrapt

$(PYTHON_DEBIAN): tests/python/stage.py tests/python/build.mk
	$(PYTHON) -B $< $@ $(PYTHON_FRAMEWORKS) async_timeout django_redis gevent \
		greenlet gunicorn pkg_resources pytz redis zope.event zope.interface

$(PYTHON_RECENT): tests/python/stage.py tests/python/build.mk
	$(CONDA_PYTHON) -B $< $@ $(PYTHON_FRAMEWORKS) flask_limiter ordered_set

$(PYTHON_RECENT_PACKAGE): $(PYTHON_SOURCES)
	$(call build_python_package,$(CONDA_PYTHON))

PYTHON_TESTS := $(sort $(basename $(notdir $(wildcard tests/python/test_*.py))))

# Freed memory is overwritten, so that a use of it shows.
PYTHON_POISON := --env PYTHONMALLOC=debug --env MALLOC_PERTURB_=165

BINDING_SUITES += python python-recent python-install
python.setup := python
python.run := 'python3 tests/python/run.py $(PYTHON_TESTS)'
python.files := $(PYTHON_DEBIAN) $(PYTHON_PACKAGE) tests/python docs/python.md /usr/share/zoneinfo
python.options = --program $(PYTHON_DEBIAN)/bin/python3 --timeout 600 \
	--env PYTHONPATH=$(abspath $(PYTHON_PACKAGE)) $(PYTHON_POISON)

python-recent.setup := python libraries
python-recent.run := 'python3 tests/python/run.py \
	$(addprefix test_,asyncio cache django flask limits memoize)'
python-recent.files := $(PYTHON_RECENT) $(PYTHON_RECENT_PACKAGE) tests/python
python-recent.options = --program $(PYTHON_RECENT)/bin/python3 --timeout 600 \
	--env PYTHONPATH=$(abspath $(PYTHON_RECENT_PACKAGE))

python-install.setup := python
python-install.kernels := host
python-install.files := $(PYTHON_DEBIAN)
python-install.run := 'tests/python/install $(VERSION) $(PYTHON_DEBIAN)'

bench-client-python: setup-python
	@scripts/setup test
	@$(MAKE) -s $(PYTHON_DEBIAN) $(PYTHON_PACKAGE)
