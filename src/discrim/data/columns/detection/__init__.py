"""What a table does not declare: kinds of columns, missing codes, and columns to leave out.

The options give columns their `roles`. One pass makes the `table_profile`, with a `profile` of each
column, whose parts are its `extremes`, `numbering` and `distinct_count`. From the profiles and the
`column_names` follow the `kinds`, `identifiers` and `missing_cells`, some of which are `codes`,
and so the `predictors`.
"""
