/* SPDX-License-Identifier: GPL-2.0-only */
/* A cache without a device, driven by a clock and random numbers of the test's own. */
#ifndef KVC_RIG_H
#define KVC_RIG_H

#include <kunit/test.h>
#include <linux/prandom.h>

#include "ops/admin.h"
#include "reclaim/permit.h"

/* So far ahead of the real clock that background expiry never sees a key as due. */
#define RIG_EPOCH_MS BIT_ULL(50)

/* Makes a size that is given for pages of 4 KiB the same number of this kernel's pages. */
#define SCALED(bytes) ((bytes) * (u32)(PAGE_SIZE / SZ_4K))

#define TEXT(string) kvc_iobuf_kernel((char []){ string }, sizeof(string) - 1)
#define OP(opcode, ...) { .type = &kvc_op_types[KVCACHE_OP_##opcode], __VA_ARGS__ }

struct rig {
	struct kunit *test;
	struct kvcache *cache;
	struct kvc_now now;
	struct kvc_permit permit;
	struct rnd_state random;
};

/* Keys are numbers. Their bytes stay valid until the next call. */
struct kvc_key rig_key(struct rig *rig, u32 id);

/* @settings is names and values, with a space between. The cache goes when the test ends. */
struct rig *rig_create(struct kunit *test, const char *settings);
/* As rig_create(), and then applies SCALED() to the cap. */
struct rig *rig_create_scaled(struct kunit *test, const char *settings);
void rig_configure(struct rig *rig, const char *settings);

void rig_advance(struct rig *rig, u64 ms);
u32 rig_below(struct rig *rig, u32 bound);

/* Returns the version, from which the value's bytes follow, or an error. A TTL of 0 is none. */
s64 rig_set(struct rig *rig, u32 id, u32 value_len, u64 ttl_ms);
void rig_fill(struct rig *rig, u32 first, u32 count, u32 value_len, u64 ttl_ms);
bool rig_del(struct rig *rig, u32 id);
void rig_flush(struct rig *rig);
/* Returns the version, or 0 for a key that is absent or dead. Checks the value; is no access. */
u64 rig_peek(struct rig *rig, u32 id);
u32 rig_count(struct rig *rig, u32 first, u32 count);
void rig_hit(struct rig *rig, u32 id);
struct kvc_readings rig_stats(struct rig *rig);

/* Checks every structure's invariants and the memory accounts. */
void rig_audit(struct rig *rig);

#endif
