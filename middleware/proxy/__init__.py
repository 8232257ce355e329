"""HTTP: routes, the relay, the admin port and the playground."""
