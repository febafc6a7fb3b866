"""The SQL engine: typed, read-only queries whose answers come with the cells they depend on."""
