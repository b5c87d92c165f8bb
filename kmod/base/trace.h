/* SPDX-License-Identifier: GPL-2.0-only */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM kvcache

#if !defined(KVC_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define KVC_TRACE_H

#include <linux/tracepoint.h>

#define KVC_TRACE_NAME_SIZE	48
#define KVC_TRACE_KEY_MAX	128U

/* A key is cut to KVC_TRACE_KEY_MAX bytes, and printed in hex since it is binary. */
DECLARE_EVENT_CLASS(kvcache_key,
	TP_PROTO(const char *cache, const u8 *key, u32 key_len),
	TP_ARGS(cache, key, key_len),
	TP_STRUCT__entry(
		__array(char, cache, KVC_TRACE_NAME_SIZE)
		__field(u32, key_len)
		__dynamic_array(u8, key, min(key_len, KVC_TRACE_KEY_MAX))
	),
	TP_fast_assign(
		strscpy_pad(__entry->cache, cache, KVC_TRACE_NAME_SIZE);
		__entry->key_len = key_len;
		memcpy(__get_dynamic_array(key), key, __get_dynamic_array_len(key));
	),
	TP_printk("cache=%s key_len=%u key=%s", __entry->cache, __entry->key_len,
		  __print_hex_str(__get_dynamic_array(key), __get_dynamic_array_len(key)))
);

DEFINE_EVENT(kvcache_key, kvcache_hit,
	TP_PROTO(const char *cache, const u8 *key, u32 key_len),
	TP_ARGS(cache, key, key_len)
);

DEFINE_EVENT(kvcache_key, kvcache_miss,
	TP_PROTO(const char *cache, const u8 *key, u32 key_len),
	TP_ARGS(cache, key, key_len)
);

DEFINE_EVENT(kvcache_key, kvcache_expire,
	TP_PROTO(const char *cache, const u8 *key, u32 key_len),
	TP_ARGS(cache, key, key_len)
);

DEFINE_EVENT(kvcache_key, kvcache_evict,
	TP_PROTO(const char *cache, const u8 *key, u32 key_len),
	TP_ARGS(cache, key, key_len)
);

/* One try at a commit that writes. @locked_ns includes any wait for the locks. */
TRACE_EVENT(kvcache_commit,
	TP_PROTO(const char *cache, u32 keys, u64 locked_ns, int err),
	TP_ARGS(cache, keys, locked_ns, err),
	TP_STRUCT__entry(
		__array(char, cache, KVC_TRACE_NAME_SIZE)
		__field(u32, keys)
		__field(int, err)
		__field(u64, locked_ns)
	),
	TP_fast_assign(
		strscpy_pad(__entry->cache, cache, KVC_TRACE_NAME_SIZE);
		__entry->keys = keys;
		__entry->err = err;
		__entry->locked_ns = locked_ns;
	),
	TP_printk("cache=%s keys=%u locked_ns=%llu err=%d", __entry->cache, __entry->keys,
		  __entry->locked_ns, __entry->err)
);

TRACE_EVENT(kvcache_pressure,
	TP_PROTO(const char *cache, u64 wanted_bytes, u64 freed_bytes),
	TP_ARGS(cache, wanted_bytes, freed_bytes),
	TP_STRUCT__entry(
		__array(char, cache, KVC_TRACE_NAME_SIZE)
		__field(u64, wanted_bytes)
		__field(u64, freed_bytes)
	),
	TP_fast_assign(
		strscpy_pad(__entry->cache, cache, KVC_TRACE_NAME_SIZE);
		__entry->wanted_bytes = wanted_bytes;
		__entry->freed_bytes = freed_bytes;
	),
	TP_printk("cache=%s wanted_bytes=%llu freed_bytes=%llu", __entry->cache,
		  __entry->wanted_bytes, __entry->freed_bytes)
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH base
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
