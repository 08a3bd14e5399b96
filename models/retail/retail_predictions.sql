-- `atrisk demo` fills this table with risks for the held-out customers.
{{ atrisk.stored_predictions(ref("retail")) }}
