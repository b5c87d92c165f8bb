// SPDX-License-Identifier: MIT
/* Between JavaScript's values and C's. None of this runs any JavaScript. */
#include <stdlib.h>

#include "addon.h"

#define UTF8_CHAR_MAX	4		/* bytes */
#define REPLACEMENT	"\xef\xbf\xbd"	/* U+FFFD */

static bool is_high_surrogate(char16_t unit)
{
	return (unit & 0xfc00) == 0xd800;
}

static bool is_low_surrogate(char16_t unit)
{
	return (unit & 0xfc00) == 0xdc00;
}

/*
 * Node encodes each lone surrogate as U+FFFD, which would give distinct keys the same bytes. So
 * where the bytes have that character, this looks at the string itself.
 */
static int check_surrogates(napi_env env, napi_value string, const struct bytes *bytes)
{
	char16_t *units;
	size_t count;
	int err;

	/* memchr() is the faster, and rules out most strings. */
	if (!memchr(bytes->data, REPLACEMENT[0], bytes->len) ||
	    !memmem(bytes->data, bytes->len, REPLACEMENT, strlen(REPLACEMENT)))
		return 0;

	/* A string has no more units in UTF-16 than it has bytes in UTF-8. */
	units = calloc(bytes->len + 1, sizeof(*units));
	if (!units)
		return -ENOMEM;
	err = error_of(napi_get_value_string_utf16(env, string, units, bytes->len + 1, &count));
	for (size_t i = 0; !err && i <= count; i++) {
		if (is_low_surrogate(units[i]) != (i && is_high_surrogate(units[i - 1])))
			err = ERROR_SURROGATE;
	}
	free(units);
	return err;
}

static int read_long_string(napi_env env, napi_value string, struct bytes *bytes)
{
	size_t len;

	if (napi_get_value_string_utf8(env, string, NULL, 0, &len))
		return -ENOMEM;
	bytes->allocated = malloc(len + 1);
	if (!bytes->allocated)
		return -ENOMEM;
	bytes->data = bytes->allocated;
	return error_of(napi_get_value_string_utf8(env, string, bytes->allocated, len + 1,
						   &bytes->len));
}

static int read_array(napi_env env, napi_value array, struct bytes *bytes)
{
	bool is_detached = false;
	napi_typedarray_type type;
	napi_value buffer;
	void *data;

	if (napi_get_typedarray_info(env, array, &type, &bytes->len, &data, &buffer, NULL) ||
	    type != napi_uint8_array)
		return -EINVAL;
	if (bytes->len) {
		bytes->data = data;
		return 0;
	}
	/* A detached array looks empty, and must not be taken for the empty key. */
	napi_is_detached_arraybuffer(env, buffer, &is_detached);
	return is_detached ? ERROR_DETACHED : 0;
}

/* Call bytes_free() afterwards, even if this fails. */
int bytes_read(napi_env env, napi_value from, struct bytes *bytes)
{
	int err = 0;

	bytes->data = bytes->room;
	bytes->allocated = NULL;
	if (napi_get_value_string_utf8(env, from, bytes->room, sizeof(bytes->room), &bytes->len))
		return read_array(env, from, bytes);
	/* Node stops silently before a character that does not fit, with the final NUL. */
	if (bytes->len + UTF8_CHAR_MAX >= sizeof(bytes->room))
		err = read_long_string(env, from, bytes);
	return err ?: check_surrogates(env, from, bytes);
}

void bytes_free(struct bytes *bytes)
{
	free(bytes->allocated);
}

int bytes_to_js(napi_env env, const char *data, size_t len, bool as_buffer, napi_value *out)
{
	return error_of(as_buffer ? napi_create_buffer_copy(env, len, data, NULL, out) :
				    napi_create_string_utf8(env, data, len, out));
}

bool bool_arg(const struct call *call, int index)
{
	bool value = false;

	napi_get_value_bool(call->env, call->args[index], &value);
	return value;
}

int64_t number_arg(const struct call *call, int index)
{
	int64_t value = 0;

	napi_get_value_int64(call->env, call->args[index], &value);
	return value;
}

/* Returns the low 64 bits, in two's complement. */
uint64_t bigint_arg(const struct call *call, int index)
{
	uint64_t value = 0;
	bool is_exact;

	napi_get_value_bigint_uint64(call->env, call->args[index], &value, &is_exact);
	return value;
}
