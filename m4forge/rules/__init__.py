"""How samples become records and items. Pure: no database and no scheduler."""
