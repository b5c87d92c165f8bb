# SPDX-License-Identifier: GPL-2.0-only
# Turns uapi/kvcache.h into a C program that prints each constant's value, each
# structure's size and alignment, and each field's type and offset.

BEGIN {
	print "#include <linux/kvcache.h>\n#include <stddef.h>\n#include <stdio.h>"
	print "int main(void)\n{"
}

function constant(name)
{
	printf "printf(\"%s %s\\n\", (long long)%s);\n", name, name ~ /_IOC_/ ? "%#llx" : "%lld", name
}

/^#define KVCACHE_/ { constant($2) }
/^\tKVCACHE_/ { constant($1) }
/^}/ { type = "" }

type && NF {
	name = $2
	sub(/[[;].*/, "", name)
	printf "printf(\"%s: %s %s at %%zu\\n\", offsetof(%s, %s));\n",
		type, $1, substr($2, 1, length($2) - 1), type, name
}

/^struct .* {$/ {
	type = $1 " " $2
	printf "printf(\"%s: size %%zu, aligned to %%zu\\n\", sizeof(%s), _Alignof(%s));\n",
		type, type, type
}

END { print "}" }
