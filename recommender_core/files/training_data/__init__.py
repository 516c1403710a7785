"""Read the data that models are trained on, with one module for each kind of table.

`choices`, `rankings`, `ratings`, `interactions`, `groups` and `vectors` each return plain arrays.
`movielens` converts that data set into such tables. The other modules serve these readers.
"""
