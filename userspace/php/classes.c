// SPDX-License-Identifier: MIT
/* The exceptions, and KVCache\Cache, whose objects only point to one of the open handles. */
#include "extension.h"

#include <ext/spl/spl_exceptions.h>
#include <zend_exceptions.h>

zend_class_entry *exception_class;
static zend_class_entry *wrong_type_class;
static zend_object_handlers cache_handlers;

void throw_error(ssize_t err)
{
	zend_throw_exception(err == -EPROTOTYPE ? wrong_type_class : exception_class,
			     kvcache_strerror((int)err), -err);
}

static zend_object *create_cache(zend_class_entry *class)
{
	struct cache_object *object = zend_object_alloc(sizeof(*object), class);

	zend_object_std_init(&object->std, class);
	object->std.handlers = &cache_handlers;
	return &object->std;
}

/* The standard comparison looks at properties, and so would find any two caches equal. */
static int compare_caches(zval *a, zval *b)
{
	ZEND_COMPARE_OBJECTS_FALLBACK(a, b);
	if (cache_object_of(Z_OBJ_P(a))->cache == cache_object_of(Z_OBJ_P(b))->cache)
		return 0;
	return ZEND_UNCOMPARABLE;
}

ZEND_METHOD(Cache, __construct)
{
	zend_string *name = NULL, *path = NULL;
	struct kvcache *cache;

	if (zend_parse_parameters(ZEND_NUM_ARGS(), "|S!", &name) == FAILURE)
		RETURN_THROWS();
	if (name) {
		path = cache_path(ZSTR_VAL(name), ZSTR_LEN(name));
		if (!path) {
			zend_argument_value_error(1, "must be " CACHE_NAME_RULE);
			RETURN_THROWS();
		}
	}
	cache = cache_open_or_throw(path ? ZSTR_VAL(path) : cache_default_path());
	if (cache)
		cache_object_of(Z_OBJ_P(ZEND_THIS))->cache = cache;
	if (path)
		zend_string_release(path);
}

void classes_register(void)
{
	zend_class_entry template, *class;

	INIT_NS_CLASS_ENTRY(template, "KVCache", "Exception", NULL);
	exception_class = zend_register_internal_class_ex(&template, spl_ce_RuntimeException);
	INIT_NS_CLASS_ENTRY(template, "KVCache", "WrongTypeException", NULL);
	wrong_type_class = zend_register_internal_class_ex(&template, exception_class);

	/* With these flags and no clone_obj, only the constructor can make an object. */
	INIT_NS_CLASS_ENTRY(template, "KVCache", "Cache", api_methods);
	class = zend_register_internal_class(&template);
	class->ce_flags |= ZEND_ACC_FINAL | ZEND_ACC_NOT_SERIALIZABLE |
			   ZEND_ACC_NO_DYNAMIC_PROPERTIES;
	class->create_object = create_cache;

	cache_handlers = std_object_handlers;
	cache_handlers.offset = offsetof(struct cache_object, std);
	cache_handlers.clone_obj = NULL;
	cache_handlers.compare = compare_caches;
}
