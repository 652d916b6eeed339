"""What a table does not declare: kinds of columns, missing codes, and columns to leave out."""
