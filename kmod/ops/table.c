// SPDX-License-Identifier: GPL-2.0-only
#include <linux/kernel.h>

#include "ops/table.h"

#define ROW(opcode, function, op_access, op_fields, ...)					\
	[KVCACHE_OP_##opcode] = {								\
		.run = (function), .access = (op_access), .fields = (op_fields), __VA_ARGS__	\
	},

const struct kvc_op_type kvc_op_types[] = { KVC_OPERATIONS(ROW) };
const u32 kvc_nr_op_types = ARRAY_SIZE(kvc_op_types);
