# SPDX-License-Identifier: GPL-2.0-only
# twemproxy in front of the gateways of two hosts. Put in their addresses and
# their password, and save it as /etc/nutcracker/nutcracker.yml.
kvcache:
  listen: 127.0.0.1:22121
  redis: true
  redis_auth: change-me
  hash: murmur
  hash_tag: "{}"
  distribution: ketama
  timeout: 1000
  # The keys of a host that is down get errors. Moving them to the other host
  # would bring back their old values when it returns.
  auto_eject_hosts: false
  servers:
    - 192.0.2.1:6379:1 first
    - 192.0.2.2:6379:1 second
