# SPDX-License-Identifier: GPL-2.0-only
KVCTL_PTY := $(B)/tests/kvctl/pty

$(KVCTL_PTY): $(B)/obj/tests/kvctl/pty.o
	$(LINK)

TEST_PROGRAMS += $(KVCTL_PTY)

SUITES += kvctl kvctl-host
kvctl-host.run := tests/kvctl/host
kvctl-host.kernels := host

kvctl.run := $(call not_run_by,kvctl-host,$(call scripts_in,tests/kvctl,lib.sh %.dump))
kvctl.files := tests/kvctl $(KVCTL_PTY) /usr/lib/locale/C.utf8 \
	/lib/terminfo/v/vt100 docs/install.md
kvctl.options := $(addprefix --program ,bash setfacl setpriv redis-server redis-cli) --timeout 900
