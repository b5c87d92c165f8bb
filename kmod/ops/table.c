// SPDX-License-Identifier: GPL-2.0-only
#include "ops/table.h"

#define ROW(opcode, function, op_access, op_fields, ...)					\
	[KVCACHE_OP_##opcode] = {								\
		.run = (function), .access = (op_access), .fields = (op_fields), __VA_ARGS__	\
	},

const struct kvc_op_type kvc_op_types[KVC_NR_OP_TYPES] = { KVC_OPERATIONS(ROW) };
