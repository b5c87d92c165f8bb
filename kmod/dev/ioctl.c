// SPDX-License-Identifier: GPL-2.0-only
/* The table of ioctls, and the checks that come before each handler. */
#include <linux/capability.h>
#include <linux/nospec.h>

#include "dev/ioctl.h"
#include "ops/get.h"

/* The kinds of descriptor that take an ioctl. */
enum ioctl_scope { ON_CACHE, ON_TXN, ON_BOTH };

struct ioctl {
	unsigned int command;
	long (*handler)(const struct kvc_call *call);
	size_t min_size;	/* of its structure: see call.h */
	fmode_t mode;		/* the VFS does not check an ioctl against the open mode */
	enum ioctl_scope scope;
	bool admin;		/* it needs CAP_SYS_ADMIN */
	bool default_only;	/* named caches do not have it */
};

#define IOCTL(name, ...) \
	[_IOC_NR(KVCACHE_IOC_##name)] = { KVCACHE_IOC_##name, __VA_ARGS__ }
/* @field was the structure's last when it was first released. It stays, as the structure grows. */
#define UP_TO(type, field) offsetofend(struct kvcache_##type, field)

static const struct ioctl ioctls[] = {
	IOCTL(FEATURES, kvc_ioctl_features, UP_TO(features, features), 0, ON_BOTH),
	IOCTL(GET, kvc_ioctl_get, UP_TO(get, buf_len), FMODE_READ, ON_BOTH),
	IOCTL(SET, kvc_ioctl_set, UP_TO(set, ttl_ms), FMODE_WRITE, ON_BOTH),
	/* Each operation of a batch has its own access checked. */
	IOCTL(BATCH, kvc_ioctl_batch, UP_TO(batch, result_size), 0, ON_BOTH),
	IOCTL(SCAN, kvc_ioctl_scan, UP_TO(scan, reserved), FMODE_READ, ON_BOTH),
	IOCTL(DELPREFIX, kvc_ioctl_delprefix, UP_TO(delprefix, flags), FMODE_WRITE, ON_BOTH),
	IOCTL(LEASE, kvc_ioctl_lease, UP_TO(lease, lease_ms), FMODE_READ | FMODE_WRITE),
	IOCTL(UNLEASE, kvc_ioctl_unlease, UP_TO(lease, lease_ms), FMODE_READ | FMODE_WRITE),
	IOCTL(WAIT_QUEUE, kvc_ioctl_wait_queue, UP_TO(wait_queue, flags), FMODE_READ | FMODE_WRITE),
	IOCTL(LEASE_ASYNC, kvc_ioctl_lease_async, UP_TO(lease_async, reserved),
	      FMODE_READ | FMODE_WRITE),
	IOCTL(WATCH, kvc_ioctl_watch, UP_TO(watch, flags), FMODE_READ),
	IOCTL(STATS, kvc_ioctl_stats, UP_TO(stats, write_stalls), FMODE_READ),
	IOCTL(RESET_STATS, kvc_ioctl_reset_stats, 0, FMODE_WRITE, .admin = true),
	IOCTL(CONFIG_GET, kvc_ioctl_config_get, UP_TO(config, cause), FMODE_READ),
	IOCTL(CONFIG_SET, kvc_ioctl_config_set, UP_TO(config, cause), FMODE_WRITE, .admin = true),
	IOCTL(CREATE, kvc_ioctl_create, UP_TO(config, cause), FMODE_WRITE, .admin = true,
	      .default_only = true),
	IOCTL(DESTROY, kvc_ioctl_destroy, UP_TO(config, cause), FMODE_WRITE, .admin = true,
	      .default_only = true),
	IOCTL(BEGIN, kvc_ioctl_begin, UP_TO(begin, flags)),
	IOCTL(COMMIT, kvc_ioctl_commit, .scope = ON_TXN),
	IOCTL(VALIDATE, kvc_ioctl_validate, .scope = ON_TXN),
	IOCTL(ABORT, kvc_ioctl_abort, .scope = ON_TXN),
	IOCTL(CHANGES, kvc_ioctl_changes, UP_TO(changes, flags), FMODE_READ),
	IOCTL(GET_COPY, kvc_ioctl_get_copy, UP_TO(get_copy, deadline_ns), FMODE_READ),
	IOCTL(ADD_HITS, kvc_ioctl_add_hits, UP_TO(hits, flags), FMODE_READ),
};

/* A command's number includes the size of the caller's structure, so those bits may differ. */
static const struct ioctl *find_ioctl(unsigned int command)
{
	const struct ioctl *ioctl;

	if (_IOC_NR(command) >= ARRAY_SIZE(ioctls))
		return NULL;
	ioctl = &ioctls[array_index_nospec(_IOC_NR(command), ARRAY_SIZE(ioctls))];
	if (ioctl->min_size)
		command = (command & ~IOCSIZE_MASK) | (ioctl->command & IOCSIZE_MASK);
	return command == ioctl->command && ioctl->handler ? ioctl : NULL;
}

/* Serves an ioctl on the descriptor of a cache or, if @open is not NULL, of a transaction. */
noinline long kvc_any_ioctl(struct file *file, unsigned int command, void __user *arg,
			    struct kvc_device *device, struct kvc_open_txn *open)
{
	struct kvc_call call = { file, device, device->cache, open, arg, _IOC_SIZE(command) };
	const struct ioctl *ioctl = find_ioctl(command);

	if (!ioctl || ioctl->scope == (open ? ON_CACHE : ON_TXN) ||
	    (ioctl->default_only && !device->tenants))
		return -ENOTTY;
	if (ioctl->mode & ~file->f_mode)
		return -EBADF;
	if (ioctl->admin && !capable(CAP_SYS_ADMIN))
		return -EPERM;
	if (call.size < ioctl->min_size)
		return -EINVAL;
	return ioctl->handler(&call);
}

/*
 * A shortcut for GET, which reads the fields straight into registers. It serves only the
 * structure as first released, so that it cannot overlook a field that is added later.
 */
#define USUAL_GET_SIZE	UP_TO(get, buf_len)
#define USUAL_GET	((KVCACHE_IOC_GET & ~IOCSIZE_MASK) | USUAL_GET_SIZE << _IOC_SIZESHIFT)

static __always_inline long usual_get(struct kvcache *cache, const struct kvcache_get __user *get)
{
	u32 key_len, buf_len;
	u64 key, buf;

	if (!user_read_access_begin(get, USUAL_GET_SIZE))
		return -EFAULT;
	unsafe_get_user(key, &get->key, fault);
	unsafe_get_user(buf, &get->buf, fault);
	unsafe_get_user(key_len, &get->key_len, fault);
	unsafe_get_user(buf_len, &get->buf_len, fault);
	user_read_access_end();
	return kvc_get(cache, kvc_iobuf_user(key, key_len), kvc_iobuf_user(buf, buf_len));
fault:
	user_read_access_end();
	return -EFAULT;
}

long kvc_ioctl(struct file *file, unsigned int command, unsigned long arg)
{
	if (likely(command == USUAL_GET && file->f_mode & FMODE_READ))
		return usual_get(kvc_device_of(file->private_data)->cache, (void __user *)arg);
	return kvc_any_ioctl(file, command, (void __user *)arg, kvc_device_of(file->private_data),
			     NULL);
}
