"""What the tests share: reference data, small tables and servers."""
