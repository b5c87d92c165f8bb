# SPDX-License-Identifier: MIT
# What config.m4 adds to the Makefile that ./configure writes.

.PHONY: install-classes
install: install-classes
install-classes:
	@echo "Installing classes:               $(INSTALL_ROOT)$(PHP_CLASS_DIR)/KVCache/"
	@$(mkinstalldirs) "$(INSTALL_ROOT)$(PHP_CLASS_DIR)/KVCache"
	@$(INSTALL_DATA) $(srcdir)/KVCache/*.php "$(INSTALL_ROOT)$(PHP_CLASS_DIR)/KVCache/"
