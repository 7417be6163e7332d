"""The types that everything passes round: a table as arrays, training sets, terms and prices."""
