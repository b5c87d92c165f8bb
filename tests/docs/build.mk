# SPDX-License-Identifier: GPL-2.0-only
SUITES += docs docs-lease
docs.run := 'tests/docs/examples.py $(wildcard README.md CHANGELOG.md docs/*.md)'
docs.kernels := host

# The manual's example of a lease, with a page that is longer than its buffer.
$(B)/tests/docs/long-page: docs/library.md $(B)/lib/libkvcache.a
	@mkdir -p $(@D)
	sed -n '/^## Filling a key once/,/^```$$/p' $< | \
		sed '1,/^```c$$/d; $$d; s/Costly to render/'"$$(printf %0300d 0)"/ | \
		$(CC) -w -Iuserspace/libkvcache -o $@ -xc - -xnone $(word 2,$^)

docs-lease.run := 'tests/docs/lease $(B)/tests/docs/long-page'
docs-lease.files := $(B)/tests/docs/long-page

# The manual's example of calling the library through ctypes.
$(B)/tests/docs/ffi.py: docs/library.md
	@mkdir -p $(@D)
	sed -n '/^```python$$/,/^```$$/p' $< | sed '1d; $$d' >$@

SUITES += docs-ffi
docs-ffi.run := 'tests/docs/ffi $(B)/tests/docs/ffi.py'
docs-ffi.files := $(B)/tests/docs/ffi.py $(B)/lib/libkvcache.so.1 /usr/bin/python3 \
	$(wildcard $(addprefix /usr/lib/python3.*/,os.py stat.py struct.py types.py ctypes encodings lib-dynload/_ctypes.*))
