"""From a table's columns to cases: rows of numbers, each with its group.

`training.prepare` reads as the steps, and these modules take them in turn:

detection/      which columns are predictors, of what kind, and which of their cells are missing
group_checks    whether the group column names groups
missingness     who lacks what, and whether incomplete cases are kept
levels          from spellings to a categorical column's levels
terms           derived predictors, from --terms
learning        spline knots, and the model that fills missing values
encoding        the cases, in memory or read again for each pass
sampling        subjects, strata and survey weights

The outcome is a `schema` of `variables` and their `ranges`, which is `saved` with the model. By it
any table is read: `fields` read the predictors, `membership` the groups, `sampling_fields` the
subjects, and `design_matrix` makes the variables. `testing` does so for a test table.
`preview` describes a table before any analysis.
"""
