dnl SPDX-License-Identifier: MIT
dnl For "phpize && ./configure && make && make install".

PHP_ARG_ENABLE([kvcache], [whether to enable kvcache],
  [AS_HELP_STRING([--enable-kvcache], [Enable kvcache])], [yes])

if test "$PHP_KVCACHE" != no; then
  AS_IF([test -f "$srcdir/libkvcache/linux/kvcache.h"], [],
    [AC_MSG_ERROR([libkvcache/ is missing: build in a checkout, or from the archive that "make php-archive" writes])])

  dnl An object file is put beside its source, and in a checkout libkvcache/ is a link to
  dnl another folder. So each of its files is compiled through a line in bundled/.
  rm -rf "$srcdir/bundled"
  mkdir "$srcdir/bundled"
  for kvcache_file in $(cd "$srcdir" && echo libkvcache/*.c); do
    echo "[#]include \"../$kvcache_file\"" >"$srcdir/bundled/$(basename "$kvcache_file")"
  done
  kvcache_sources=$(cd "$srcdir" && echo *.c bundled/*.c)

  PHP_NEW_EXTENSION([kvcache], [$kvcache_sources], [$ext_shared], [],
    [-I@ext_srcdir@/libkvcache -DKVCACHE_BUNDLED -D_GNU_SOURCE -DZEND_ENABLE_STATIC_TSRMLS_CACHE=1 -fvisibility=hidden])
  PHP_ADD_BUILD_DIR([$ext_builddir/bundled])

  dnl The classes that are written in PHP go to the last folder of the include path.
  AS_IF([test -z "$PHP_CLASS_DIR"],
    [PHP_CLASS_DIR=$("$($PHP_CONFIG --php-binary)" -n -r 'echo get_include_path();' | sed 's/.*://')])
  AS_CASE([$PHP_CLASS_DIR], [/*], [], [PHP_CLASS_DIR=$($PHP_CONFIG --prefix)/share/php])
  PHP_SUBST([PHP_CLASS_DIR])
  PHP_ADD_MAKEFILE_FRAGMENT
fi
