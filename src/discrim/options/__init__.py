"""Options, declared and validated once for every front end.

Each accepts both its Python form (`{"good": 0.9}`) and its command-line form (`["good=0.9"]`).
"""
