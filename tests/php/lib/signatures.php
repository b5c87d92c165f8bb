<?php

// SPDX-License-Identifier: GPL-2.0-only
// Prints the declarations that the extension makes or, in a PHP without it, the stub file.

declare(strict_types=1);

extension_loaded('kvcache') || require 'userspace/php/kvcache.stub.php';

$print = function (ReflectionFunctionAbstract $function): void {
    echo "$function->name: {$function->getReturnType()}\n";
    foreach ($function->getParameters() as $parameter) {
        echo '    ', str_replace('= NULL', '= null', (string) $parameter), "\n";
    }
};
foreach (preg_grep('/^kvcache_/', array_merge(...array_values(get_defined_functions()))) as $name) {
    $print(new ReflectionFunction($name));
}
foreach (preg_grep('/^KVCache\\\\/', get_declared_classes()) as $name) {
    $class = new ReflectionClass($name);
    echo $class->isFinal() ? 'final ' : '', "$name extends ", get_parent_class($name), "\n";
    array_map($print, array_filter($class->getMethods(), fn ($method) => $method->class === $name));
}
