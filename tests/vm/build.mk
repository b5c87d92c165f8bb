# SPDX-License-Identifier: GPL-2.0-only
# Every script that boots a guest needs this program. See clock_args in common.sh.

$(B)/tests/tsc_khz: $(B)/obj/tests/vm/tsc_khz.o
	$(LINK)
