mod build/debian/php/kvcache.ini
