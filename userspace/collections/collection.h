/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Hashes, sets, sorted sets and lists, each kept in the value of one key.
 *
 * A caller opens collections in a workspace, reads and changes them, and then saves them all.
 * Pages are read as they are needed, and changes stay in the process until the save. So the
 * workspace's handle must be an open transaction.
 *
 * No function on a collection returns an error. The first one stays in the workspace. From then
 * on all its collections seem empty, ignore changes, and are not saved. So a caller checks once,
 * at the end. Besides the errors of the transaction, there are these:
 *
 * EPROTOTYPE	the key holds another type
 * EBADMSG	the value is damaged: any writer may store any bytes under a type
 * EPROTO	the value has the layout of another release
 * EMLINK	the collection would grow past COLLECTION_MAX_BYTES
 * ENOSTR	the workspace has read more than WORKSPACE_MAX_BYTES
 */
#ifndef COLLECTIONS_COLLECTION_H
#define COLLECTIONS_COLLECTION_H

#include <kvcache.h>

#include "workspace.h"

/*
 * @member is a hash's field, the member of a set or a sorted set, or a list's element. Only a hash
 * uses @value, and only a sorted set @score, which is never NaN.
 *
 * The bytes of an element that was read last until the next call on its collection. They may be
 * passed to that call.
 */
struct element {
	struct slice member;
	struct slice value;
	double score;
};

/*
 * These never return NULL. An absent key opens as an empty collection, and one that is left empty
 * is deleted. @key must stay in place until the save. Open a key only once if it is to change.
 */
struct collection *collection_open(struct workspace *workspace, struct slice key,
				   enum kvcache_type type);
/* Only for reading. The key may hold any of the four types. */
struct collection *collection_open_any(struct workspace *workspace, struct slice key);
/* Reads the whole @value of a key, as a GET gave it, which must stay in place. It is not saved. */
struct collection *collection_parse(struct workspace *workspace, struct slice value,
				    enum kvcache_type type);
/* An empty collection that belongs to no key. */
struct collection *collection_new(struct workspace *workspace, enum kvcache_type type);
/* For one from collection_new(): at the save it replaces whatever @key holds, and its TTL. */
void collection_store_as(struct collection *collection, struct slice key);
/*
 * Or this gives the value that stands for it, to SET with its type. It must have elements. The
 * bytes last until it is closed, which is all that may follow.
 */
struct slice collection_encode(struct collection *collection);
/* Has the save write to the key even if no element has changed, so that WATCH notices. */
void collection_touch(struct collection *collection);
/* Frees it before the workspace ends, and drops any changes. */
void collection_close(struct collection *collection);

/* Writes all changes to the transaction, or none. Returns the workspace's error, or 0. */
int workspace_save(struct workspace *workspace);
/* Closes all its collections. */
void workspace_release(struct workspace *workspace);

/* KVCACHE_TYPE_STRING for an absent key from collection_open_any(). */
enum kvcache_type collection_type(const struct collection *collection);
size_t collection_count(const struct collection *collection);

/*
 * Elements have ranks, from 0. A list is in its own order, and a sorted set in that of its scores
 * and then of its members' bytes. A hash or set is in the order of adding until it first grows
 * large, and then in none that means anything. Neighbouring ranks are quick to read, either way.
 */

/* Returns false, and an empty @element, if there is no such rank. */
bool collection_at(struct collection *collection, size_t rank, struct element *element);
/* The same, but a hash's value is not read. */
bool collection_member_at(struct collection *collection, size_t rank, struct element *element);
/* Removes up to @count elements. The ranks of the others keep their order. */
void collection_remove_range(struct collection *collection, size_t rank, size_t count);

/* For a list. @rank is at most the count for the first, and below it for the second. */
void collection_insert(struct collection *list, size_t rank, struct slice member);
void collection_replace(struct collection *list, size_t rank, struct slice member);

/* For the other three. @element may be NULL, which spares reading a long value. */
bool collection_find(struct collection *collection, struct slice member, struct element *element);
/* Adds a member, or gives it a new value or score. Returns whether it is new. */
bool collection_put(struct collection *collection, const struct element *element);
/* Returns whether the member was there. */
bool collection_remove(struct collection *collection, struct slice member);

/*
 * For a sorted set: how many elements come before @score and @member or, with @inclusive, before
 * or at them. With a @member of NULL, only scores are compared.
 */
size_t collection_count_before(struct collection *zset, double score, const struct slice *member,
			       bool inclusive);

/*
 * Visits about @count elements of a hash, set or sorted set from @cursor on, or all of one that
 * was never large. Returns the next cursor, which is 0 at the start and at the end. A member that
 * is there throughout a scan is visited at least once. @visit may not use the collection.
 */
uint64_t collection_scan(struct collection *collection, uint64_t cursor, size_t count,
			 void (*visit)(const struct element *element, void *context),
			 void *context);

#endif
