// SPDX-License-Identifier: MIT
/* The entry point of the extension module kvcache._kvcache. */
#include "binding.h"

static struct PyModuleDef definition = {
	.m_base = PyModuleDef_HEAD_INIT,
	.m_name = "kvcache._kvcache",
	.m_doc = "libkvcache for Python. Use it through kvcache.Cache.",
	.m_size = -1,
};

/* A type takes one table of methods, and a handle has one in each of several files. */
static bool add_methods(PyTypeObject *type, PyMethodDef *methods)
{
	for (PyMethodDef *method = methods; method->ml_name; method++) {
		PyObject *descriptor = PyDescr_NewMethod(type, method);
		bool added = descriptor &&
			     !PyDict_SetItemString(type->tp_dict, method->ml_name, descriptor);

		Py_XDECREF(descriptor);
		if (!added)
			return false;
	}
	PyType_Modified(type);
	return true;
}

PyMODINIT_FUNC PyInit__kvcache(void)
{
	PyObject *module = PyModule_Create(&definition);

	if (module && convert_init() && errors_init(module) &&
	    !PyModule_AddType(module, &handle_type) && !PyModule_AddType(module, &claim_type) &&
	    add_methods(&handle_type, key_methods) && add_methods(&handle_type, keyspace_methods) &&
	    add_methods(&handle_type, claim_handle_methods) &&
	    !PyModule_AddIntConstant(module, "VALUE_MAX", KVCACHE_VALUE_MAX))
		return module;
	Py_XDECREF(module);
	return NULL;
}
