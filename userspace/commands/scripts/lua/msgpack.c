// SPDX-License-Identifier: GPL-2.0-only
/*
 * cmsgpack: Lua values to and from MessagePack.
 *
 * Scripts store these bytes and other programs read them, so each value must get the form that it
 * gets on Redis. Debian's lua-messagepack chooses other forms, and has other functions and errors.
 */
#include "bytes.h"
#include "heap.h"
#include "libraries.h"
#include "resp/number.h"
#include "vm.h"

/* A table that lies deeper is packed as nil, which also ends a cycle. */
#define PACK_DEPTH_MAX	16

/*
 * The byte that starts a value. A "fix" tag has a small number or length in its low bits. Each tag
 * that is named for a width is followed by those for twice the width.
 */
enum tag {
	TAG_FIXMAP = 0x80,
	TAG_FIXARRAY = 0x90,
	TAG_FIXSTR = 0xa0,
	TAG_NIL = 0xc0,
	TAG_FALSE = 0xc2,
	TAG_TRUE = 0xc3,
	TAG_FLOAT32 = 0xca,
	TAG_UINT8 = 0xcc,
	TAG_INT8 = 0xd0,
	TAG_STR8 = 0xd9,
	TAG_ARRAY16 = 0xdc,
	TAG_MAP16 = 0xde,
	TAG_NEGATIVE_FIXINT = 0xe0,
};

/* In the interpreter's heap. A luaL_Buffer cannot share the stack with a walk through tables. */
struct output {
	char *data;
	size_t len, size;
};

static char *extend(struct output *out, size_t len)
{
	out->len += len;
	if (out->len > out->size) {
		out->size = out->len + out->len / 2;
		out->data = heap_realloc(out->data, out->size);
	}
	return out->data + out->len - len;
}

/* Writes @tag, and then @bits in @width bytes. */
static void put(struct output *out, unsigned int tag, size_t width, uint64_t bits)
{
	char *at = extend(out, 1 + width);

	*at = (char)tag;
	bytes_put(at + 1, width, true, bits);
}

/* Writes @bits in the first width, from @width on, that can hold @magnitude. */
static void put_narrowest(struct output *out, unsigned int tag, size_t width, uint64_t magnitude,
			  uint64_t bits)
{
	for (; width < sizeof(bits) && magnitude >> 8 * width; width *= 2)
		tag++;
	put(out, tag, width, bits);
}

static void put_count(struct output *out, size_t count, enum tag fix, size_t fix_limit,
		      enum tag wide, size_t width)
{
	if (count < fix_limit)
		put(out, fix + count, 0, 0);
	else
		put_narrowest(out, wide, width, count, count);
}

static void pack_number(struct output *out, double number)
{
	int64_t integer = double_to_int(number);
	size_t width = (float)number == number ? sizeof(float) : sizeof(double);

	if ((double)integer != number)
		put(out, TAG_FLOAT32 + (width == sizeof(double)), width,
		    bits_of_real(number, width));
	else if (integer >= (int8_t)TAG_NEGATIVE_FIXINT && integer < TAG_FIXMAP)
		put(out, (uint8_t)integer, 0, 0);
	else if (integer > 0)
		put_narrowest(out, TAG_UINT8, 1, integer, integer);
	else	/* the shift leaves room for the sign */
		put_narrowest(out, TAG_INT8, 1, ~(uint64_t)integer << 1, integer);
}

/* Counts the entries of the table on top of the stack. Returns whether its keys are 1 to that. */
static bool count_entries(lua_State *lua, size_t *count)
{
	double highest = 0;
	bool indices = true;

	*count = 0;
	for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
		double key = lua_type(lua, -2) == LUA_TNUMBER ? lua_tonumber(lua, -2) : 0;

		indices &= key >= 1 && key == (double)double_to_int(key);
		highest = key > highest ? key : highest;
		++*count;
	}
	return indices && highest == (double)*count;
}

static void pack_value(lua_State *lua, struct output *out, int depth);

/* NOLINTNEXTLINE(misc-no-recursion): up to PACK_DEPTH_MAX. */
static void pack_table(lua_State *lua, struct output *out, int depth)
{
	size_t count;

	if (count_entries(lua, &count)) {
		put_count(out, count, TAG_FIXARRAY, 16, TAG_ARRAY16, 2);
		for (size_t i = 1; i <= count; i++) {
			lua_rawgeti(lua, -1, (int)i);
			pack_value(lua, out, depth);
		}
		return;
	}
	put_count(out, count, TAG_FIXMAP, 16, TAG_MAP16, 2);
	for (lua_pushnil(lua); lua_next(lua, -2);) {
		lua_pushvalue(lua, -2);
		pack_value(lua, out, depth);
		pack_value(lua, out, depth);
	}
}

/* Pops the value. NOLINTNEXTLINE(misc-no-recursion) */
static void pack_value(lua_State *lua, struct output *out, int depth)
{
	int type = lua_type(lua, -1);

	if (type == LUA_TSTRING) {
		struct slice text = vm_slice(lua, -1);

		put_count(out, text.len, TAG_FIXSTR, 32, TAG_STR8, 1);
		memcpy(extend(out, text.len), text.data, text.len);
	} else if (type == LUA_TNUMBER) {
		pack_number(out, lua_tonumber(lua, -1));
	} else if (type == LUA_TBOOLEAN) {
		put(out, lua_toboolean(lua, -1) ? TAG_TRUE : TAG_FALSE, 0, 0);
	} else if (type == LUA_TTABLE && depth < PACK_DEPTH_MAX) {
		pack_table(lua, out, depth + 1);
	} else {
		put(out, TAG_NIL, 0, 0);
	}
	lua_pop(lua, 1);
}

static int pack_all(lua_State *lua)
{
	struct output out = { 0 };

	luaL_argcheck(lua, lua_gettop(lua), 0, "MessagePack pack needs input.");
	/* After this no error can come, which would leak the output. */
	luaL_checkstack(lua, 4 * PACK_DEPTH_MAX, "too many arguments");
	for (int i = 1; i <= lua_gettop(lua); i++) {
		lua_pushvalue(lua, i);
		pack_value(lua, &out, 0);
	}
	lua_pushlstring(lua, out.data, out.len);
	heap_free(out.data);
	return 1;
}

static const char *take(lua_State *lua, struct slice *in, size_t len)
{
	if (len > in->len)
		luaL_error(lua, "Missing bytes in input.");
	*in = slice_from(*in, len);
	return in->data - len;
}

static uint64_t take_bits(lua_State *lua, struct slice *in, size_t width)
{
	return bytes_get(take(lua, in, width), width, true);
}

static void unpack_value(lua_State *lua, struct slice *in);

/* NOLINTNEXTLINE(misc-no-recursion): until Lua's stack is full. */
static void unpack_table(lua_State *lua, struct slice *in, uint64_t count, bool is_map)
{
	lua_newtable(lua);
	for (uint64_t i = 1; i <= count; i++) {
		if (is_map)
			unpack_value(lua, in);
		else
			lua_pushnumber(lua, (double)i);
		unpack_value(lua, in);
		lua_rawset(lua, -3);
	}
}

static void unpack_string(lua_State *lua, struct slice *in, size_t len)
{
	lua_pushlstring(lua, take(lua, in, len), len);
}

/* As on Redis, an unsigned number of 2^63 or more comes out negative. */
static void unpack_number(lua_State *lua, struct slice *in, unsigned int tag)
{
	size_t width = tag < TAG_UINT8 ? 4 << (tag - TAG_FLOAT32) : 1 << (tag - TAG_UINT8) % 4;
	uint64_t bits = take_bits(lua, in, width);

	if (tag < TAG_UINT8)
		lua_pushnumber(lua, bits_to_real(bits, width));
	else
		lua_pushnumber(lua, (double)bits_to_signed(bits, tag < TAG_INT8 ? 8 : width));
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void unpack_value(lua_State *lua, struct slice *in)
{
	unsigned int tag = take_bits(lua, in, 1);

	luaL_checkstack(lua, 2, "too many values or levels to unpack");
	if (tag < TAG_FIXMAP || tag >= TAG_NEGATIVE_FIXINT)
		lua_pushnumber(lua, (int8_t)tag);
	else if (tag < TAG_FIXSTR)
		unpack_table(lua, in, tag % 16, tag < TAG_FIXARRAY);
	else if (tag < TAG_NIL)
		unpack_string(lua, in, tag - TAG_FIXSTR);
	else if (tag == TAG_NIL)
		lua_pushnil(lua);
	else if (tag == TAG_FALSE || tag == TAG_TRUE)
		lua_pushboolean(lua, tag == TAG_TRUE);
	else if (tag >= TAG_FLOAT32 && tag < TAG_INT8 + 4)
		unpack_number(lua, in, tag);
	else if (tag >= TAG_ARRAY16)
		unpack_table(lua, in, take_bits(lua, in, 2 << tag % 2), tag >= TAG_MAP16);
	else if (tag >= TAG_STR8)
		unpack_string(lua, in, take_bits(lua, in, 1 << (tag - TAG_STR8)));
	else
		luaL_error(lua, "Bad data format in input.");
}

/*
 * Returns the offset of the next value, or -1 at the end, and then up to @limit values. If @limit
 * and @offset are both 0, it returns all the values and no offset.
 */
static int unpack_some(lua_State *lua, int limit, int offset)
{
	bool all = !limit && !offset;
	struct slice whole, in;

	whole.data = luaL_checklstring(lua, 1, &whole.len);
	if (limit < 0 || offset < 0)
		return luaL_error(lua, "Invalid request to unpack with offset of %d and limit of %d.",
				  offset, (int)whole.len);
	if ((size_t)offset > whole.len)
		return luaL_error(lua, "Start offset %d greater than input length %d.", offset,
				  (int)whole.len);
	lua_settop(lua, 1);
	for (in = slice_from(whole, offset); in.len && (all || limit--);)
		unpack_value(lua, &in);
	if (!all) {
		lua_pushinteger(lua, in.len ? in.data - whole.data : -1);
		lua_insert(lua, 2);
	}
	return lua_gettop(lua) - 1;
}

static int unpack_all(lua_State *lua)
{
	return unpack_some(lua, 0, 0);
}

static int unpack_one(lua_State *lua)
{
	return unpack_some(lua, 1, luaL_optint(lua, 2, 0));
}

static int unpack_limit(lua_State *lua)
{
	int limit = luaL_checkint(lua, 2);

	return unpack_some(lua, limit, luaL_optint(lua, 3, 0));
}

void msgpack_open(lua_State *lua)
{
	static const luaL_Reg functions[] = {
		{ "pack", pack_all }, { "unpack", unpack_all }, { "unpack_limit", unpack_limit },
		{ "unpack_one", unpack_one }, { 0 }
	};

	luaL_register(lua, "cmsgpack", functions);
}
