// SPDX-License-Identifier: GPL-2.0-only
/* struct: Lua values to and from the bytes of a C structure, which a format describes. */
#include <ctype.h>
#include <endian.h>
#include <limits.h>

#include "bytes.h"
#include "libraries.h"
#include "resp/number.h"
#include "vm.h"

#define INTEGER_MAX_BYTES	32

struct format {
	const char *at;
	bool big_endian;
	size_t max_alignment;
};

struct field {
	char letter;
	size_t size;	/* 0 for "s" and "c0", whose sizes come from the data */
	size_t padding;	/* before it */
};

static struct format format_of(lua_State *lua)
{
	return (struct format){ luaL_checkstring(lua, 1), BYTE_ORDER == BIG_ENDIAN, 1 };
}

/* Reads the digits after a letter, if there are any. */
static int take_size(lua_State *lua, struct format *format, int otherwise)
{
	int64_t size = 0;

	if (!isdigit((unsigned char)*format->at))
		return otherwise;
	while (isdigit((unsigned char)*format->at)) {
		size = 10 * size + (*format->at++ - '0');
		if (size > INT_MAX)
			luaL_error(lua, "integral size overflow");
	}
	return (int)size;
}

static size_t size_of(lua_State *lua, struct format *format, char letter)
{
	static const char letters[] = "sxbBhHfdlLT";
	static const size_t sizes[] = { 0, 1, 1, 1, 2, 2, 4, 8, 8, 8, 8 };
	const char *fixed = strchr(letters, letter);
	int size;

	if (fixed)
		return sizes[fixed - letters];
	if (letter == 'c')
		return take_size(lua, format, 1);
	if (letter != 'i' && letter != 'I')
		luaL_argerror(lua, 1, lua_pushfstring(lua, "invalid format option '%c'", letter));
	size = take_size(lua, format, sizeof(int));
	if (size > INTEGER_MAX_BYTES)
		luaL_error(lua, "integral size %d is larger than limit of %d", size,
			   INTEGER_MAX_BYTES);
	return size;
}

static void take_options(lua_State *lua, struct format *format)
{
	while (*format->at && strchr(" <>!", *format->at)) {
		char option = *format->at++;

		if (option == '!')
			format->max_alignment = take_size(lua, format, sizeof(double));
		else if (option != ' ')
			format->big_endian = option == '>';
		if (__builtin_popcountl(format->max_alignment) != 1)
			luaL_error(lua, "alignment %d is not a power of 2",
				   (int)format->max_alignment);
	}
}

/* Reads the next field, which follows @offset bytes. Returns false at the format's end. */
static bool next_field(lua_State *lua, struct format *format, size_t offset, struct field *field)
{
	size_t mask;

	take_options(lua, format);
	if (!*format->at)
		return false;
	field->letter = *format->at++;
	field->size = size_of(lua, format, field->letter);
	mask = (field->size < format->max_alignment ? field->size : format->max_alignment) - 1;
	field->padding = field->size && field->letter != 'c' ? (0 - offset) & mask : 0;
	return true;
}

static bool is_real(const struct field *field)
{
	return field->letter == 'f' || field->letter == 'd';
}

static bool is_text(const struct field *field)
{
	return field->letter == 'c' || field->letter == 's';
}

static uint64_t bits_of(double number, const struct field *field)
{
	if (is_real(field))
		return bits_of_real(number, field->size);
	return number >= 0 && number < 0x1p64 ? (uint64_t)number : (uint64_t)double_to_int(number);
}

/* Returns the bytes of argument @index. A number's go to @room. */
static struct slice pack_field(lua_State *lua, int index, const struct format *format,
			       const struct field *field, char room[INTEGER_MAX_BYTES])
{
	struct slice text;

	if (!is_text(field)) {
		bytes_put(room, field->size, format->big_endian,
			  bits_of(luaL_checknumber(lua, index), field));
		return (struct slice){ room, field->size };
	}
	text.data = luaL_checklstring(lua, index, &text.len);
	luaL_argcheck(lua, text.len >= field->size, index + 1, "string too short");
	/* Lua keeps a NUL after each string, which "s" includes. */
	text.len = field->size ?: text.len + (field->letter == 's');
	return text;
}

static int pack(lua_State *lua)
{
	static const char zeroes[INTEGER_MAX_BYTES];
	struct format format = format_of(lua);
	struct field field;
	luaL_Buffer out;
	size_t len = 0;
	int index = 1;

	/* The buffer uses the stack too. This keeps a missing argument from being a part of it. */
	lua_pushnil(lua);
	luaL_buffinit(lua, &out);
	while (next_field(lua, &format, len, &field)) {
		struct slice bytes = { zeroes, field.size };
		char room[INTEGER_MAX_BYTES];

		if (field.letter != 'x')
			bytes = pack_field(lua, ++index, &format, &field, room);
		luaL_addlstring(&out, zeroes, field.padding);
		luaL_addlstring(&out, bytes.data, bytes.len);
		len += field.padding + bytes.len;
	}
	luaL_pushresult(&out);
	return 1;
}

/* The size of "s" comes from its NUL. That of "c0" is the value before it, which this pops. */
static size_t size_in(lua_State *lua, struct slice rest, const struct field *field, bool has_value)
{
	const char *end;
	int64_t size;

	if (field->size || !is_text(field))
		return field->size;
	if (field->letter == 's') {
		end = memchr(rest.data, '\0', rest.len);
		return end ? end + 1 - rest.data : luaL_error(lua, "unfinished string in data");
	}
	if (!has_value || !lua_isnumber(lua, -1))
		return luaL_error(lua, "format 'c0' needs a previous size");
	size = double_to_int(lua_tonumber(lua, -1));
	lua_pop(lua, 1);
	return size;
}

static void push_field(lua_State *lua, const char *bytes, const struct format *format,
		       const struct field *field)
{
	uint64_t bits;

	if (is_text(field)) {
		lua_pushlstring(lua, bytes, field->size - (field->letter == 's'));
		return;
	}
	bits = bytes_get(bytes, field->size, format->big_endian);
	if (is_real(field))
		lua_pushnumber(lua, bits_to_real(bits, field->size));
	else if (islower(field->letter))
		lua_pushnumber(lua, (double)bits_to_signed(bits, field->size));
	else
		lua_pushnumber(lua, (double)bits);
}

/* Returns the fields, and then the position after the last, counted from 1. */
static int unpack(lua_State *lua)
{
	struct format format = format_of(lua);
	int arguments = lua_gettop(lua);
	struct field field;
	struct slice data;
	size_t at;

	data.data = luaL_checklstring(lua, 2, &data.len);
	at = luaL_optinteger(lua, 3, 1);
	luaL_argcheck(lua, at, 3, "offset must be 1 or greater");
	for (at--; next_field(lua, &format, at, &field); at += field.size) {
		luaL_argcheck(lua, at <= data.len && field.padding <= data.len - at, 2,
			      "data string too short");
		at += field.padding;
		field.size = size_in(lua, slice_from(data, at), &field,
				     lua_gettop(lua) > arguments);
		luaL_argcheck(lua, field.size <= data.len - at, 2, "data string too short");
		luaL_checkstack(lua, 2, "too many results");
		if (field.letter != 'x')
			push_field(lua, data.data + at, &format, &field);
	}
	lua_pushinteger(lua, (lua_Integer)(at + 1));
	return lua_gettop(lua) - arguments;
}

static int measure(lua_State *lua)
{
	struct format format = format_of(lua);
	struct field field;
	size_t len = 0;

	while (next_field(lua, &format, len, &field)) {
		if (is_text(&field) && !field.size)
			luaL_argerror(lua, 1, field.letter == 's' ? "option 's' has no fixed size" :
								    "option 'c0' has no fixed size");
		len += field.padding + field.size;
	}
	lua_pushnumber(lua, (double)len);
	return 1;
}

void struct_open(lua_State *lua)
{
	static const luaL_Reg functions[] = {
		{ "pack", pack }, { "size", measure }, { "unpack", unpack }, { 0 }
	};

	luaL_register(lua, "struct", functions);
}
