// SPDX-License-Identifier: MIT
/* The extension's life: its settings, and the start and end of a process and of a request. */
#include "extension.h"

#include <ext/standard/info.h>

/* The module counts a lease's times in 32 bits of milliseconds. */
#define SECONDS_MAX	(UINT32_MAX / MS_PER_S)

ZEND_DECLARE_MODULE_GLOBALS(kvcache)

static ZEND_INI_MH(on_update_copies)
{
	zend_long bytes = zend_ini_parse_quantity_warn(new_value, entry->name);

	if (bytes && bytes < KVCACHE_COPIES_MIN) {
		zend_error(E_WARNING, "kvcache.copies must be 0, or at least 64K");
		return FAILURE;
	}
	*(zend_long *)ZEND_INI_GET_ADDR() = bytes;
	return SUCCESS;
}

static ZEND_INI_MH(on_update_seconds)
{
	char *end;
	zend_long seconds = ZEND_STRTOL(ZSTR_VAL(new_value), &end, 10);

	if (*end || seconds < 1 || seconds > SECONDS_MAX) {
		zend_error(E_WARNING, "%s must be a whole number of seconds, from 1 to %u",
			   ZSTR_VAL(entry->name), SECONDS_MAX);
		return FAILURE;
	}
	*(zend_long *)ZEND_INI_GET_ADDR() = seconds;
	return SUCCESS;
}

#define SETTING(name, initial, who, on_update, field) \
	STD_PHP_INI_ENTRY(name, initial, who, on_update, field, zend_kvcache_globals, \
			  kvcache_globals)

/* The device may be any path, so neither a script nor a .user.ini may set it. */
PHP_INI_BEGIN()
	SETTING("kvcache.device", "", PHP_INI_SYSTEM, OnUpdateString, device)
	SETTING("kvcache.copies", "0", PHP_INI_SYSTEM, on_update_copies, copies_bytes)
	SETTING("kvcache.lease_time", "30", PHP_INI_ALL, on_update_seconds, lease_s)
	SETTING("kvcache.session_lock_wait", "60", PHP_INI_ALL, on_update_seconds, session_wait_s)
PHP_INI_END()

static PHP_GINIT_FUNCTION(kvcache)
{
#ifdef ZTS
	ZEND_TSRMLS_CACHE_UPDATE();
#endif
	memset(kvcache_globals, 0, sizeof(*kvcache_globals));
	caches_init(&kvcache_globals->handles);
}

static PHP_GSHUTDOWN_FUNCTION(kvcache)
{
	zend_hash_destroy(&kvcache_globals->handles);
	free(kvcache_globals->buf);
}

static PHP_MINIT_FUNCTION(kvcache)
{
	REGISTER_INI_ENTRIES();
	classes_register();
	return session_register();
}

static PHP_MSHUTDOWN_FUNCTION(kvcache)
{
	UNREGISTER_INI_ENTRIES();
	return SUCCESS;
}

/* Reads the environment now, so that a script cannot choose a path with putenv(). */
static PHP_RINIT_FUNCTION(kvcache)
{
	G(environment_device) = estrdup(kvcache_default_device());
	return SUCCESS;
}

/* This runs later than RSHUTDOWN: after the session is written, and the last destructor has run. */
static ZEND_MODULE_POST_ZEND_DEACTIVATE_D(kvcache)
{
	lease_end_all();
	buffer_trim();
	if (G(environment_device))
		efree(G(environment_device));
	G(environment_device) = NULL;
	G(default_cache) = NULL;
	G(session_lock) = NULL;
	return SUCCESS;
}

static PHP_MINFO_FUNCTION(kvcache)
{
	php_info_print_table_start();
	php_info_print_table_row(2, "Version", PHP_KVCACHE_VERSION);
	php_info_print_table_row(2, "Default cache", cache_default_path());
	php_info_print_table_end();
	DISPLAY_INI_ENTRIES();
}

static const zend_module_dep dependencies[] = {
	ZEND_MOD_REQUIRED("hash")
	ZEND_MOD_REQUIRED("session")
	ZEND_MOD_REQUIRED("spl")
	ZEND_MOD_END
};

static zend_module_entry kvcache_module_entry = {
	STANDARD_MODULE_HEADER_EX,
	NULL,
	dependencies,
	"kvcache",
	api_functions,
	PHP_MINIT(kvcache),
	PHP_MSHUTDOWN(kvcache),
	PHP_RINIT(kvcache),
	NULL,
	PHP_MINFO(kvcache),
	PHP_KVCACHE_VERSION,
	PHP_MODULE_GLOBALS(kvcache),
	PHP_GINIT(kvcache),
	PHP_GSHUTDOWN(kvcache),
	ZEND_MODULE_POST_ZEND_DEACTIVATE_N(kvcache),
	STANDARD_MODULE_PROPERTIES_EX
};

#ifdef ZTS
ZEND_TSRMLS_CACHE_DEFINE()
#endif
ZEND_GET_MODULE(kvcache)
