# SPDX-License-Identifier: MIT
# The binding for Python. It is built as a wheel, and installed by unpacking that.

PYTHON ?= /usr/bin/python3
PYTHON_PACKAGE := $(B)/python/package
PYTHON_SOURCES := $(addprefix userspace/python/,pyproject.toml setup.py) $(wildcard \
	userspace/python/src/*.[ch] userspace/python/kvcache/*.* userspace/libkvcache/*.[ch] uapi/*.h)

python_says = $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.$1)')

# Debian's Python has folders of its own under /usr and /usr/local.
python_lib = $(PREFIX)/lib/python$(call python_says,get_python_version())
PYTHONDIR ?= $(strip $(if $(filter /usr,$(PREFIX)),/usr/lib/python3/dist-packages, \
	$(python_lib)/$(if $(filter /usr/local,$(PREFIX)),dist,site)-packages))

# $(call build_python_package,PYTHON): makes $@, a folder for that interpreter's PYTHONPATH.
define build_python_package
	rm -rf $@ $@.wheel && mkdir -p $@.wheel
	cd userspace/python && CC='$(CC)' CFLAGS='$(CFLAGS) -Wextra' CPPFLAGS='$(CPPFLAGS)' \
		LDFLAGS='$(LDFLAGS)' PYTHONDONTWRITEBYTECODE= $1 -W ignore -c \
		'from setuptools.build_meta import build_wheel; build_wheel("$(abspath $@.wheel)")' \
		>$(abspath $@.log)
	$1 -m zipfile -e $@.wheel/*.whl $@
endef

$(PYTHON_PACKAGE): $(PYTHON_SOURCES)
	$(call build_python_package,$(PYTHON))

python-binding: $(PYTHON_PACKAGE)

install-python: $(PYTHON_PACKAGE)
	find $< -type f ! -name '*.pyc' -printf '%P\n' | \
		xargs -I {} $(INSTALLED) file 644 $</{} '$(PYTHONDIR)/{}'

# The stub must say what the extension module does.
lint-python-binding: $(PYTHON_PACKAGE)
	cd $< && PYTHONPATH=. $(PYTHON) -B -m mypy.stubtest --concise \
		--mypy-config-file $(CURDIR)/userspace/python/mypy.ini kvcache._kvcache

$(B)/lint/userspace/python/%.tidy: LINT_CFLAGS += -isystem $(call python_says,get_path("include"))
# DEFINE_METHOD makes a whole function.
allow.userspace/python/src/binding.h := MACRO_WITH_FLOW_CONTROL
# Python takes the names of parameters as "char *".
allow.userspace/python/src/handle.c := STATIC_CONST_CHAR_ARRAY
