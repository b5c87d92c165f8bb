# SPDX-License-Identifier: GPL-2.0-only
KVCTL_HELPERS := $(patsubst %.c,$(B)/%,$(wildcard tests/kvctl/*.c))

$(KVCTL_HELPERS): $(B)/%: $(B)/obj/%.o $(B)/lib/libkvcache.a
	$(LINK)

TEST_PROGRAMS += $(KVCTL_HELPERS)

SUITES += kvctl kvctl-cluster kvctl-host kvctl-limits
SLOW_SUITES += kvctl-cluster
kvctl-host.run := tests/kvctl/host
kvctl-host.kernels := host

kvctl-limits.run := tests/kvctl/limits
kvctl-limits.kernels := 6.1
kvctl-limits.files := tests/kvctl
kvctl-limits.options := $(addprefix --program ,bash redis-server redis-cli) --timeout 900

kvctl-cluster.run := tests/kvctl/cluster
kvctl-cluster.files := $(kvctl-limits.files)
kvctl-cluster.options := $(kvctl-limits.options)

kvctl.run := $(call not_run_by,kvctl-cluster kvctl-host kvctl-limits, \
	$(call scripts_in,tests/kvctl,lib.sh %.dump))
kvctl.files := tests/kvctl $(KVCTL_HELPERS) /usr/lib/locale/C.utf8 \
	$(wildcard /lib/terminfo/v/vt100 /usr/share/terminfo/v/vt100) docs/install.md packaging/across-reboot
kvctl.options := $(addprefix --program ,bash setfacl setpriv redis-server redis-cli) --timeout 900
