# SPDX-License-Identifier: MIT
# The npm package. Only the targets below run Node.

NODE ?= node
NODE_PACKAGE := $(B)/node-binding/kvcache
NODE_ADDON := $(NODE_PACKAGE)/build/kvcache.node
NODE_FILES := $(patsubst userspace/node/%,%,$(wildcard \
	$(addprefix userspace/node/,package.json lib/*.js types/*.d.ts)))
NODE_C_SOURCES := $(wildcard userspace/node/src/*.[ch] userspace/libkvcache/*.[ch]) uapi/kvcache.h

# Debian's node searches a folder under /usr, and none under any other prefix. There, the package
# goes where "npm install --global" would put it.
NODE_DEBIAN_FOLDER = $(shell $(CC) -print-multiarch)/nodejs
NODEDIR ?= $(PREFIX)/lib/$(if $(filter /usr,$(PREFIX)),$(NODE_DEBIAN_FOLDER),node_modules)

node-binding: $(NODE_ADDON) $(NODE_FILES:%=$(NODE_PACKAGE)/%)

# The same script as "npm install" runs. It reads its flags from the environment.
$(NODE_ADDON): export CC := $(CC)
$(NODE_ADDON): export CFLAGS := $(CFLAGS)
$(NODE_ADDON): export CPPFLAGS := $(CPPFLAGS) $(WARNINGS)
$(NODE_ADDON): export LDFLAGS := $(LDFLAGS)
$(NODE_ADDON): userspace/node/scripts/compile.js $(NODE_C_SOURCES)
	$(if $(shell command -v $(NODE)),,$(error $(NODE) is missing: install nodejs and libnode-dev))
	$(NODE) $< $@

$(NODE_FILES:%=$(NODE_PACKAGE)/%): $(NODE_PACKAGE)/%: userspace/node/%
	install -Dm644 $< $@

install-node: node-binding
	$(foreach f,build/kvcache.node $(NODE_FILES), \
		$(INSTALLED) file 644 $(NODE_PACKAGE)/$f '$(NODEDIR)/kvcache/$f'$(newline))

$(B)/lint/userspace/node/%.tidy: LINT_CFLAGS += \
	-isystem $(shell $(NODE) -p 'path.resolve(process.execPath, "../../include/node")')

# tsc looks for other packages' types above the files that it checks, so it checks copies.
NODE_TSC := $(B)/tsc
NODE_TSC_PACKAGES := typescript@5.9.3 @types/node@18.19.130 @types/express-session@1.19.0 \
	express-rate-limit@8.7.6 keyv@6.2.0 keyv5@npm:keyv@5.6.0

lint-node-binding: $(NODE_TSC)/installed
	rm -rf $(NODE_TSC)/kvcache
	mkdir $(NODE_TSC)/kvcache
	cp -R $(addprefix userspace/node/,package.json tsconfig.json lib types) tests/node/types.mts \
		$(NODE_TSC)/kvcache
	$(NODE_TSC)/node_modules/.bin/tsc --project $(NODE_TSC)/kvcache

$(NODE_TSC)/installed: userspace/node/build.mk
	@echo 'Installing with npm into $(@D): $(NODE_TSC_PACKAGES)'
	$(NPM_INSTALL) --loglevel=error --prefix $(@D) $(NODE_TSC_PACKAGES)
	touch $@
